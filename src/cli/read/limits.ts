import { MAX_DEPTH } from "../../model/decode/limits.js";
import { Trouble, type Place } from "../trouble.js";

const MIB = 1024 * 1024;

export const MAX_FILE_BYTES = 128 * MIB;
/** A YAML syntax tree takes far more memory than its text. */
export const MAX_YAML_DOCUMENT_LENGTH = 16 * MIB;
export const MAX_YAML_DOCUMENT_TOKENS = 3_000_000;
/** What all the aliases of one file may expand to. */
export const MAX_ALIAS_BYTES = 16 * MIB;
/** Leaves room for a list around an object that is as deep as objects may be. */
export const MAX_NESTING = MAX_DEPTH + 2;

export function fileTooLarge(place: Place): Trouble {
  return new Trouble(`it is larger than ${MAX_FILE_BYTES / MIB} MiB`, "Split it into several files.", place);
}

export function documentTooLarge(place: Place): Trouble {
  const cause = `this YAML document is larger than ${MAX_YAML_DOCUMENT_LENGTH / MIB} MiB or ${MAX_YAML_DOCUMENT_TOKENS} tokens`;
  return new Trouble(cause, 'Split it with "---", or use JSON.', place);
}

export function tooManyAliases(place: Place): Trouble {
  const cause = `the file's aliases expand to more than ${MAX_ALIAS_BYTES / MIB} MiB`;
  return new Trouble(cause, "Use fewer aliases, or split the file.", place);
}

export function tooDeep(place: Place): Trouble {
  return new Trouble(`values are nested more than ${MAX_DEPTH} levels deep`, "Flatten them.", place);
}

/** Whether an integer still has the same digits after a trip through a JavaScript number. */
export function survivesAsNumber(integer: bigint): boolean {
  return String(Number(integer)) === String(integer);
}

export function inexactInteger(place: Place): Trouble {
  const cause = "this integer is beyond 2^53, and would lose digits";
  return new Trouble(cause, "Put it in quotes if it is text, or use a smaller number.", place);
}
