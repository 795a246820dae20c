// A pod cannot start without a key that it names. So a key that leaves a ConfigMap or Secret stays while a pod names it.
import { memberOf } from "../../../diff/field-set.js";
import { applyEntry, entriesOf, fieldsOfEntry } from "../../../diff/managers.js";
import { PART_OF, setOf } from "../../../model/format.js";
import { withValues } from "../../../model/json/edit.js";
import { NONE, objectAt, sorted, valueAt } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import { describe, identityOf, keyOf, parseGroupKind, type GroupKind } from "../../../model/ref.js";
import { ownerChangedAt, withDeadline } from "../../input/deadline.js";
import { targetOf, type Member } from "../../input/member.js";
import { holdsPlainData } from "../../input/stamps.js";
import { hasNotEnded, POD, podSpecOf } from "../../input/well-known.js";
import { requiredKeys } from "../../references/keys.js";
import { listed } from "../../tasks/problems.js";
import { result, type Result } from "../../tasks/result.js";
import type { Facts } from "../facts.js";
import { hasPods, statusCount } from "../workloads.js";

const MAPS = ["data", "binaryData"];
const WORKLOADS = ["CronJob.batch", "DaemonSet.apps", "Deployment.apps", "StatefulSet.apps"].map(parseGroupKind);
const JOB = parseGroupKind("Job.batch");

export interface NamedKey {
  readonly map: string;
  readonly key: string;
  /** A pod, or a workload that would make one. */
  readonly user: ApiObject;
}

/** The keys that we have applied and the manifest lacks, and that some pod cannot start without. */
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
  if (leaving.length === 0) return NONE;
  const keysIn = (object: ApiObject): readonly string[] => requiredKeys(podSpecOf(object, identityOf(object)), member);
  // A spec that names a key and leaves it out has asked for its absence.
  const stillNamed = new Set(
    [...WORKLOADS, JOB, POD]
      .flatMap((kind) => facts.wanted.ofKind(kind, namespace))
      .flatMap((each) => (each.held ? NONE : keysIn(each.manifest))),
  );
  return podsAndTheirMakers(namespace, facts).flatMap((user) => {
    const needed = keysIn(user);
    return leaving.flatMap((each) =>
      needed.includes(each.key) && !stillNamed.has(each.key) ? { ...each, user } : NONE,
    );
  });
}

/** A workload that has been replaced or deleted does not count the pods that it has left, so all pods are looked at. */
function podsAndTheirMakers(namespace: string, { view, owner }: Facts): readonly ApiObject[] {
  const ours = (kind: GroupKind): readonly ApiObject[] => view.select(kind, namespace, { [PART_OF]: owner.setId });
  const pods = view.once((once) => {
    // Asking is what has them read.
    once.unlisted(POD, "v1", namespace, {});
    return once.select(POD, namespace, {});
  });
  const jobs = ours(JOB).filter((job) => statusCount(job, "active") > 0);
  const running = pods.filter(hasNotEnded);
  return [...WORKLOADS.flatMap(ours).filter(hasPods), ...jobs, ...running];
}

export function withNamedKeys(member: Member, keys: readonly NamedKey[]): Member {
  const values = keys.map(({ map, key }) => [[map, key], valueAt(member.stored, [map, key])] as const);
  return { ...member, manifest: withValues(member.manifest, values) };
}

export function stillNeeded(member: Member, keys: readonly NamedKey[], facts: Facts): Result {
  const users = sorted(keys.map(({ user }) => describe(identityOf(user))));
  const cause = `its key ${listed(sorted(keys.map(({ key }) => key)))} is still named by ${listed(users)}`;
  const remedy = "Wait for the rollout. If it is stuck, find out why the new pods do not become ready.";
  const problem = withDeadline(
    facts,
    { code: "still-needed", target: targetOf(member), cause, remedy },
    ownerChangedAt(facts),
  );
  return result({ problems: [{ id: `keys:${keyOf(member)}`, problem }] });
}
