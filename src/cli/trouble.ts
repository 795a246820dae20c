import type { InputError } from "../model/decode/input-error.js";

/** Where something stands in the command's input. */
export interface Place {
  readonly file: string;
  readonly line?: number;
}

export function formatPlace({ file, line }: Place): string {
  return line === undefined ? file : `${file}:${line}`;
}

/** A fault in the command's arguments or files. It never quotes a file's text, which may be a Secret's. */
export class Trouble extends Error {
  constructor(
    cause: string,
    readonly remedy: string,
    readonly place?: Place,
  ) {
    super(cause);
  }

  asInputError(): InputError {
    return {
      code: "invalid",
      at: this.place ? [formatPlace(this.place)] : [],
      cause: this.message,
      remedy: this.remedy,
    };
  }
}

/** Hears of input that is read as kubectl reads it, but probably not as its author meant it. */
export type Warn = (trouble: Trouble) => void;

const FILE_ERRORS: Readonly<Record<string, string>> = {
  ENOENT: "there is no such file or folder",
  EACCES: "permission is denied",
  EISDIR: "it is a folder",
  ENOTDIR: "a part of the path is not a folder",
  ENOSPC: "the disk is full",
};

export function fileTrouble(error: unknown, file: string): Trouble {
  if (error instanceof Trouble) return error;
  const { code = "", message } = error as NodeJS.ErrnoException;
  return new Trouble(FILE_ERRORS[code] ?? message, "Check the path.", { file });
}
