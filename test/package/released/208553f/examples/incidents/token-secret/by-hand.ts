import type { ApiObject, Send } from "kubeplan";
import { Client, ownedBy, withStatus } from "../client.js";
import { manifests, type Install } from "./controller.js";

const KINDS = {
  Secret: "v1",
  ServiceAccount: "v1",
  Role: "rbac.authorization.k8s.io/v1",
  RoleBinding: "rbac.authorization.k8s.io/v1",
};

export async function byHand(install: Install & ApiObject, send: Send): Promise<void> {
  const client = new Client(send, "installer");
  const steps = manifests(install).map((object) => ({ object, id: `${object.kind}/${object.metadata.name}` }));
  // The bug: the Secret goes first, the token controller deletes it, and its step stays recorded as created.
  for (const { object, id } of steps)
    if (!install.status?.created?.includes(id)) await client.apply(ownedBy(install, object));
  for (const [kind, apiVersion] of Object.entries(KINDS)) {
    await client.prune({ apiVersion, kind, namespace: install.metadata.namespace }, install, manifests(install));
  }
  await client.apply(withStatus(install, { created: steps.map(({ id }) => id) }), "/status");
}
