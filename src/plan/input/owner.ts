import { isLeft, isRight } from "fp-ts/lib/Either.js";
import { cachedByObject } from "../../model/cache.js";
import { labelOf, type InputError } from "../../model/decode/input-error.js";
import type { Desired } from "../../model/desired.js";
import { MANAGER, setIdOf, TOOLING } from "../../model/format.js";
import { equal, type JsonObject } from "../../model/json/json.js";
import { observedKind } from "../../model/kinds/custom.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import type { Records } from "../../model/record-table.js";
import { NO_RECORDS, readRecords, withoutRecords } from "../../model/records.js";
import { formatGroupKind, groupOf, identityOf, type Identity } from "../../model/ref.js";
import { compareVersions } from "../../snapshot/snapshot.js";
import type { View } from "../../snapshot/view.js";
import { unreadableProblem } from "../tasks/problems.js";
import { addressOf, type Address } from "../tasks/steps.js";

export interface Owner extends Address {
  readonly identity: Identity;
  readonly setId: string;
  /** None until it exists. */
  readonly uid: string | undefined;
  /** The latest state that is known: the snapshot's or the caller's. */
  readonly object: ApiObject;
  /** The state that the caller rendered from. */
  readonly rendered: ApiObject;
  /** False when the plan has to create it. */
  readonly exists: boolean;
  readonly records: Records;
  /** The annotation that cannot be read, if `records` is empty for that reason. */
  readonly unreadable: string | undefined;
}

export function resolveOwner(given: ApiObject, view: View): Owner {
  const found = view.kind(identityOf(given), given.apiVersion);
  const kind = found.state === "present" ? found.kind : observedKind(given);
  const identity = kind.namespaced ? identityOf(given) : { ...identityOf(given), namespace: "" };
  // Without a plural there is no path to read it from, until discovery has answered.
  const seen = found.state === "present" ? view.find(identity, given.apiVersion) : undefined;
  const live = seen?.state === "present" ? seen.object : undefined;
  const object = live === undefined || (given.metadata.uid && compareVersions(given, live) > 0) ? given : live;
  const records = readRecords(object);
  const { key, target } = addressOf(identity, kind);
  return {
    key,
    target,
    kind,
    identity,
    setId: setIdOf(identity),
    uid: object.metadata.uid,
    object,
    rendered: given.metadata.uid ? given : object,
    exists: object === live || Boolean(object.metadata.uid),
    records: isRight(records) ? records.right : NO_RECORDS,
    unreadable: isLeft(records) ? records.left : undefined,
  };
}

export function isOwnerItself({ apiVersion, kind, metadata }: ApiObject, { target }: Owner): boolean {
  const isThere = (metadata.namespace || target.namespace) === target.namespace || target.namespace === undefined;
  const isOfKind = kind === target.kind && groupOf(apiVersion) === groupOf(target.apiVersion);
  return isOfKind && metadata.name === target.name && isThere;
}

/** Whether the inventory lists the object's kind and namespace. */
export function isOnRecord({ group, kind, namespace }: Identity, owner: Owner): boolean {
  const isPlace = isImplied(namespace, owner) || setOfList(owner.records.namespaces).has(namespace);
  return isPlace && owner.records.kinds.includes(formatGroupKind({ group, kind }));
}

/** An inventory does not list the owner's own namespace, nor any for a cluster-scoped member. */
export function isImplied(namespace: string, { identity }: Owner): boolean {
  return namespace === "" || namespace === identity.namespace;
}

/** The part of the inventory that covers these objects. Recording it again keeps it, and adds nothing. */
export function inventoryCovering(places: readonly Omit<Identity, "name">[], owner: Owner): Partial<Records> {
  const { kinds, namespaces } = owner.records;
  return {
    kinds: [...new Set(places.map(formatGroupKind))].filter((each) => kinds.includes(each)),
    namespaces: [...new Set(places.map(({ namespace }) => namespace))].filter(
      (each) => !isImplied(each, owner) && setOfList(namespaces).has(each),
    ),
  };
}

const setOfList = cachedByObject((list: readonly string[]) => new Set(list));

/** Whether what the caller rendered from has changed. What kubeplan itself keeps on the owner does not count. */
export function hasChanged(before: ApiObject, after: ApiObject): boolean {
  if (before === after) return false;
  if (before.metadata.uid !== after.metadata.uid || isTerminating(before) !== isTerminating(after)) return true;
  if (before.metadata.generation === undefined) return !equal(renderedPart(before), renderedPart(after));
  return before.metadata.generation !== after.metadata.generation;
}

export function renderedPart(owner: ApiObject): JsonObject {
  const { name, labels, annotations, finalizers } = withoutRecords(owner).metadata;
  return { ...owner, metadata: { name, labels, annotations, finalizers }, status: undefined };
}

export function ownerErrors({ kind, identity, rendered }: Owner): InputError[] {
  if (!kind.namespaced || identity.namespace !== "") return [];
  const error = { field: "metadata.namespace", cause: "it is missing", remedy: "Set it." };
  return [{ code: "invalid", at: ["owner"], object: labelOf(rendered), ...error }];
}

export function ownerChanged({ target }: Pick<Owner, "target">): Problem {
  const cause = "it changed after the desired state was rendered from it";
  const remedy = "Read it, and render again.";
  return { code: "owner-changed", target, cause, remedy };
}

/** Why this manager may not act for the owner at all. */
export function ownerProblem({ object, target, unreadable }: Owner, { manager, retire }: Desired): Problem | undefined {
  if (unreadable !== undefined) return unreadableProblem(target, unreadable);
  const annotations = object.metadata.annotations ?? {};
  const holder = annotations[MANAGER] ?? annotations[TOOLING]?.split("/")[0];
  if (holder === undefined || holder === manager || retire?.includes(holder)) return undefined;
  const cause = `its set is managed by ${holder}`;
  const remedy = `Use another owner, or add ${holder} to \`retire\` if ${manager} replaces it.`;
  return { code: "other-manager", target, cause, remedy };
}
