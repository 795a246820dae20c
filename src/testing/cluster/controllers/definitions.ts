import { DEFINITION_CLEANUP } from "../../../apiserver/delete.js";
import { equal, objectAt } from "../../../model/json/json.js";
import { definedBy, isDefinition, isEstablished } from "../../../model/kinds/custom.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import { identityOf } from "../../../model/ref.js";
import { kindNamed } from "../catalog.js";
import type { Server } from "../server.js";
import { prefixOf, select, indexKey } from "../storage.js";
import type { Client } from "../types.js";
import { dropFinalizer, type Builtin } from "./builtin.js";

export function establish(crd: ApiObject, client: Client): void {
  const acceptedNames = objectAt(crd, "spec", "names");
  if (isEstablished(crd) && equal(acceptedNames, objectAt(crd, "status", "acceptedNames"))) return;
  const met = { status: "True", lastTransitionTime: client.now() };
  const conditions = [
    { type: "NamesAccepted", ...met, reason: "NoConflicts", message: "no conflicts found" },
    { type: "Established", ...met, reason: "InitialNamesAccepted", message: "the initial names have been accepted" },
  ];
  const status = { ...objectAt(crd, "status"), acceptedNames, ...(isEstablished(crd) ? {} : { conditions }) };
  client.update({ ...crd, status }, { manager: "kube-apiserver", subresource: "status" });
}

function deleteInstances(crd: ApiObject, client: Client, server: Server): void {
  for (const instance of select(server.storage, prefixOf(definedBy(crd)))) {
    // An instance of a version that is no longer served cannot be addressed.
    if (kindNamed(server.storage, instance.apiVersion, instance.kind) === undefined) server.commit(instance, "removed");
    else client.delete(instance);
  }
}

function releaseIfEmpty(crd: ApiObject, client: Client, server: Server): void {
  const empty = isTerminating(crd) && select(server.storage, prefixOf(definedBy(crd))).next().done;
  if (empty) dropFinalizer(client, crd, DEFINITION_CLEANUP);
}

/** Establishes a new CRD, and deletes the instances of a terminating one before removing its finalizer. */
export const definitions: Builtin = {
  name: "definitions",
  watches: ({ after, object }) => (after === undefined ? object.apiVersion.includes(".") : isDefinition(after)),
  react: ({ after, object }, client, server) => {
    if (after === undefined) {
      for (const crd of select(server.storage, "", indexKey.defining(identityOf(object))))
        releaseIfEmpty(crd, client, server);
      return;
    }
    const crd = client.get(object);
    if (crd === undefined) return;
    if (isTerminating(crd)) {
      deleteInstances(crd, client, server);
      return releaseIfEmpty(crd, client, server);
    }
    const sameKind = [...select(server.storage, "", indexKey.defining(definedBy(crd)))];
    if (isEstablished(crd) || !sameKind.some(isEstablished)) establish(crd, client);
  },
};
