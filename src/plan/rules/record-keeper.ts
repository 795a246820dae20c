import type { Move } from "../graph/task.js";
import type { Records } from "../owner/records.js";

/** One part of the owner's records, as a rule needs it before the plan's writes and after them. */
export interface RecordChange<Part> {
  readonly before: Part;
  readonly after: Part;
  /** Live reads that must pass before `after` forgets anything. */
  readonly proofs: readonly Move[];
  /** Whether something will be left that garbage collection cannot clean up. */
  readonly needsTeardown: boolean;
}

/** Called once it is settled which tasks go ahead. */
export type RecordKeeper<Key extends keyof Records> = () => RecordChange<Records[Key]>;
