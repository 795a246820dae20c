export { RefusedError } from "./cluster/client.js";
export { createCluster } from "./cluster/cluster.js";
export type { BuiltinController, Change, Checkpoint, Client, Cluster, ClusterOptions } from "./cluster/types.js";
export type { Controller, Exchange, Mutator, WriteOptions } from "./cluster/types.js";
