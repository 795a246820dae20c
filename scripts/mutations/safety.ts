// The guards against deleting without proof, and against calling done what is not.
import { edit, scenario, type Mutation, type Mutations } from "../mutation.js";

const laws = (test: string): Mutation["caughtBy"] => ["property/safety.long.test", test];
const without = (folder: string, name: string, file: string, caughtBy: Mutation["caughtBy"]): Mutation =>
  edit(`plan/${folder}/index.ts`, `export { ${name} } from "./${file}.js";`, "", caughtBy);
const MEMBERS = "plan/rules/members";
const REMOVALS = "plan/rules/removals";

export const MUTATIONS: Mutations = {
  "inventory-scope": edit(`${REMOVALS}/prune.ts`, "isOnRecord(identity, owner)", "true", laws("after a restore")),
  "restored-fields": edit(
    `${MEMBERS}/restored.ts`,
    "isOwner || !looksRestored(live, context)",
    "true",
    laws("after a restore"),
  ),
  "restored-proof": edit(
    `${REMOVALS}/prune.ts`,
    "isRestoredMember(live, input)",
    "looksRestored(live, input)",
    scenario("under another name"),
  ),
  "other-owner": edit(
    `${REMOVALS}/removal.ts`,
    "otherOwner(live, input)",
    "undefined",
    scenario("another living owner"),
  ),
  "lasting-keep": edit(`${MEMBERS}/handover.ts`, "[HELM_POLICY, KEEP]", "[KEEP]", scenario("keep policy survives")),
  "secret-elsewhere": edit(
    `${REMOVALS}/uses.ts`,
    "[...beside, ...namespaces]",
    "namespaces",
    scenario("in another namespace names it"),
  ),
  "kept-inside": edit("plan/guards/in-use.ts", "...toReleased(facts)", "", scenario("around a claim")),
  "successors-first": without("edges", "successorsFirst", "successors-first", scenario("failed create holds")),
  "successor-valid": edit(
    "plan/edges/successors-first.ts",
    "holds: [old]",
    "holds: []",
    scenario("gives up its node port"),
  ),
  "replacement-quota": edit(
    "run/replacement.ts",
    "makesRoom({ old, next: replacement, resource, quotas }, overQuota)",
    "true",
    ["run/replacement.test", "takes more"],
  ),
  "just-created": without("guards", "justCreated", "just-created", ["needed.long.test", "has created itself"]),

  "until-gone": edit(`${REMOVALS}/removal.ts`, " || mayLinger(live)", "", [
    "property/laws.long.test",
    "one with a finalizer",
  ]),
  "teardown-order": edit(`${REMOVALS}/teardown.ts`, " || isEarly(live)", "", scenario("operator outlasts")),
  "teardown-finalizer": edit(
    `${REMOVALS}/order.ts`,
    "return NEEDS_FINALIZER",
    "return result()",
    scenario("operator outlasts"),
  ),
  "older-pods": without("guards", "olderPods", "older-pods", scenario("older pods name it")),
  "claims-shrink": edit(`${MEMBERS}/stateful-sets.ts`, "larger.length > 0", "false", scenario("a shrink is blocked")),
  "claims-grow": edit(`${MEMBERS}/decide.ts`, "...work.right, ", "", scenario("claims grow first")),
  "claims-retention": edit(`${MEMBERS}/stateful-sets.ts`, '=== "Delete"', '=== ""', scenario("a new selector")),

  "job-complete": edit(
    "plan/readiness/kinds.ts",
    'holds(object, "Complete")',
    "object.status",
    laws("Jobs that run or fail"),
  ),
  "source-waits": edit("plan/rules/sources-with-workload.ts", ", ...waits]", "]", scenario("source waits with")),
  "refused-workload": without("guards", "refusedWorkload", "refused-workload", scenario("would refuse its workload")),
  "expected-status": edit(
    "plan/rules/waits.ts",
    "expectedStatus(kind);",
    "false;",
    scenario("until its controller reports"),
  ),

  "confirmed-404": edit("run/exchange.ts", "isConfirmed ? answer", "true ? answer", laws("lying proxy")),
  "pending-write": edit("plan/rules/pending-writes.ts", '=== "timed-out"', '=== ""', laws("land late")),
  "admission-no-op": edit(`${MEMBERS}/update.ts`, "unexplained.length > 0", "false", laws("admission that rewrites")),
};
