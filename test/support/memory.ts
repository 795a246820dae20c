import { createCluster, type Cluster, type ClusterOptions } from "kubeplan/testing";
import type { Backend } from "./world.js";

/** Like the real control plane in our tests, it has no nodes and no cert-manager. */
export function memoryBackend(options: ClusterOptions = {}): Backend & { cluster: Cluster } {
  const cluster = createCluster({
    without: ["workloads", "cert-manager", "claim-binder", "load-balancer"],
    log: false,
    ...options,
  });
  return { isReal: false, cluster, send: cluster.send, sleep: async (ms) => cluster.advance(ms) };
}
