import type { Builtin } from "./builtin.js";
import { certManager } from "./cert-manager.js";
import { claimBinder, claimProtection } from "./claims.js";
import { definitions } from "./definitions.js";
import { garbageCollector } from "./garbage-collector.js";
import { defaultAccount, namespaceDeletion } from "./namespaces.js";
import { roleAggregation } from "./role-aggregation.js";
import { endpoints, loadBalancer } from "./services.js";
import { tokens } from "./tokens.js";
import { workloads } from "./workloads.js";

export const BUILTIN: readonly Builtin[] = [
  garbageCollector,
  namespaceDeletion,
  defaultAccount,
  tokens,
  definitions,
  endpoints,
  roleAggregation,
  claimProtection,
  claimBinder,
  loadBalancer,
  workloads,
  certManager,
];
