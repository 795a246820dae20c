// How a workload makes, finds, adopts and releases the objects that it controls.
import { selects } from "../../../apiserver/label-selector.js";
import { shortHash } from "../../../model/format.js";
import { canonical, compareText, objectAt, type JsonObject } from "../../../model/json/json.js";
import { isTerminating, type ApiObject, type Labels, type OwnerReference } from "../../../model/object.js";
import type { GroupKind } from "../../../model/ref.js";
import { RefusedError } from "../client.js";
import { indexKey, prefixOf, select } from "../storage.js";
import type { SyncContext } from "../sync.js";
import type { Client } from "../types.js";

export function controllerOf(object: ApiObject | undefined): OwnerReference | undefined {
  return object?.metadata.ownerReferences?.find(({ controller }) => controller === true);
}

export function controlledBy({ apiVersion, kind, metadata: { name, uid = "" } }: ApiObject): OwnerReference {
  return { apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true };
}

export const templateOf = (workload: ApiObject): JsonObject => objectAt(workload, "spec", "template") ?? {};
export const labelsOf = (template: JsonObject): Labels => (objectAt(template, "metadata", "labels") ?? {}) as Labels;

export function hashOf(template: JsonObject, collisions = 0): string {
  return shortHash(`${collisions} ${canonical(template)}`).slice(0, 10);
}

export function isSelected(workload: ApiObject, object: ApiObject): boolean {
  return selects(objectAt(workload, "spec", "selector") ?? {}, object.metadata.labels);
}

export function oldestFirst({ metadata: left }: ApiObject, { metadata: right }: ApiObject): number {
  // Uids are handed out in sequence, so they order the objects that were created in the same second.
  return compareText(`${left.creationTimestamp} ${left.uid}`, `${right.creationTimestamp} ${right.uid}`);
}

export function dependentsOf({ server }: SyncContext, owner: ApiObject, kind: GroupKind): ApiObject[] {
  const { namespace, uid } = owner.metadata;
  const owned = select(server.storage, prefixOf(kind, namespace), indexKey.ownedBy(uid));
  return [...owned].filter((each) => controllerOf(each)?.uid === uid);
}

/** The owner's dependents, after it has adopted the orphans that it selects and released what it no longer selects. */
export function claimDependents(
  context: SyncContext,
  owner: ApiObject,
  kind: GroupKind,
  fits: (object: ApiObject) => boolean = () => true,
): ApiObject[] {
  const { client, server } = context;
  const matches = (object: ApiObject): boolean => isSelected(owner, object) && fits(object);
  if (isTerminating(owner)) return dependentsOf(context, owner, kind).filter(matches);
  for (const object of dependentsOf(context, owner, kind)) {
    if (matches(object)) continue;
    const ownerReferences = object.metadata.ownerReferences?.filter(({ uid }) => uid !== owner.metadata.uid);
    client.patch(object, { metadata: { ownerReferences } });
  }
  for (const orphan of select(server.storage, prefixOf(kind, owner.metadata.namespace), indexKey.uncontrolled)) {
    if (isTerminating(orphan) || !matches(orphan)) continue;
    const others = (orphan.metadata.ownerReferences ?? []).filter(({ uid }) => uid !== owner.metadata.uid);
    client.patch(orphan, { metadata: { ownerReferences: [...others, controlledBy(owner)] } });
  }
  return dependentsOf(context, owner, kind);
}

/** A Pod from a template. The server completes its name. */
export function podFrom(owner: ApiObject, template: JsonObject, labels?: Labels): ApiObject {
  const { annotations, finalizers } = objectAt(template, "metadata") ?? {};
  const metadata = {
    generateName: `${owner.metadata.name}-`,
    namespace: owner.metadata.namespace,
    labels: { ...labelsOf(template), ...labels },
    annotations,
    finalizers,
    ownerReferences: [controlledBy(owner)],
  };
  return { apiVersion: "v1", kind: "Pod", metadata, spec: template.spec } as unknown as ApiObject;
}

/** A controller carries on after a refused create, so the refusal is returned and not thrown. */
export function tryCreate(client: Client, object: ApiObject): ApiObject | RefusedError {
  try {
    return client.create(object);
  } catch (error) {
    if (error instanceof RefusedError) return error;
    throw error;
  }
}
