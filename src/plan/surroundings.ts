import type { Context } from "./context.js";
import type { Draft } from "./graph/draft.js";
import type { Wanted } from "./members/member.js";

/** What a rule works with: the givens, the wanted objects, and the tasks so far. */
export interface Surroundings {
  readonly context: Context;
  readonly wanted: Wanted;
  readonly draft: Draft;
}
