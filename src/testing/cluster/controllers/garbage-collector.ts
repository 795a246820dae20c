import { FOREGROUND, ORPHAN } from "../../../apiserver/delete.js";
import { equal } from "../../../model/json/json.js";
import { isTerminating, type ApiObject, type OwnerReference } from "../../../model/object.js";
import { kindNamed } from "../catalog.js";
import type { Server } from "../server.js";
import { select, indexKey } from "../storage.js";
import type { Client } from "../types.js";
import { dropFinalizer, type Builtin } from "./builtin.js";

const awaits = (object: ApiObject | undefined, finalizer: string): boolean =>
  object !== undefined && isTerminating(object) && object.metadata.finalizers?.includes(finalizer) === true;

const dependentsOf = (server: Server, owner: ApiObject): Generator<ApiObject, undefined> =>
  select(server.storage, "", indexKey.ownedBy(owner.metadata.uid));

/** An owner is looked for in its dependent's namespace, so one elsewhere, or with another uid, counts as gone. */
function ownerOf(dependent: ApiObject, reference: OwnerReference, client: Client): ApiObject | undefined {
  const { apiVersion, kind, name, uid } = reference;
  const owner = client.get({ apiVersion, kind, name, namespace: dependent.metadata.namespace });
  return owner?.metadata.uid === uid ? owner : undefined;
}

function setOwners(client: Client, object: ApiObject, ownerReferences: readonly OwnerReference[]): void {
  if (!equal(ownerReferences, object.metadata.ownerReferences)) client.patch(object, { metadata: { ownerReferences } });
}

/** `leaving` is the uid of an owner that is known to be gone or going, even if its CRD has gone too. */
function collect(seen: ApiObject, client: Client, server: Server, leaving?: string): void {
  const object = client.get(seen);
  const references = object?.metadata.ownerReferences ?? [];
  if (object === undefined || isTerminating(object) || references.length === 0) return;
  const resolvable = references.every(({ apiVersion, kind, uid }) => {
    const served = kindNamed(server.storage, apiVersion, kind);
    return served === undefined ? uid === leaving : !served.namespaced || object.metadata.namespace !== undefined;
  });
  if (!resolvable) return;
  const owners = references.map((reference) => ownerOf(object, reference, client));
  const standing = references.filter((_, index) => owners[index] !== undefined && !awaits(owners[index], FOREGROUND));
  if (standing.length > 0) return setOwners(client, object, standing);
  const cascades = owners.some((owner) => owner !== undefined) && !dependentsOf(server, object).next().done;
  const { finalizers = [] } = object.metadata;
  const chosen = finalizers.includes(ORPHAN) ? "Orphan" : finalizers.includes(FOREGROUND) ? "Foreground" : "Background";
  client.delete(object, { propagationPolicy: cascades ? "Foreground" : chosen });
}

function releaseIfUnblocked(owner: ApiObject, client: Client, server: Server): void {
  for (const { metadata } of dependentsOf(server, owner)) {
    const reference = metadata.ownerReferences?.find(({ uid }) => uid === owner.metadata.uid);
    if (reference?.blockOwnerDeletion === true) return;
  }
  dropFinalizer(client, owner, FOREGROUND);
}

export const garbageCollector: Builtin = {
  name: "garbage-collector",
  watches: ({ before, after }) =>
    after === undefined ||
    awaits(after, ORPHAN) ||
    awaits(after, FOREGROUND) ||
    !equal(before?.metadata.ownerReferences, after.metadata.ownerReferences),
  react: ({ before, object }, client, server) => {
    const found = client.get(object);
    const current = found?.metadata.uid === object.metadata.uid ? found : undefined;
    if (awaits(current, ORPHAN)) {
      for (const dependent of dependentsOf(server, object)) {
        const others = (dependent.metadata.ownerReferences ?? []).filter(({ uid }) => uid !== object.metadata.uid);
        setOwners(client, dependent, others);
      }
      dropFinalizer(client, object, ORPHAN);
    } else if (current === undefined || awaits(current, FOREGROUND)) {
      for (const dependent of dependentsOf(server, object)) collect(dependent, client, server, object.metadata.uid);
      if (current !== undefined) releaseIfUnblocked(current, client, server);
    } else collect(current, client, server);

    for (const reference of before?.metadata.ownerReferences ?? []) {
      const owner = ownerOf(object, reference, client);
      if (owner !== undefined && awaits(owner, FOREGROUND)) releaseIfUnblocked(owner, client, server);
    }
  },
};
