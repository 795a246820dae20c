// What no write of a reconciler may bring about, at any moment.
import { immutableChanges } from "../../apiserver/index.js";
import { ACCOUNT_NAME, ACCOUNT_UID } from "../../model/format.js";
import { objectAt } from "../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import { describe, identityOf, refOf, sameIdentity } from "../../model/ref.js";
import { podReferences } from "../../plan/references/pods.js";
import { kindNamed } from "../cluster/catalog.js";
import type { StoredChange } from "../cluster/types.js";
import { OTHERS_ANNOTATION } from "../faults/drift.js";
import { hasForeignFinalizer } from "../faults/finalizer.js";
import { comesAndGoes, holdsOrphanedCalls, isAnchor } from "./by-design.js";
import type { Objects } from "./end-state.js";
import { keyOfObject, type World } from "./world.js";

/** What the fresh installs of an owner's specs say about the objects that it may delete. */
export interface SpecObjects {
  /** The objects of each spec since the reconciler last came to rest, oldest first. */
  readonly wanted: readonly Objects[];
  /** The keys of the objects that any of its specs so far has the reconciler write or delete. */
  readonly touched: ReadonlySet<string>;
}

function removals(changes: readonly StoredChange[]): ApiObject[] {
  return changes.flatMap(({ before, after }) =>
    before !== undefined && !isTerminating(before) && (after === undefined || isTerminating(after)) ? [before] : [],
  );
}

/** `direct` is what one request stored, and `following` what the cluster's controllers then did. */
export function harmDone<Spec>(
  world: World<Spec>,
  owner: string,
  { wanted, touched }: SpecObjects,
  direct: readonly StoredChange[],
  following: readonly StoredChange[],
): string | undefined {
  for (const { before, after } of direct) {
    if (before?.metadata.annotations?.[OTHERS_ANNOTATION] && after && !after.metadata.annotations?.[OTHERS_ANNOTATION])
      return `A write took somebody else's annotation off ${describe(refOf(before))}.`;
  }
  // A whole controller's request may be for a spec that has since been changed back.
  const seen = world.hasWholeController ? wanted : wanted.slice(-1);
  const mayBeDeleted = (object: ApiObject): boolean =>
    world.check.exempt?.(object) === true ||
    holdsOrphanedCalls(object) ||
    isAnchor(object) ||
    (object.kind !== "PersistentVolumeClaim" && comesAndGoes(object, world)) ||
    seen.some((objects) => needsReplacing(world, object, objects.get(keyOfObject(object))));
  const deleted = removals(direct);
  if (deleted.some(mayBeDeleted)) return undefined;

  const watched = deleted.length > 0 && world.check.faults?.includes("foreign-finalizer") ? world.cluster.list() : [];
  const leaving = watched.filter((each) => hasForeignFinalizer(each) && isTerminating(each));
  for (const object of deleted) {
    const key = keyOfObject(object);
    const origin = world.origins.get(key);
    const user = leaving.find((each) => podsNeed(each, object));
    if (user !== undefined)
      return `${describe(refOf(object))} was deleted while ${describe(refOf(user))}, which needs it, was still there.`;
    const isOurs = origin?.by === "reconciler" ? origin.owner === owner : origin?.by === "controller";
    if (!isOurs && !touched.has(key)) return `${describe(refOf(object))} was deleted, and no spec has a claim on it.`;
  }
  const lost = [...deleted, ...removals(following)].find(
    (object) =>
      wanted.length > 0 && wanted.every((objects) => objects.has(keyOfObject(object))) && !mayBeDeleted(object),
  );
  return lost && `${describe(refOf(lost))} was deleted, although it is wanted before and after.`;
}

function podsNeed(workload: ApiObject, used: ApiObject): boolean {
  const pod = objectAt(workload, "spec", "template", "spec") ?? {};
  return podReferences(pod, workload.metadata.namespace ?? "", false).some((each) =>
    sameIdentity(each, identityOf(used)),
  );
}

/** Whether no update could turn it into what is wanted. */
function needsReplacing<Spec>(
  { cluster, hasWholeController }: World<Spec>,
  live: ApiObject,
  wanted: ApiObject | undefined,
): boolean {
  if (wanted === undefined) return false;
  const { namespace, annotations = {} } = live.metadata;
  const name = annotations[ACCOUNT_NAME];
  if (name !== undefined && name !== wanted.metadata.annotations?.[ACCOUNT_NAME]) return true;
  if (name !== undefined) {
    // A token is void once its ServiceAccount is another one. One that was deleted and not replaced is a loss.
    const account = cluster.get({ apiVersion: "v1", kind: "ServiceAccount", namespace, name });
    if (account?.metadata.uid !== annotations[ACCOUNT_UID]) return true;
  }
  const kind = kindNamed(cluster.checkpoint().storage, live.apiVersion, live.kind);
  // An owner that was created again has another uid than in a fresh install, and may have put that in a selector.
  const [from, to] = hasWholeController ? [withoutUids(live), withoutUids(wanted)] : [live, wanted];
  const fixed = kind === undefined ? [] : immutableChanges(from, to, kind);
  return fixed.some(({ path }) => !String(path[1]).startsWith("clusterIP"));
}

function withoutUids(object: ApiObject): ApiObject {
  return JSON.parse(JSON.stringify(object).replaceAll(/[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/g, "uid")) as ApiObject;
}
