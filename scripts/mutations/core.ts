// The guards of preconditions, order, records and ownership.
import { edit, type Mutation, type Mutations } from "../mutation.js";

const laws = (test: string): Mutation["caughtBy"] => ["property/laws.long.test", test];
const plans = (test: string): Mutation["caughtBy"] => ["plans.test", test];
const noEdge = (file: string, from: string, to: string): Mutation => edit(`plan/${file}`, from, to, plans("ordered"));

export const MUTATIONS: Mutations = {
  fence: edit("run/checks.ts", "passesFence(owner, step.fence)", "true", plans("stale-safe")),
  "outdated-owner": edit("plan/plan.ts", "return isOutdated", "return false", laws("as the snapshot")),

  "create-precondition": edit("plan/tasks/steps.ts", '.resourceVersion = "1"', "", plans("harmless")),
  "write-precondition": edit("plan/tasks/steps.ts", ", preconditions(live))", ")", plans("harmless")),
  "delete-precondition": edit("plan/tasks/steps.ts", ", preconditions: preconditions(live)", "", plans("harmless")),
  "resend-check": edit("run/write.ts", " || !hasFingerprint(live, baseline(step, replies))", "", plans("harmless")),

  "token-edge": noEdge("references/references.ts", "accountOf(object), ", ""),
  "role-edge": noEdge("references/builtin.ts", "[boundRole, boundAccounts]", "[boundAccounts]"),
  "issuer-edge": noEdge("references/builtin.ts", "finders: [issuer]", "finders: []"),
  "pod-edge": noEdge(
    "references/pods.ts",
    "for (const container of items(spec.containers)) visitContainer(container, visit);",
    "",
  ),
  "sibling-edge": noEdge("references/declared.ts", "(metadata.ownerReferences ?? []).map", "[].map"),
  "depends-on-edge": noEdge(
    "references/declared.ts",
    "references.push(reference(DECLARED_READY, group, kind, place, name));",
    "",
  ),
  "delete-edge": noEdge("rules/removals/order.ts", "deletes.get(used)", "undefined"),
  "by-product-edge": edit("plan/rules/by-products/clean-up.ts", 'edge(task, each, "hard")', "[]", plans("ordered")),

  widening: edit("plan/owner/owner-steps.ts", "widen ? [widen] : []", "[]", laws("members come and go")),
  "verify-before-narrowing": edit(
    "plan/owner/record-steps.ts",
    "inventoryProofs(letsGo ? facts.scopes : droppedScopes(after, facts), facts)",
    "[]",
    laws("forgets nothing"),
  ),
  finalizer: edit("plan/rules/members/body.ts", "!kept && !owners.collected", "false", laws("the owner is deleted")),
  "prune-proof": edit("plan/rules/removals/prune.ts", "isProvenMember(live, input)", "true", laws("with others about")),
  "by-product-record": edit(
    "plan/rules/by-products/records.ts",
    "byProducts: before",
    "byProducts: []",
    laws("by-products"),
  ),
  "by-product-verify": edit("plan/rules/by-products/records.ts", "(proof ?? [])", "[]", laws("forgets nothing")),
  "target-record": edit(
    "plan/rules/contributions/contribute.ts",
    "throughout: { targets",
    "after: { targets",
    laws("contributions"),
  ),
  "target-verify": edit("plan/rules/contributions/contribute.ts", "proof ?? []", "[]", laws("forgets nothing")),
  "ledger-ours": edit(
    "plan/rules/contributions/share.ts",
    "!addedByUs.has(key) || wanted",
    "true || wanted",
    laws("contributions"),
  ),
  "ledger-found": edit(
    "plan/rules/contributions/share.ts",
    "!present.has(key) || addedByUs",
    "true || addedByUs",
    laws("contributions"),
  ),
  "ledger-others": edit(
    "plan/rules/contributions/share.ts",
    " || wantedByOthers.has(key)",
    "",
    laws("an entry that two owners want"),
  ),
  "other-set": edit(
    "plan/rules/members/claim.ts",
    "if (set === context.owner.setId)",
    "if (set !== undefined)",
    laws("an object that two owners want"),
  ),
  retire: edit("plan/rules/members/handover.ts", "isRetired(input, entry.manager) || (", "(", laws("former managers")),
};
