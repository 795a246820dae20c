// Once a workload is updated, it no longer shows what its older pods need in order to restart. So the owner records that.
import { isLeft } from "fp-ts/lib/Either.js";
import type { Checked } from "../../model/decode/input-error.js";
import { setOf } from "../../model/format.js";
import { NONE, objectAt, type Json } from "../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import { concatMap } from "../../model/order.js";
import type { Records } from "../../model/record-table.js";
import { formatGroupKind, identityOfRef, keyOf, parseKey, sameIdentity } from "../../model/ref.js";
import { namesOwner } from "../input/marks.js";
import type { Member } from "../input/member.js";
import { isOnRecord } from "../input/owner.js";
import { NO_NEIGHBOURS } from "../references/neighbours.js";
import { podReferences } from "../references/pods.js";
import type { Reference } from "../references/reference.js";
import { referencesOf } from "../references/references.js";
import { observe, type Observation } from "../tasks/observation.js";
import { remember } from "../tasks/recording.js";
import { result } from "../tasks/result.js";
import { creates, hasSteps } from "../tasks/task.js";
import { liveOf, type Facts, type SetRule, type WriteTask } from "./facts.js";
import { isStatefulSet } from "./members/stateful-sets.js";
import { liveReferences } from "./removals/order.js";
import { hasOlderPods, isPartitioned, isUncounted } from "./revisions.js";
import { hasPods, podsReadOnce } from "./workloads.js";

/** In place of both keys when there are too many uses to record: any workload may need any object. */
export const ANYTHING = "*";
const MAX_RECORD_BYTES = 32 * 1024;

const ROLLING = new Set(["Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "CronJob.batch"]);

const NAMED_BY_PODS = /^(ConfigMap|Secret|ServiceAccount|PersistentVolumeClaim)$/;

type Use = Records["stillUsed"][number];

/** The guard of the same name holds the deletes of what this rule records. */
export const olderPods: SetRule = (facts) => {
  const stillUsed = findStillUsed(facts);
  return stillUsed.length === 0
    ? result()
    : result({ records: [remember({ stillUsed })], observed: rollingWorkloads(stillUsed, facts) });
};

/** What workloads have stopped naming, or stop in this plan, while they have pods of an older revision. */
function findStillUsed(facts: Facts): readonly Use[] {
  const { owner, wanted, manager } = facts;
  const isRolling = (key: string): boolean => {
    if (key === ANYTHING)
      return wanted
        .values()
        .map((each) => liveOf(each, facts))
        .some((live) => live !== undefined && hasOlderPods(live, manager));
    const identity = parseKey(key);
    const member = identity && wanted.get(identity);
    if (member === undefined) {
      // It is no longer wanted, but still there. One that is left to garbage collection goes only after the owner.
      const live = identity && facts.view.held(identity);
      if (live === undefined || setOf(live) !== owner.setId) return false;
      return (
        !(isTerminating(owner.object) && namesOwner(live, facts)) &&
        (isTerminating(live) || hasOlderPods(live, manager))
      );
    }
    // A StatefulSet that is replaced leaves its pods, and its successor has yet to count them.
    return (
      (member.kind === "StatefulSet" && isUncounted(member.stored)) ||
      (member.stored !== undefined && hasOlderPods(member.stored, manager))
    );
  };
  const referencesOfLive = liveReferences(facts);
  const fresh = concatMap(facts.written, (write) => droppedBy(write, referencesOfLive, facts));
  const all = [
    ...new Map(
      [...owner.records.stillUsed.filter(([key]) => isRolling(key)), ...fresh].map((use) => [use.join(" "), use]),
    ),
  ];
  const size = all.reduce((sum, [text]) => sum + text.length, 0);
  return size > MAX_RECORD_BYTES ? [[ANYTHING, ANYTHING]] : all.map(([, use]) => use);
}

function rollingWorkloads(stillUsed: readonly Use[], { view }: Facts): readonly Observation[] {
  return [...new Set(stillUsed.map(([key]) => key))].flatMap((key) => {
    const identity = parseKey(key);
    const live = identity && view.held(identity);
    return (identity && live ? observe(identity, [live], view) : NONE).map((each): Observation => ({
      ...each,
      onlyDelays: true,
    }));
  });
}

function droppedBy(task: WriteTask, referencesOfLive: ReturnType<typeof liveReferences>, facts: Facts): readonly Use[] {
  const { owner } = facts;
  const { member } = task;
  const live = member.stored;
  if (live === undefined) return creates(task) && isStatefulSet(member) ? namedByOrphans(member, facts) : NONE;
  if (!hasSteps(task) || !ROLLING.has(formatGroupKind(member))) return NONE;
  // A CronJob may start a Job at any moment before its update lands.
  if (member.kind !== "CronJob" && !hasPods(live) && !isPartitioned(member.manifest)) return NONE;
  const found = (references: Checked<readonly Reference[]>): readonly Reference[] =>
    isLeft(references) ? NONE : references.right;
  const dropped = (before: readonly Reference[], after: readonly Reference[]): Reference[] =>
    before.filter((used) => !used.relation.vital && !after.some((each) => sameIdentity(each, used)));
  const namedBy = (workload: ApiObject): readonly Reference[] =>
    found(referencesOf(workload, member.type, NO_NEIGHBOURS, facts));
  const named = dropped(namedBy(live), namedBy(member.manifest)).filter(({ kind }) => NAMED_BY_PODS.test(kind));
  // An account that stays for older pods keeps its rights. Rights that are taken from the present one go at once.
  const changesAccount = named.some(({ kind }) => kind === "ServiceAccount");
  const rights = changesAccount
    ? dropped(found(referencesOfLive(live)), facts.referencesOf(member)).filter(({ kind }) =>
        kind.endsWith("RoleBinding"),
      )
    : NONE;
  return [...named, ...rights]
    .filter(
      (used) =>
        mayBeMember(used, facts) ||
        // A new owner finds what an earlier one of its name has left only in its second plan.
        (!isOnRecord(member, owner) && !isOnRecord(used, owner)) ||
        owner.records.byProducts.some(({ target }) => sameIdentity(identityOfRef(target), used)),
    )
    .map((used) => [keyOf(member), keyOf(used)]);
}

/** A member that has left the spec shows only in a list of its kind, and that list may have failed. */
function mayBeMember(used: Reference, { wanted, deletes, scopes, owner }: Facts): boolean {
  const isUnlisted = isOnRecord(used, owner) && scopes.some(({ unknown }) => unknown);
  return wanted.has(used) || deletes.has(used) || isUnlisted;
}

/** A new StatefulSet adopts the pods that an earlier one has left, and these are its older pods. */
function namedByOrphans(member: Member, facts: Facts): readonly Use[] {
  const pods = podsReadOnce(member, facts.view);
  const namedBy = (pod: Json | undefined): readonly Reference[] =>
    podReferences(objectAt(pod, "spec") ?? {}, member.namespace, false);
  const stillNamed = pods.length === 0 ? NONE : namedBy(objectAt(member.manifest, "spec", "template"));
  return pods
    .flatMap(namedBy)
    .filter((used) => NAMED_BY_PODS.test(used.kind) && mayBeMember(used, facts))
    .filter((used) => !stillNamed.some((each) => sameIdentity(each, used)))
    .map((used) => [keyOf(member), keyOf(used)]);
}
