import { createCluster } from "kubeplan/testing";

const settings = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings" }, data: { mode: "fast" } };
const cluster = createCluster({ objects: [settings] });

cluster.patch(settings, { data: { mode: "slow" } }, { manager: "kubectl-edit" }); // drift
const reply = await cluster.send({
  method: "GET",
  path: "/api/v1/namespaces/default/configmaps/settings",
  headers: {},
});
