import { setTimeout as sleep } from "node:timers/promises";
import { stringAt } from "../../../src/model/json/json.js";
import type { Send } from "../../../src/model/send.js";
import { createCluster, type Cluster } from "../../../src/testing/index.js";
import { DEFINITIONS } from "./custom.js";
import { TAKEN } from "./subjects.js";
import { request } from "./writes.js";

/** Readies a control plane that has no controller manager, and returns its in-memory twin. */
export async function twinOf(send: Send): Promise<Cluster> {
  const untilFound = async (path: string): Promise<void> => {
    while ((await send(request("GET", path))).status !== 200) await sleep(50);
  };
  await untilFound("/api/v1/namespaces/default");
  await send(request("POST", "/api/v1/namespaces/default/serviceaccounts", { metadata: { name: "default" } }));
  for (const definition of DEFINITIONS) {
    await send(request("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition));
    await untilFound(`/apis/example.test/v1/${stringAt(definition, "spec", "names", "plural")}`);
  }
  const spec = { type: "NodePort", clusterIP: TAKEN.clusterIP, ports: [{ port: 80, nodePort: TAKEN.nodePort }] };
  const holder = { apiVersion: "v1", kind: "Service", metadata: { name: "holder" }, spec };
  await send(request("POST", "/api/v1/namespaces/default/services", holder));
  return createCluster({ objects: [...DEFINITIONS, holder], without: "all", log: false });
}
