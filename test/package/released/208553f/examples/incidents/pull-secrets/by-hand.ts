import type { ApiObject, Send } from "kubeplan";
import { Client, ownedBy, withStatus } from "../client.js";
import { bundle, deliveriesOf, type Workload } from "./controller.js";

export async function byHand(workload: Workload & ApiObject, send: Send): Promise<void> {
  const client = new Client(send, "workloads");
  // The bug: each pass adds to the deliveries in the status, and none takes any away.
  const merged = new Map<string, string[]>();
  for (const { namespace, names } of [...(workload.status?.deliveries ?? []), ...deliveriesOf(workload)]) {
    merged.set(namespace, [...new Set([...(merged.get(namespace) ?? []), ...names])].toSorted());
  }
  const deliveries = [...merged].map(([namespace, names]) => ({ namespace, names }));
  for (const delivery of deliveries) {
    await client.apply(ownedBy(workload, bundle(workload, delivery)));
    const account = { apiVersion: "v1", kind: "ServiceAccount", namespace: delivery.namespace, name: "default" };
    await client.patch(account, { imagePullSecrets: delivery.names.map((name) => ({ name })) });
  }
  if (deliveries.length > 0) await client.apply(withStatus(workload, { deliveries }), "/status");
}
