// The guards of derive, generated values, run-once Jobs, rollouts, finalize and pause.
import { edit, history, scenario, type Mutations } from "../mutation.js";

export const MUTATIONS: Mutations = {
  "derive-unknown": edit(
    "plan/guards/partial-derive.ts",
    "? unknown",
    "? undefined",
    scenario("while a read is forbidden"),
  ),
  "derive-awaits": edit(
    "plan/guards/partial-derive.ts",
    "awaitedByDerive(facts)",
    "undefined",
    scenario("appear during a pass"),
  ),
  "derive-verify": edit(
    "plan/owner/observations.ts",
    "[...ofOwner, ...observed]",
    "ofOwner",
    scenario("older value back"),
  ),
  "derive-changing": edit("plan/rules/changing.ts", "foundReady === NONE", "true", scenario("about to be run again")),
  "derive-masks": edit("plan/derive/provenance.ts", "value !== counterpart", "false", scenario("masked wherever")),
  "derive-unsettled": edit("run/reconcile.ts", "this.#state.giveUp(circling)", "false", scenario("never settles")),
  "stored-first": edit("plan/rules/new-values.ts", 'edge(task, storing, "hard")', "[]", [
    "lifecycle-records.test",
    "generated value",
  ]),
  "stored-stays": edit("plan/guards/partial-derive.ts", "keepsValues ? early", "false ? early", history(88)),
  "run-once-record": edit("plan/rules/members/run-once.ts", "same !== undefined && isGone()", "false", history(89)),
  "run-once-ttl": edit(
    "plan/rules/members/run-once.ts",
    '"ttlSecondsAfterFinished"',
    '"nothing"',
    scenario("once it has expired"),
  ),
  "dry-run-uid": edit("plan/rules/members/admission.ts", "? answer : undefined", "? answer : answer", [
    "found-by-laws.long.test",
    "a Job that has gone",
  ]),
  "rollout-budget": edit(
    "plan/rules/rollouts.ts",
    "maxUnavailable - unready.length",
    "maxUnavailable",
    scenario("uses up the budget"),
  ),
  "rollout-unready": edit(
    "plan/rules/rollouts.ts",
    "places.some(({ live, task }) => live !== undefined && task !== undefined)",
    "queue.length > 0",
    history(90),
  ),
  "rollout-verify": edit(
    "plan/rules/rollouts.ts",
    "? observedAmong(places, facts)",
    "? []",
    scenario("prune waits its turn"),
  ),
  "finalize-members": edit(
    "plan/rules/removals/prune.ts",
    "isFinalizing(input)",
    "false",
    scenario("before any member goes"),
  ),
  "finalize-foreground": edit(
    "plan/input/marks.ts",
    "if (hasLastWork &&",
    "if (false &&",
    scenario("goes: Foreground"),
  ),
  requeue: edit("controller/queue.ts", "requeueMs === undefined ? undefined : now + requeueMs", "undefined", [
    "property/whole.long.test",
    "is requeued",
  ]),
  paused: edit("plan/guards/paused.ts", "isPaused(facts) ?", "false ?", scenario("a paused owner")),
};
