// The guards against stopping pods, and against taking away what they need.
import { edit, scenario, type Mutations } from "../mutation.js";

const RULES = "plan/rules";

export const MUTATIONS: Mutations = {
  "pods-foreground": edit(`${RULES}/workloads.ts`, "if (!mayHavePods(live))", "if (true)", [
    "pods/stopping",
    "prunes the account of",
  ]),
  "pods-deadlock": edit(`${RULES}/workloads.ts`, "!mayDeadlock(live) &&", "", [
    "pods/stopping",
    "in the middle of a scale-down",
  ]),
  "pods-background-wait": edit("plan/rules/workloads.ts", "after: [wait]", "after: NONE", [
    "pods/stopping",
    "only once its pods have stopped",
  ]),
  "pods-earlier-run": edit(`${RULES}/members/decide.ts`, "= afterEarlierRun(member)", "= NONE", [
    "pods/stopping",
    "in the background",
  ]),
  "older-jobs": edit(`${RULES}/revisions.ts`, "return hasOlderJobs(workload, manager)", "return false", [
    "needed.long.test",
    "earlier Job names",
  ]),
  "older-partition": edit(`${RULES}/revisions.ts`, "if (isPartitioned(workload) && ", "if (false && ", [
    "pods/older-pods",
    "below the partition",
  ]),
  "older-terminating": edit(`${RULES}/revisions.ts`, ' + count("terminatingReplicas")', "", [
    "pods/older-pods",
    "terminatingReplicas",
  ]),
  "older-draining": edit("run/execute.ts", "step.afterPods &&", "false &&", [
    "needed.long.test",
    "has deleted its workload",
  ]),
  "pods-awaited-again": edit("plan/phases.ts", "rollOut, awaitedPods,", "rollOut,", [
    "needed.long.test",
    "has deleted its workload",
  ]),
  "orphan-witness": edit(
    `${RULES}/removals/teardown.ts`,
    "showsOrphaning(context.owner.object) ??",
    "",
    scenario("no member has an ownerReference"),
  ),
  "secret-keys-of-others": edit(
    `${RULES}/members/decide.ts`,
    "(carried && keysAtRiskProblem(member, carried, why.cause, input))",
    "undefined",
    scenario("keys of others"),
  ),
  "rollout-was-ready": edit(`${RULES}/rollout-places.ts`, "wasReady(live, facts))", "false)", [
    "pods/rollouts",
    "look unready",
  ]),
  "rollout-one-list": edit(`${RULES}/rollouts.ts`, "all.length > MOST_READ_BY_NAME", "false", [
    "pods/rollouts",
    "as many reads",
  ]),
  "stamp-stays-unsalted": edit(
    `${RULES}/members/stamps.ts`,
    "[NONE, sources.filter(isSecret), sources, ",
    "[sources, ",
    ["format/fdc3e51", "changes no pod template"],
  ),
  "marks-carried": edit(`${RULES}/members/carried.ts`, ", ...marksOnPods(body, member.type)", "", [
    "format/fdc3e51",
    "whose create fails at first",
  ]),
  "stamp-carried": edit(`${RULES}/members/stamps.ts`, "carriedOnRecord(workload, input)?.stamps", "undefined", [
    "format/fdc3e51",
    "whose create fails at first",
  ]),
  "rollout-halted": edit("plan/rules/rollout-places.ts", "changing++ >= budget &&", "false &&", [
    "budget.long.test",
    "reaches only",
  ]),
  "gated-by-status": edit("plan/derive/derive.ts", " || awaitsPods(returned, asked, context)", "", [
    "lasting.long.test",
    "a restart of a pod",
  ]),
  "named-secret-recorded": edit("plan/rules/members/passwords.ts", ", ...namedByPods(member, input)", "", [
    "owner-records.long.test",
    "a replacement puts nothing",
  ]),
};
