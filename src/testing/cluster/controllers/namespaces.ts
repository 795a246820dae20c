import { withMetadata } from "../../../model/json/copy.js";
import { listAt } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import type { Ref } from "../../../model/ref.js";
import { POD } from "../pod-state.js";
import { prefixOf, select, selectNamespace } from "../storage.js";
import { alive, is, type Builtin } from "./builtin.js";

function namespaceOf(object: ApiObject): Ref {
  return { apiVersion: "v1", kind: "Namespace", name: object.metadata.namespace ?? object.metadata.name };
}

/** Empties a terminating namespace, and removes it once nothing is left. Nothing else goes while a Pod remains. */
export const namespaceDeletion: Builtin = {
  name: "namespace",
  watches: ({ after, object }) =>
    after === undefined ? object.metadata.namespace !== undefined : is(after, "Namespace") && isTerminating(after),
  react: ({ after, object }, client, server) => {
    const namespace = client.get(namespaceOf(object));
    if (namespace === undefined || !isTerminating(namespace)) return;
    const { name, finalizers = [] } = namespace.metadata;
    const deleteAll = (contents: Iterable<ApiObject>): void => {
      for (const content of contents)
        if (!isTerminating(content)) client.delete(content, { propagationPolicy: "Background" });
    };
    const pods = (): Generator<ApiObject, undefined> => select(server.storage, prefixOf(POD, name));
    if (after !== undefined) deleteAll(pods());
    if (!pods().next().done) return;
    if (after !== undefined || is(object, "Pod")) deleteAll(selectNamespace(server.storage, name));
    const held = listAt(namespace, "spec", "finalizers");
    if (!held.includes("kubernetes") || !selectNamespace(server.storage, name).next().done) return;
    const rest = held.filter((finalizer) => finalizer !== "kubernetes");
    const finalized = { ...namespace, spec: rest.length > 0 ? { finalizers: rest } : {} };
    const outcome = rest.length + finalizers.length > 0 ? "stored" : "removed";
    server.commit(withMetadata(finalized, { resourceVersion: server.nextVersion() }), outcome);
  },
};

export const defaultAccount: Builtin = {
  name: "default-account",
  watches: ({ before, after, object }) =>
    is(object, "Namespace")
      ? before === undefined
      : after === undefined && is(object, "ServiceAccount") && object.metadata.name === "default",
  react: ({ object }, client) => {
    const namespace = alive(client, namespaceOf(object))?.metadata.name;
    const account = { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "default", namespace } };
    if (namespace !== undefined && client.get(account) === undefined) client.create(account);
  },
};
