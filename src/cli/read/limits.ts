import { MAX_DEPTH } from "../../model/decode/wire.js";
import { ThrownInputError, type Place } from "../errors.js";

export const MIB = 1024 * 1024;

export const MAX_FILE_MIB = 128;
/** A YAML syntax tree takes far more memory than its text. */
export const MAX_YAML_DOCUMENT_LENGTH = 16 * MIB;
export const MAX_YAML_DOCUMENT_TOKENS = 3_000_000;
/** What all the aliases of one file may expand to. */
export const MAX_ALIAS_MIB = 16;
/** Leaves room for a list around an object that is as deep as objects may be. */
export const MAX_NESTING = MAX_DEPTH + 2;

export function documentTooLarge(place: Place): ThrownInputError {
  const cause = `this YAML document is larger than ${MAX_YAML_DOCUMENT_LENGTH / MIB} MiB or ${MAX_YAML_DOCUMENT_TOKENS} tokens`;
  return new ThrownInputError(cause, 'Split it with "---", or use JSON.', place);
}

export function tooDeep(place: Place): ThrownInputError {
  return new ThrownInputError(`values are nested more than ${MAX_DEPTH} levels deep`, "Flatten them.", place);
}

/** Whether an integer still has the same digits after a trip through a JavaScript number. */
export function survivesAsNumber(integer: bigint): boolean {
  return String(Number(integer)) === String(integer);
}

export function inexactInteger(place: Place): ThrownInputError {
  const cause = "this integer is beyond 2^53, and would lose digits";
  return new ThrownInputError(cause, "Put it in quotes if it is text, or use a smaller number.", place);
}
