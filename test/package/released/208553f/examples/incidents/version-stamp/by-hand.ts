import type { ApiObject, Send } from "kubeplan";
import { Client, ownedBy } from "../client.js";
import { configMap, deployment, NAMESPACE, VERSION, type PolicyServer } from "./controller.js";

export async function byHand(server: PolicyServer & ApiObject, send: Send): Promise<void> {
  const client = new Client(send, "policy-servers");
  const stored = await client.apply(ownedBy(server, configMap(server)));
  // The bug: this gives up halfway, with the ConfigMap written and the Deployment not.
  const { pullSecret: name } = server.spec;
  if (name && !(await client.get({ apiVersion: "v1", kind: "Secret", namespace: NAMESPACE, name })))
    throw new Error(`no Secret ${name}`);

  const stamp = { [VERSION]: stored.metadata.resourceVersion };
  const workload = deployment(server);
  Object.assign(workload.metadata, { annotations: stamp });
  Object.assign(workload.spec.template.metadata.labels, stamp);
  await client.apply(ownedBy(server, workload));
}
