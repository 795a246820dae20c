// The guards against losing generated values, claims, completed work and what others have set.
import { edit, history, scenario, type Mutations } from "../mutation.js";

const RULES = "plan/rules";
const MEMBERS = "plan/rules/members";

export const MUTATIONS: Mutations = {
  "value-unasked": edit(
    `${MEMBERS}/kept-values.ts`,
    "if (missing.length + awaited.length === 0)",
    "if (true)",
    scenario("only another key is asked for"),
  ),
  "value-pruned": edit(
    `${RULES}/removals/prune.ts`,
    "lastingValues(live).length > 0",
    "false",
    scenario("a rotated value outlasts"),
  ),
  "value-replaced": edit(
    `${MEMBERS}/decide.ts`,
    "if (risk !== undefined)",
    "if (false)",
    scenario("not replaced for a new type"),
  ),
  "value-outlives-owner": edit(
    "plan/derive/derive.ts",
    "(hasData || ",
    "(false || ",
    scenario("with the claims of a StatefulSet"),
  ),
  "value-stays-kept": edit(
    "plan/derive/derive.ts",
    "choice(live, KEEP) === true",
    "false",
    scenario("a claim that has left the spec"),
  ),
  "value-released-with-data": edit(`${RULES}/removals/prune.ts`, "!leaveData(", "!((..._: unknown[]) => false)(", [
    "lasting.long.test",
    "has stopped asking",
  ]),
  "value-disposable": edit(
    "plan/derive/generated.ts",
    '!disposable.split(",").includes(key)',
    "true",
    scenario("with keep: false goes"),
  ),
  "empty-with-value": edit(
    `${RULES}/empty-render.ts`,
    "isAddedByUs(member.place)",
    'member.place === "derive: call"',
    scenario("hides an empty render"),
  ),
  "empty-with-anchor": edit(
    `${RULES}/empty-render.ts`,
    "isAnchor(member, input)",
    "false",
    scenario("hides an empty render"),
  ),
  "completed-empty": edit(
    `${MEMBERS}/run-once.ts`,
    "isEmpty || blocked",
    "blocked",
    scenario("that was the only member"),
  ),
  "completed-blocked": edit(
    `${MEMBERS}/run-once.ts`,
    " || blocked.length > 0",
    "",
    scenario("after a pass that is refused"),
  ),
  "completed-refused": edit(
    `${MEMBERS}/run-once.ts`,
    "{ before: asBefore }",
    "{}",
    scenario("after a pass that is refused"),
  ),
  "completed-earlier-hash": edit(`${MEMBERS}/run-hash.ts`, "earlierHashes(member, facts).includes(recorded)", "false", [
    "format/fdc3e51",
    "runs no Job again",
  ]),
  "pause-remembered": edit("plan/unrendered.ts", "?.[PAUSED] !== undefined", "?.[PAUSED] === null", history(86)),
  "carried-values": edit(
    `${MEMBERS}/carried.ts`,
    "if (isEmpty(values)) return body",
    "if (true) return body",
    scenario("4 replicas outlast"),
  ),
  "carried-handover": edit(
    `${MEMBERS}/handover.ts`,
    "withCarriedHandedOver(entriesOf(live), live, input)",
    "entriesOf(live)",
    scenario("4 replicas outlast"),
  ),
  "carried-record": edit(
    `${MEMBERS}/decide.ts`,
    "carried && whileReplacing(member, carried, input)",
    "undefined",
    scenario("outlasts a crash and an empty render"),
  ),
  "carried-unfinished": edit(
    `${RULES}/replacements.ts`,
    "rendersNothing(facts) || ",
    "",
    scenario("outlasts a crash and an empty render"),
  ),
  "source-replaced": edit(
    "plan/guards/refused-workload.ts",
    ' || task.steps.some(({ action }) => action === "delete")',
    "",
    scenario("an immutable Secret is not replaced"),
  ),
  "claims-before-delete": edit("plan/rules/stateful-claims.ts", "if (!isDeleted || ", "if (true || ", history(87)),
  "claims-after-retain": edit(
    `${RULES}/stateful-claims.ts`,
    "isSeen(set) ? disowning(set, claims, facts) : NONE",
    "NONE",
    ["pods/claims", "of removed replicas"],
  ),
  "claim-size-theirs": edit(
    `${MEMBERS}/update.ts`,
    "withClaimSize(member, rendered.body, live, ours)",
    "rendered.body",
    scenario("somebody is expanding"),
  ),
  "claim-size-ours": edit(
    `${MEMBERS}/claims.ts`,
    "sizeOf(body) === capacityOf(live)",
    "false",
    scenario("returns to the capacity"),
  ),
  "retire-spares-spec": edit(
    `${MEMBERS}/handover.ts`,
    "spared: member.isOwner",
    "spared: false",
    scenario("applied defaults stay"),
  ),
  "owner-shared-maps": edit(
    `${MEMBERS}/handover.ts`,
    "droppedSharedMaps(member, entries, body, manager)",
    "{}",
    scenario("when a fragment beside it goes"),
  ),
  "inherited-marks": edit(
    "plan/input/wanted.ts",
    "mayHaveMarks ? withoutInherited",
    "false ? withoutInherited",
    scenario("inherited marks change no template"),
  ),
  "inherited-stay": edit("plan/input/inherited.ts", ": valueAt(live, path)", ": undefined", [
    "format/fdc3e51",
    "through an update",
  ]),
  "finalize-earlier-job": edit(
    `${MEMBERS}/decide.ts`,
    "if (isOfEarlierOwner(member, live, input))",
    "if (false)",
    scenario("a kept Job of an earlier owner"),
  ),
  "finalize-earlier-resource": edit(
    `${MEMBERS}/decide.ts`,
    'member.kind === "Job"',
    "true",
    scenario("neither proof nor deleted"),
  ),
  "anchor-missing": edit(
    `${RULES}/anchor.ts`,
    "return owner.records.finalized.length > 0 &&",
    "return false &&",
    scenario("somebody has removed the anchor"),
  ),
  "anchor-cached": edit(
    `${RULES}/anchor.ts`,
    "observed: isDeleting &&",
    "observed: false &&",
    scenario("a cache shows the anchor"),
  ),
  "anchor-cascade": edit(
    `${RULES}/anchor.ts`,
    "owner.records.deletion.includes(CASCADE)",
    "false",
    scenario("a cascading deletion takes"),
  ),
  "namespace-lets-go": edit(
    `${RULES}/finalize.ts`,
    "if (isLost)",
    "if (false)",
    scenario("a terminating namespace goes"),
  ),
  "namespace-data-elsewhere": edit(
    `${RULES}/removals/teardown.ts`,
    "isUnsaved && mayHold",
    "false && mayHold",
    scenario("a terminating namespace goes"),
  ),
  "namespace-logged": edit("controller/passes.ts", ", ...lossesIn(outcome)]", "]", ["controller/losses", "logs that"]),
};
