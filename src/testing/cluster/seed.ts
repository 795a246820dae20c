import { withMetadata } from "../../model/json/copy.js";
import { withDefaults } from "../../apiserver/index.js";
import { stringAt } from "../../model/json/json.js";
import { isDefinition } from "../../model/kinds/custom.js";
import type { ApiObject, KubeObject } from "../../model/object.js";
import { kindNamed } from "./catalog.js";
import { clientOf, wireForm } from "./client.js";
import { establish } from "./controllers/definitions.js";
import { supplyVolumes } from "./node/volumes.js";
import { serverFor, settle, step } from "./reactions.js";
import { EMPTY, type Server, type State } from "./server.js";

const namespaceCalled = (name: string): ApiObject => ({ apiVersion: "v1", kind: "Namespace", metadata: { name } });

let fresh: State | undefined;

/** A new cluster's state. It is immutable, so all clusters share it. */
export function freshState(): State {
  if (fresh === undefined) {
    const server = serverFor(EMPTY, {});
    load(server, ["default", "kube-system"].map(namespaceCalled));
    fresh = server.state;
  }
  return fresh;
}

/** Loads objects in any order: definitions come first, missing namespaces are made, and controllers act last. */
export function load(server: Server, given: readonly KubeObject[]): void {
  const objects = given.map((object) => wireForm(object) as ApiObject);
  const client = clientOf(server, "test");
  const add = (object: ApiObject): void => {
    const kind = kindNamed(server.storage, object.apiVersion, object.kind);
    const namespace = kind?.namespaced ? (stringAt(object, "metadata", "namespace") ?? "default") : undefined;
    if (namespace !== undefined && !client.get(namespaceCalled(namespace))) client.create(namespaceCalled(namespace));
    if (kind === undefined || stringAt(object, "metadata", "uid") === undefined) return void client.apply(object);
    const { resourceVersion = server.nextVersion(), creationTimestamp = server.now() } = object.metadata;
    server.commit(
      withMetadata(withDefaults(object, kind), { namespace, resourceVersion, creationTimestamp }),
      "stored",
    );
  };
  const definitions = objects.filter((object) => object.apiVersion !== undefined && isDefinition(object));
  for (const definition of definitions) {
    add(definition);
    establish(client.get(definition) as ApiObject, client);
  }
  const rank = ({ kind }: ApiObject): number => (kind === "Namespace" ? 0 : kind === "Pod" ? 2 : 1);
  const rest = objects
    .filter((object) => !definitions.includes(object))
    .toSorted((left, right) => rank(left) - rank(right));
  for (const object of rest) {
    // Admission wants a Pod's ServiceAccount, which for `default` is a controller's to make.
    if (object.kind === "Pod") while (step(server, "default-account"));
    add(object);
  }
  if (server.hasNode) supplyVolumes(client, server.storage);
  settle(server);
}
