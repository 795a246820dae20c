// A rename is a create and a prune. Nothing says which create follows which object, so a prune follows all of its kind.
import { isLeft } from "fp-ts/lib/Either.js";
import { isClash, isDuplicated } from "../../diff/clash.js";
import { makesRoom, RESOURCE_QUOTA } from "../../diff/quota.js";
import { withValues } from "../../model/json/edit.js";
import { NONE } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import { groupBy } from "../../model/order.js";
import { formatGroupKind, identityOfRef } from "../../model/ref.js";
import type { Rejection, Setback } from "../../model/rejection.js";
import type { Member } from "../input/member.js";
import type { Facts, Removal, SetRule, WriteTask } from "../rules/facts.js";
import { dryRun } from "../rules/members/admission.js";
import { allocatedToBoth } from "../rules/members/allocated.js";
import { combine, edge, result, type Result } from "../tasks/result.js";
import { setbackOf } from "../tasks/step-id.js";
import { sortById, sortTasks } from "../tasks/task.js";
import { barrier } from "./barrier.js";

export const successorsFirst: SetRule = (facts) => {
  const deletes = facts.removals.filter(({ purpose }) => purpose === "delete");
  if (deletes.length === 0) return result();
  const writes = facts.written.filter(({ member }) => !member.isOwner);
  const writesByKind = groupBy(writes, ({ member }) => formatGroupKind(member));
  if (writes.length === 0) return result();
  const byKind = groupBy(sortTasks(deletes), ({ target }) => formatGroupKind(identityOfRef(target)));
  // An object that keeps its name and changes its kind, as from a Deployment to a StatefulSet.
  const byName = groupBy(
    writes.filter(({ live }) => live === undefined),
    ({ member }) => `${member.namespace}/${member.name}`,
  );
  const edges = deletes.flatMap((old) =>
    (byName.get(`${old.target.namespace ?? ""}/${old.target.name}`) ?? NONE).flatMap((task) => edge(old, task, "soft")),
  );
  return combine([
    result({ edges }),
    ...[...byKind].map(([kind, going]) => forKind(going, writesByKind.get(kind) ?? NONE, facts)),
  ]);
};

function forKind(going: readonly Removal[], writes: readonly WriteTask[], facts: Facts): Result {
  const pinning = writes.filter(({ member: { manifest } }) => allocatedToBoth(manifest, manifest).length > 0);
  const handovers = going.flatMap((old) => pinning.flatMap((write) => handOver(old, write, facts) ?? NONE));
  const first = new Set([...handovers.map(({ old }) => old), ...inTheWay(going, writes, facts)]);
  const successors = writes.filter(({ live }) => live === undefined);
  const rest = going.filter((old) => !first.has(old));
  return combine([...handovers.map((each) => each.result), barrier(rest, successors)]);
}

/** If the old object holds what the new one asks for, it goes first, provided that the rest of the new one is valid. */
function handOver(old: Removal, task: WriteTask, facts: Facts): { old: Removal; result: Result } | undefined {
  const { member } = task;
  const taken = allocatedToBoth(old.live, member.manifest);
  if (taken.length === 0) return undefined;
  const body = withValues(
    member.manifest,
    [...taken, ["metadata", "ownerReferences"]].map((path) => [path, undefined]),
  );
  const tried =
    task.problem === undefined && old.problem === undefined
      ? dryRun("apply", member, { body, bindings: NONE }, facts)
      : undefined;
  const refusal = tried && isLeft(tried) && !isDueTo(old, member, tried.left, facts) ? tried.left.problem : undefined;
  const problems = refusal === undefined ? NONE : [{ id: task.id, problem: refusal, holds: [old] }];
  return { old, result: result({ edges: [...edge(task, old, "hard"), ...edge(old, task, "hold-only")], problems }) };
}

function isDueTo(old: Removal, member: Member, { rejection }: Setback, facts: Facts): boolean {
  return rejection !== undefined && (rejection.isAllocated || isInTheWay(old.live, member, rejection, facts));
}

function isInTheWay(old: ApiObject, member: Member, rejection: Rejection, { view }: Facts): boolean {
  const { namespace, manifest: next, type } = member;
  if (rejection.overQuota.length === 0) return isDuplicated(old, rejection);
  const quotas = view.once((once) =>
    once.unlisted(RESOURCE_QUOTA, "v1", namespace, {}) ? undefined : once.select(RESOURCE_QUOTA, namespace, {}),
  );
  const exchange = { old, next, resource: type.plural ?? "", quotas };
  return (old.metadata.namespace ?? "") === namespace && makesRoom(exchange, rejection.overQuota);
}

/** For each create that a quota or a webhook has refused, one object whose deletion makes room for it. */
function inTheWay(going: readonly Removal[], writes: readonly WriteTask[], facts: Facts): Removal[] {
  const { failures } = facts;
  if (failures.size === 0) return [];
  const left = new Set(going);
  return sortById(writes).flatMap(({ member, steps }) => {
    const rejection = setbackOf(steps, failures)?.rejection;
    if (!isClash(rejection)) return NONE;
    const old = [...left].find(({ live }) => isInTheWay(live, member, rejection, facts));
    return old !== undefined && left.delete(old) ? old : NONE;
  });
}
