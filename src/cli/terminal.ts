/** The exit codes of `diff`. */
export const EXIT = { same: 0, different: 1, error: 2 } as const;

export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

export interface Output {
  readonly write: (text: string) => void;
  readonly color: boolean;
}

/** The command's standard streams. */
export interface Terminal {
  readonly stdin: () => AsyncIterable<Uint8Array>;
  /** An open terminal would keep the process alive. */
  readonly closeStdin?: () => void;
  readonly stdout: Output;
  readonly stderr: Output;
}
