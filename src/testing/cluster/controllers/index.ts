// Each export is a `Builtin`.
export { certManager } from "./cert-manager.js";
export { claimBinder, claimProtection } from "./claims.js";
export { definitions } from "./definitions.js";
export { garbageCollector } from "./garbage-collector.js";
export { defaultAccount, namespaceDeletion } from "./namespaces.js";
export { roleAggregation } from "./role-aggregation.js";
export { endpoints, loadBalancer } from "./services.js";
export { tokens } from "./tokens.js";
export { workloads } from "./workloads.js";
