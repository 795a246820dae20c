// The guards against faults that the long run has found. Each has its history in test/property/found-histories.jsonl.
import { edit, history, type Mutations } from "../mutation.js";

export const MUTATIONS: Mutations = {
  "fence-before-narrow": edit(
    "run/fence.ts",
    'action === "verify" && narrow?.after.includes(id)',
    "false",
    history(51),
  ),
  "cron-job-starts": edit("plan/rules/older-pods.ts", 'member.kind !== "CronJob" && ', "", [
    "needed.long.test",
    "earlier Job names",
  ]),
  "stuck-mid-rollout": edit(
    "plan/rules/stuck-pods.ts",
    "!mayBeStuck(set))",
    "!mayBeStuck(set) || looksOrdinary(set))",
    history(55),
  ),
  "maker-yields": edit(
    "plan/rules/members/handover.ts",
    "isJoining = adopting || (",
    "isJoining = adopting || (false && ",
    history(61),
  ),
  "kept-set-claims": edit(
    "plan/rules/stateful-claims.ts",
    "hasSteps(write) : liveOf(member, facts) !== undefined",
    "hasSteps(write) : false",
    ["pods/claims", "to the next owner"],
  ),
  "pruned-source": edit(
    "plan/rules/members/stamp-content.ts",
    " || (live !== undefined && isTerminating(live));",
    ";",
    history(66),
  ),
  "survivors-open": edit("plan/rules/survivors.ts", " || (!isCreated && facts.writes.has(member))", "", history(70)),
  "random-words": edit("run/call.ts", "= withoutRandomWords(", "= (", history(71)),
  "lost-undo": edit("plan/rules/removals/teardown.ts", ".filter(isPossible)", ".filter(() => false)", history(72)),
  "unlink-declared": edit("plan/rules/unlinks.ts", "?.some(isToOwner) === true", " !== undefined", history(44)),
  "awaits-adoption": edit(
    "plan/rules/removals/order.ts",
    "isWriteTask(user) ? user.member.stored : undefined",
    "undefined",
    history(47),
  ),
  "pending-just-created": edit("plan/rules/pending-writes.ts", "!isWanted &&", "false &&", history(76)),
  "run-forgotten-at-create": edit(
    "plan/rules/members/run-once.ts",
    "task === undefined || !creates(task)",
    "true",
    history(77),
  ),
  "unproven-inside": edit(
    "plan/rules/removals/prune.ts",
    "keptInside(decided.tasks, unproven, input)",
    "[]",
    history(79),
  ),
  "claims-listed-before-delete": edit(
    "plan/rules/stateful-claims.ts",
    "const observed = observedClaims(set, claims, facts);",
    "const observed = NONE;",
    history(82),
  ),
  "result-damaged": edit("plan/input/calls.ts", "returned !== undefined &&", "", history(83)),
  "refused-after-fold": edit(
    "plan/guards/refused-workload.ts",
    " && !leavesSameSpec(task, body, member, facts)",
    "",
    history(95),
  ),
  "patched-keep": edit(
    "plan/input/keep.ts",
    "entry.manager === manager &&",
    'entry.manager === manager && entry.operation === "Apply" &&',
    history(96),
  ),
  "joining-pods": edit("plan/rules/awaited-pods.ts", "hasHadPods || stored !== undefined", "hasHadPods", history(100)),
  "adopted-replicas": edit("plan/rules/members/handover.ts", '["spec", "replicas"],', "", [
    "pods/claims.test",
    "replicas that the manifest leaves out",
  ]),
  "terminating-claim": edit("plan/rules/stateful-claims.ts", "[...claims, ...terminating]", "claims", [
    "pods/claims.test",
    "small claim that somebody has deleted",
  ]),
  "secrets-for-undo": edit("plan/owner/credentials.ts", ", ...readEarlier(facts)", "", [
    "unit/scenarios.test",
    "reads no longer",
  ]),
  "input-in-hold": edit("plan/owner/credentials.ts", "quoted.length === 0 ?", "true ?", [
    "unit/scenarios.test",
    "masked in a hold",
  ]),
  "previous-ignored": edit("plan/rules/new-values.ts", " && keepsPrevious)", ")", [
    "unit/scenarios.test",
    "password that cannot be stored",
  ]),
  "keep-while-held": edit("plan/derive/held.ts", "keepChoice(each) === true", "false", [
    "pods/claims.test",
    "keeps a held StatefulSet",
  ]),
  "annotation-at-risk": edit("plan/rules/members/carried.ts", "!fits(metadata, member, input)", "false", [
    "owner-records.long.test",
    "a replacement puts nothing",
  ]),
  "shared-anchor": edit("plan/rules/anchor.ts", " || isShared)", ")", history(103)),
  "job-restamped": edit("plan/rules/members/run-hash.ts", "isOnlyRestamped(recorded, member, facts)", "false", [
    "unit/scenarios.test",
    "a change that counts",
  ]),
  "stand-in-as-text": edit("plan/derive/stand-ins.ts", " || this.#words.some((word) => !found.has(word))", "", [
    "unit/scenarios.test",
    "matches as text",
  ]),
  "left-on-pods": edit("plan/rules/members/left-on-pods.ts", "first === undefined ?", "true ?", [
    "pods/replacing",
    "a new owner learns",
  ]),
  "kept-set-password": edit("plan/rules/removals/teardown.ts", "keepChoice(live) === true", "false", [
    "last-spec.long.test",
    "stay exactly",
  ]),
  "password-in-report": edit("plan/owner/masks.ts", "isReport ?", "false ?", [
    "pods/rotation",
    "no manifest of it holds",
  ]),
  "stamp-of-released": edit("plan/rules/members/assumed-stamps.ts", " || wasReleased)", ")", [
    "pods/replacing",
    "of a released workload",
  ]),
  "source-planned-later": edit(
    "plan/rules/members/stamp-content.ts",
    "onceWritten(source, live, input);",
    "(input.writes.get(source)?.expected?.() ?? live);",
    ["pods/replacing", "in either order"],
  ),
  "start-damaged": edit(
    "plan/rules/calls/undo.ts",
    'stringAt(secret, "data", dataKey(call, part))',
    "storedCall(secret, call).started",
    history(106),
  ),
  "undo-dropped": edit("plan/rules/calls/undo.ts", " || derived.callsWithoutUndo.includes(callKey(call))", "", [
    "unit/scenarios.test",
    "just before the deletion",
  ]),
  "fragment-order": edit("plan/rules/members/members.ts", "withLiveOrder(wanted)", "wanted", [
    "pods/replacing",
    "two fragments add",
  ]),
  "stamp-sources": edit("plan/rules/members/stamp-sources.ts", "return result({ observed });", "return result();", [
    "unit/scenarios.test",
    "old content stamp back",
  ]),
  "undo-without-secret": edit("plan/rules/calls/undo.ts", "servers.some(isNearby)", "false", [
    "needed.long.test",
    "until an undo that needs it",
  ]),
  "turn-awaited": edit("plan/guards/partial-derive.ts", ", ...turnsAwaited(facts)]", "]", [
    "pods/rotation",
    "on its way to the member",
  ]),
  "null-creation-time": edit("diff/changes.ts", "before === null && path", "false && path", [
    "pods/replacing",
    "null creationTimestamp",
  ]),
  "orphans-all": edit("plan/rules/rollout-places.ts", "facts.view.once(withOrphans)", "found", history(108)),
  "unmanaged-carried": edit(
    "plan/rules/members/carried.ts",
    "unmanagedInPods(member, updated, body, facts), ",
    "",
    history(109),
  ),
  "same-generation": edit("run/pass-state.ts", "!keepsGeneration(write)", "true", history(110)),
  "orphans-stamped": edit(
    "plan/rules/older-pods.ts",
    "!stillNamed.some(",
    "!facts.referencesOf(member).some(",
    history(111),
  ),
  "orphans-listed-early": edit(
    "plan/rules/workloads.ts",
    ' || (each.kind === "StatefulSet" && each.name === name)',
    "",
    ["pods/replacing", "listed before an orphan deletion"],
  ),
  "member-password": edit("plan/rules/members/passwords.ts", "...otherSecrets(input), ", "", [
    "owner-records.long.test",
    "a replacement puts nothing",
  ]),
  "salt-of-held": edit("plan/rules/members/stamps.ts", ", ...withHeld]", "]", [
    "pods/rotation",
    "a plain source comes back",
  ]),
  "salt-unguessable": edit("plan/input/stamps.ts", "?.some(mayBeGuessed)", "", history(112)),
  "password-rotated-out": edit("plan/rules/members/passwords.ts", "lengths.has(word.length) &&", "false &&", [
    "owner-records.long.test",
    "a replacement puts nothing",
  ]),
  "retain-while-held": edit("plan/derive/held.ts", "fieldsToRetain(manifests, ", "fieldsToRetain([], ", [
    "last-spec.long.test",
    "the last spec retains",
  ]),
  "retain-at-deletion": edit("plan/rules/last-spec.ts", "lastSafeguards.length === 0 ||", "true ||", [
    "last-spec.long.test",
    "the last spec retains",
  ]),
  "used-unlisted": edit("plan/rules/older-pods.ts", " || isUnlisted", "", [
    "needed.long.test",
    "whichever requests were refused",
  ]),
  "older-pods-deleted": edit(
    "plan/rules/awaited-pods.ts",
    "leavingMidRollout(input).length > 0 ?",
    "false ?",
    history(114),
  ),
  "checksum-recorded": edit(
    "plan/rules/members/carried.ts",
    "withoutChecksums(recorded, keepsPods(member))",
    "recorded",
    ["owner-records.long.test", "a replacement puts nothing"],
  ),
  "quoted-member": edit("plan/rules/members/run-hash.ts", "oldest?.uid === undefined ?", "true ?", [
    "owner-records.long.test",
    "the record of a Job",
  ]),
  "by-product-passed-on": edit("plan/rules/by-products/clean-up.ts", ", ...passedOn]", "]", history(116)),
  "source-moved": edit("plan/rules/members/stamp-content.ts", "shared.length === 0 &&", "", history(117)),
  "retain-derived": edit("plan/derive/derive.ts", "[...manifests, ...objects]", "manifests", [
    "last-spec.long.test",
    "the last spec retains",
  ]),
  "start-removed": edit("plan/rules/calls/undo.ts", '["started", "returned", "ended"]', '["started"]', history(118)),
  "salt-traced": edit("plan/derive/provenance.ts", "jobs.length === 0 ?", "true ?", [
    "owner-records.long.test",
    "the record of a Job",
  ]),
  "yet-to-grow": edit("plan/rules/stateful-claims.ts", "isToGrow ?", "false ?", [
    "pods/claims.test",
    "never says Ready",
  ]),
  "keys-stay-theirs": edit("plan/rules/members/kept-values.ts", "!theirs.includes(key) ||", "true ||", [
    "pods/rotation",
    "loses its annotations",
  ]),
  "keep-carried": edit("plan/rules/members/decide.ts", "marksCarried(member, input)", "undefined", [
    "kept.long.test",
    "never within the reach",
  ]),
  "small-after-orphaning": edit("plan/rules/survivors.ts", " || isTerminating(old)", "", [
    "pods/replacing",
    "a pass sees that go",
  ]),
};
