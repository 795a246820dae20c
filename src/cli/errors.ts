import type { InputError } from "../model/decode/input-error.js";

/** A position in the command's input. */
export interface Place {
  readonly file: string;
  readonly line?: number;
}

export function formatPlace({ file, line }: Place): string {
  return line === undefined ? file : `${file}:${line}`;
}

/** Something wrong with the command's arguments or files. It never quotes a file's text, which may be a Secret's. */
export function inputError(cause: string, remedy: string, place?: Place): InputError {
  return { code: "invalid", at: place ? [formatPlace(place)] : [], cause, remedy };
}

/** Carries an `InputError` from deep in a parser up to the command, which prints it. */
export class ThrownInputError extends Error {
  readonly error: InputError;

  constructor(cause: string, remedy: string, place?: Place) {
    super(cause);
    this.error = inputError(cause, remedy, place);
  }
}

/** Reports input that is read as kubectl reads it, but probably not as its author meant it. */
export type Warn = (warning: InputError, losesObjects?: boolean) => void;

const FILE_ERRORS: Readonly<Record<string, string>> = {
  ENOENT: "there is no such file or folder",
  EACCES: "permission is denied",
  EISDIR: "it is a folder",
  ENOTDIR: "a part of the path is not a folder",
  ENOSPC: "the disk is full",
};

export function fileError(error: unknown, file: string): ThrownInputError {
  if (error instanceof ThrownInputError) return error;
  const { code = "", message } = error as NodeJS.ErrnoException;
  return new ThrownInputError(FILE_ERRORS[code] ?? message, "Check the path.", { file });
}
