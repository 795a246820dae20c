// The guards that matter only when two features meet: keeping, replacing and rotating.
import { edit, history, scenario, type Mutations } from "../mutation.js";

const MEMBERS = "plan/rules/members";

export const MUTATIONS: Mutations = {
  "unlink-before-takeover": edit("plan/rules/unlinks.ts", "write?.live === undefined && ", "", [
    "pods/outliving",
    "takeover has to wait",
  ]),
  "value-for-replacement": edit("plan/derive/lasting-data.ts", "mayBeReplaced || ", "", [
    "pods/outliving",
    "may be replaced",
  ]),
  "value-for-live-keep": edit("plan/derive/lasting-data.ts", "retains(live)", "false", [
    "pods/outliving",
    "somebody has marked",
  ]),
  "foreign-reference": edit("plan/rules/unlinks.ts", "reference && { ownerReferences", "false && { ownerReferences", [
    "pods/outliving",
    "an earlier operator",
  ]),
  "early-keep": edit("plan/rules/unlinks.ts", "write !== undefined && keepChoice(manifest) === true", "false", [
    "kept.long.test",
    "has seen its mark",
  ]),
  "doomed-claims": edit("plan/rules/doomed-claims.ts", "names.length === 0", "true", [
    "pods/outliving",
    "would take a claim",
  ]),
  "orphans-counted": edit(`${MEMBERS}/decide.ts`, " ?? carriedByPods(member, body, input)", "", [
    "pods/replacing",
    "counts the pods",
  ]),
  "item-order": edit(`${MEMBERS}/item-order.ts`, "placeOf(one) - placeOf(other)", "0", [
    "pods/replacing",
    "in its place",
  ]),
  "partition-stays": edit(`${MEMBERS}/stateful-sets.ts`, "if (!partition ||", "if (true ||", [
    "pods/replacing",
    "a partition",
  ]),
  "rotation-held": edit(
    "plan/derive/rotation.ts",
    "heldWorkload(at, first, before, context) ??",
    "",
    scenario("a hold that no result would end"),
  ),
  "supplied-gone": edit(
    "plan/derive/values.ts",
    "wasSupplied(at, this.#context)",
    "false",
    scenario("a supplied one that has gone"),
  ),
  "stamp-narrowed": edit(
    `${MEMBERS}/assumed-stamps.ts`,
    "if (wereCurrent)",
    "if (false)",
    scenario("editing a stamp's keys"),
  ),
  "stamp-assumed-once": edit(
    `${MEMBERS}/assumed-stamps.ts`,
    "return wasAssumed || hasBegun",
    'return wasAssumed ? "current" : hasBegun',
    scenario("editing a stamp's keys"),
  ),
  "call-renamed": edit("plan/rules/calls/undo.ts", "successorOf(call) !== undefined", "false", scenario("renamed")),
  "run-restored": edit(`${MEMBERS}/run-hash.ts`, "rest === wantedRest", "false", [
    "restore.long.test",
    "runs no finished Job again",
  ]),
  "earlier-value": edit("plan/owner/masks.ts", "...earlierValues(text, target, facts)", "", [
    "pods/rotation",
    "older message",
  ]),
  "outcome-reads": edit("plan/plan.ts", "pass.canRead && steps.length === 0", "false", [
    "stateful-histories",
    "an outcome reads pods for an owner without a ",
  ]),
  "orphans-of-namesake": edit("plan/rules/members/carried-by-pods.ts", "view.once(find)", "[]", [
    "stateful-histories",
    "a new owner keeps the number of pods that som",
  ]),
  "inherited-small": edit(
    "plan/rules/stateful-claims.ts",
    "[onRecord, ungrown(member, member.manifest, facts)]",
    "[onRecord]",
    ["stateful-histories", "a new owner is not ready while a claim that i"],
  ),
  "empty-rotation": edit("plan/guards/empty-set.ts", "pruned.length > 0 && rotates", "false && rotates", [
    "stateful-histories",
    "an empty render rotates nothing",
  ]),
  "second-owner-sign": edit("plan/rules/removals/teardown.ts", " || showsCascade(context.owner.object))", ")", [
    "stateful-histories",
    "a second owner is no sign of an orphan deleti",
  ]),
  "teardown-unread": edit("plan/rules/removals/teardown.ts", "context.scopes.some(({ unknown }) => unknown)", "false", [
    "stateful-histories",
    "an anchor that could not be read is not taken",
  ]),
  "by-product-last": edit("plan/rules/removals/order.ts", " || byProducts.has(reference)", "", history(91)),
  "retention-early": edit("plan/rules/retention.ts", "retaining.length === 0", "true", [
    "pods/replacing",
    "retains claims as soon as",
  ]),
  "volume-missing": edit("plan/rules/survivors.ts", "unready: ofVolumes", "unready: ofVolumes.slice(0, 0)", [
    "pods/replacing",
    "lack a new claim template",
  ]),
  "orphans-named": edit("plan/rules/older-pods.ts", "namedByOrphans(member, facts) : NONE", "NONE : NONE", [
    "stateful-histories",
    "a new StatefulSet keeps what the pods that it",
  ]),
  "empty-finalize": edit("plan/derive/wanted.ts", "return isEmpty ?", "return false ?", [
    "stateful-histories",
    "a bare render does not end finalize",
  ]),
  "frozen-by-product": edit("plan/guards/frozen-references.ts", "facts.earlier.tasks.some(", "facts.removals.some(", [
    "stateful-histories",
    "a by-product stays while a create-only worklo",
  ]),
  "unasked-values-stay": edit("plan/rules/unlinks.ts", "if (hasUnaskedValues(member, live) &&", "if (false &&", [
    "lasting.long.test",
    "has stopped asking",
  ]),
  "released-values-stay": edit("plan/rules/unlinks.ts", "mark = opensLastingData(live, facts)", "mark = false", [
    "lasting.long.test",
    "has stopped asking",
  ]),
  "released-unlinked": edit("plan/rules/unlinks.ts", "keepChoice(live) === true && namesOwner(live, facts)", "false", [
    "kept.long.test",
    "its release has to wait",
  ]),
  "claim-reprieved": edit("plan/rules/surplus-claims.ts", "!isSurplus(pod, next)", "false", [
    "lasting.long.test",
    "wants it again",
  ]),
  "last-keep": edit("plan/rules/last-spec.ts", "manifests.some(keepChoice)", "false", [
    "last-spec.long.test",
    "stay exactly",
  ]),
  "result-salted": edit("plan/derive/derive.ts", "asked.results, uidOfCalls(context)", "asked.results", [
    "owner-records.long.test",
    "result of a call",
  ]),
  "ignored-dropped": edit("diff/ignore.ts", "dropped.length === 0", "true", ["lasting.long.test", "has dropped"]),
  "replicas-dropped": edit("plan/rules/members/handover.ts", "deletesSurplusClaims(member.manifest)", "false", [
    "lasting.long.test",
    "has dropped",
  ]),
  "needs-of-kept": edit("plan/rules/removals/needs-of-kept.ts", "needs.length === 0", "true", [
    "kept.long.test",
    "a kept workload names",
  ]),
  "needs-of-kept-first": edit(
    "plan/rules/removals/needs-of-kept.ts",
    "edge(user, releases.get(key),",
    "edge(releases.get(key), user,",
    ["kept.long.test", "a kept workload names"],
  ),
  "needs-of-kept-finalizer": edit("plan/rules/removals/needs-of-kept.ts", "!isMarked ||", "true ||", [
    "kept.long.test",
    "a kept workload names",
  ]),
  "needs-of-kept-older": edit("plan/rules/removals/needs-of-kept.ts", ", ...older]", "]", [
    "kept.long.test",
    "a kept workload names",
  ]),
  "named-keys": edit("plan/rules/members/named-keys.ts", "needed.includes(each.key)", "false", [
    "needed.long.test",
    "cannot start without",
  ]),
  "named-keys-of-pods": edit("plan/rules/members/named-keys.ts", ", ...running]", "]", [
    "needed.long.test",
    "cannot start without",
  ]),
  "named-key-masked": edit("plan/rules/secret-fields.ts", ", ...lingering]", "]", ["pods/older-pods", "goes at last"]),
  "values-kept-first": edit("plan/rules/unlinks.ts", "marks.length === 0", "true", [
    "lasting.long.test",
    "would outlive its password",
  ]),
  "unlink-goes-ahead": edit("plan/guards/partial-derive.ts", " || isUnlinking(task)", "", [
    "lasting.long.test",
    "would outlive its password",
  ]),
  "mounted-by-others": edit("plan/derive/lasting-data.ts", "live(kind).some(mountsOthers)", "false", [
    "lasting.long.test",
    "would outlive its password",
  ]),
  "ownerless-pods": edit("run/pods.ts", 'step.afterPods === "ownerless"', "false", [
    "needed.long.test",
    "has deleted its workload",
  ]),
  "pods-of-jobs": edit("plan/rules/awaited-pods.ts", "owner.records.kinds.includes(JOB)", "false", [
    "needed.long.test",
    "has deleted its workload",
  ]),
};
