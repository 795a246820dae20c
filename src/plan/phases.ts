// Every rule, in the order in which they run.
import * as edgeRules from "./edges/index.js";
import { awaitedPods } from "./rules/awaited-pods.js";
import { makeCalls } from "./rules/calls/make.js";
import { undoCalls } from "./rules/calls/undo.js";
import { derivedObjects } from "./rules/derived-objects.js";
import type { MemberRule, SetRule } from "./rules/facts.js";
import * as memberRules from "./rules/member-rules.js";
import { writeMember } from "./rules/members/members.js";
import { ownerFragment } from "./rules/members/owner-fragment.js";
import { earlierRuns } from "./rules/members/run-once.js";
import { pendingWrites } from "./rules/pending-writes.js";
import { prune } from "./rules/removals/prune.js";
import { sweep } from "./rules/removals/sweep.js";
import { rollOut } from "./rules/rollouts.js";
import * as setRules from "./rules/set-rules.js";
import { sourcesWithWorkload } from "./rules/sources-with-workload.js";
import { turns } from "./rules/turns.js";
import { valuesKeptFirst } from "./rules/unlinks.js";

/** A rule sees the results of earlier phases. */
export interface Phase {
  /**
   * The one rule that returns the members' writes. It runs for all members before any other rule of the phase runs.
   * The members come in the order of their hard edges, so `facts.writes` already has the tasks of a member's dependencies.
   */
  readonly writer?: MemberRule;
  readonly members?: readonly MemberRule[];
  readonly set?: readonly SetRule[];
}

export const PHASES: readonly Phase[] = [
  // What is no longer wanted. A stamp has to know whether its source is being deleted.
  { set: [derivedObjects, prune] },
  // What is wanted.
  { writer: writeMember, set: [ownerFragment, earlierRuns] },
  // Leftovers, unless a wanted object will make or name them.
  { set: [sweep] },
  // Calls come after the members that they need, and before those members go.
  { set: [makeCalls, undoCalls] },
  // What follows from those writes and removals. Most rules belong here.
  { members: Object.values(memberRules), set: [...Object.values(setRules), ...Object.values(edgeRules)] },
  // These go by the tasks and edges of all the rules above.
  { set: [pendingWrites, rollOut, awaitedPods, valuesKeptFirst] },
  { set: [sourcesWithWorkload, turns] },
];
