// A pod cannot start without a key that it names. So a key that leaves a ConfigMap or Secret stays while older pods need it.
import { memberOf } from "../../../diff/field-set.js";
import { applyEntry, entriesOf, fieldsOfEntry } from "../../../diff/managers.js";
import { PART_OF, setOf } from "../../../model/format.js";
import { withValues } from "../../../model/json/edit.js";
import { listAt, NONE, objectAt, sorted, stringAt, valueAt } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import { sortedBy } from "../../../model/order.js";
import { describe, identityOf, keyOf, parseGroupKind } from "../../../model/ref.js";
import type { View } from "../../../snapshot/view.js";
import { ownerChangedAt, withDeadline } from "../../input/deadline.js";
import { targetOf, type Member } from "../../input/member.js";
import { holdsPlainData } from "../../input/stamps.js";
import { podTemplatePath } from "../../input/well-known.js";
import { requiredKeys } from "../../references/keys.js";
import { listed } from "../../tasks/problems.js";
import { result, type Result } from "../../tasks/result.js";
import type { Facts } from "../facts.js";
import { hasOlderPods } from "../revisions.js";
import { hasPods, podsOf } from "../workloads.js";

const MAPS = ["data", "binaryData"];
const WORKLOADS = ["CronJob.batch", "DaemonSet.apps", "Deployment.apps", "StatefulSet.apps"].map(parseGroupKind);

export interface NamedKey {
  readonly map: string;
  readonly key: string;
  readonly workload: ApiObject;
}

/** The keys that we have applied and the manifest lacks, and that the pods of a member cannot start without. */
export function keysStillNamed(member: Member, facts: Facts): readonly NamedKey[] {
  const { stored, manifest, atRest, held, namespace, type } = member;
  if (atRest || held || stored === undefined || !holdsPlainData(type)) return NONE;
  const dropped = MAPS.flatMap((map) =>
    Object.keys(objectAt(stored, map) ?? {}).flatMap((key) =>
      MAPS.every((each) => valueAt(manifest, [each, key]) === undefined) ? { map, key } : NONE,
    ),
  );
  if (dropped.length === 0 || setOf(stored) !== facts.owner.setId) return NONE;
  const ours = fieldsOfEntry(applyEntry(entriesOf(stored), facts.manager));
  const leaving = dropped.filter(({ map, key }) => objectAt(ours, memberOf(map), memberOf(key)) !== undefined);
  const workloads = (leaving.length === 0 ? NONE : WORKLOADS).flatMap((kind) =>
    facts.view.select(kind, namespace, { [PART_OF]: facts.owner.setId }),
  );
  return sortedBy(workloads.filter(hasPods), (each) => keyOf(identityOf(each))).flatMap((workload) => {
    const needed = keysOfOlderPods(workload, member, facts);
    return leaving.flatMap((each) => (needed.includes(each.key) ? { ...each, workload } : NONE));
  });
}

/** A spec whose workload still names a key that it leaves out has asked for its absence. */
function keysOfOlderPods(workload: ApiObject, source: Member, { wanted, view, manager }: Facts): readonly string[] {
  const keysIn = (object: ApiObject): readonly string[] =>
    requiredKeys(objectAt(object, ...(podTemplatePath(object, identityOf(object)) ?? NONE), "spec"), source);
  const next = wanted.get(identityOf(workload));
  const stillNamed = next === undefined || next.held ? NONE : keysIn(next.manifest);
  const older = hasOlderPods(workload, manager) ? view.once((once) => runningUnder(workload, once)) : NONE;
  return [workload, ...older].flatMap(keysIn).filter((key) => !stillNamed.includes(key));
}

/** The workload's pods, or a CronJob's active Jobs. */
function runningUnder(workload: ApiObject, view: View): readonly ApiObject[] {
  const { namespace } = identityOf(workload);
  if (workload.kind !== "CronJob") return podsOf(workload, namespace, view).pods;
  return listAt(workload, "status", "active").flatMap((job) => {
    const seen = view.find({ group: "batch", kind: "Job", namespace, name: stringAt(job, "name") ?? "" }, "batch/v1");
    return seen.state === "present" ? seen.object : NONE;
  });
}

export function withNamedKeys(member: Member, keys: readonly NamedKey[]): Member {
  const values = keys.map(({ map, key }) => [[map, key], valueAt(member.stored, [map, key])] as const);
  return { ...member, manifest: withValues(member.manifest, values) };
}

export function stillNeeded(member: Member, keys: readonly NamedKey[], facts: Facts): Result {
  const users = sorted(keys.map(({ workload }) => describe(identityOf(workload))));
  const cause = `older pods of ${listed(users)} still need its key ${listed(sorted(keys.map(({ key }) => key)))}`;
  const remedy = "Wait for the rollout. If it is stuck, find out why the new pods do not become ready.";
  const problem = withDeadline(
    facts,
    { code: "still-needed", target: targetOf(member), cause, remedy },
    ownerChangedAt(facts),
  );
  return result({ problems: [{ id: `keys:${keyOf(member)}`, problem }] });
}
