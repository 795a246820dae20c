export { RefusedError } from "./cluster/client.js";
export { createCluster } from "./cluster/cluster.js";
export type { BuiltinController, Change, Checkpoint, Client, Cluster, ClusterOptions } from "./cluster/types.js";
export type { Controller, Exchange, Mutator, WriteOptions } from "./cluster/types.js";
export { FAULTS, type FaultName } from "./faults/fault.js";
export { checkLaws } from "./laws/check-laws.js";
export { LAWS, type Environment, type Invariant, type Law, type LawOptions } from "./laws/types.js";
export type { Reconciler, Tally } from "./laws/types.js";
export { LawError } from "./laws/violation.js";
