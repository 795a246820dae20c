// A pod cannot start without a key that it names. So a key that leaves a ConfigMap or Secret stays while older pods need it.
import { memberOf } from "../../../diff/field-set.js";
import { applyEntry, entriesOf, fieldsOfEntry } from "../../../diff/managers.js";
import { PART_OF, setOf } from "../../../model/format.js";
import { withValues } from "../../../model/json/edit.js";
import { NONE, objectAt, sorted, valueAt } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import { sortedBy } from "../../../model/order.js";
import { describe, identityOf, keyOf } from "../../../model/ref.js";
import { ownerChangedAt, withDeadline } from "../../input/deadline.js";
import { targetOf, type Member } from "../../input/member.js";
import { holdsPlainData } from "../../input/stamps.js";
import { requiredKeys } from "../../references/keys.js";
import { listed } from "../../tasks/problems.js";
import { result, type Result } from "../../tasks/result.js";
import type { Facts } from "../facts.js";
import { hasOlderPods } from "../revisions.js";
import { hasPods, podsOf } from "../workloads.js";

const MAPS = ["data", "binaryData"];
const WORKLOADS = ["DaemonSet", "Deployment", "StatefulSet"];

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
    facts.view.select({ group: "apps", kind }, namespace, { [PART_OF]: facts.owner.setId }),
  );
  return sortedBy(workloads.filter(hasPods), (each) => keyOf(identityOf(each))).flatMap((workload) => {
    const needed = keysOfOlderPods(workload, member, facts);
    return leaving.flatMap((each) => (needed.includes(each.key) ? { ...each, workload } : NONE));
  });
}

/** A spec whose workload still names a key that it leaves out has asked for its absence. */
function keysOfOlderPods(workload: ApiObject, source: Member, { wanted, view, manager }: Facts): readonly string[] {
  const keysIn = (set: ApiObject): readonly string[] => requiredKeys(objectAt(set, "spec", "template", "spec"), source);
  const next = wanted.get(identityOf(workload));
  const stillNamed = next === undefined || next.held ? NONE : keysIn(next.manifest);
  const pods = hasOlderPods(workload, manager)
    ? view.once((once) => podsOf(workload, source.namespace, once).pods)
    : NONE;
  return [...keysIn(workload), ...pods.flatMap(({ spec }) => requiredKeys(spec, source))].filter(
    (key) => !stillNamed.includes(key),
  );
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
