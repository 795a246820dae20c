export { explain, explainErrors, explainOutcome, maskPlan, toMermaid } from "./explain/index.js";
export { objectsOf, snapshot, withEvent } from "./model/snapshot.js";
export { applyPlan } from "./plan/apply-plan.js";
export { ownedFields } from "./plan/owned.js";
export { permissions } from "./plan/permissions/permissions.js";
export { plan } from "./plan/plan.js";
export { readinessOf } from "./plan/readiness/index.js";

export type {
  ByProduct,
  Contribution,
  Dependency,
  Desired,
  PlanOptions,
  Policy,
  Seen,
  Selection,
  Stamp,
} from "./model/desired.js";
export type { InputError, InputErrors } from "./model/input-error.js";
export type { Json } from "./model/json.js";
export type { ApiObject, KubeObject } from "./model/object.js";
export type { Outcome } from "./model/outcome.js";
export type { Problem, ProblemCode, Read } from "./model/problem.js";
export type { Readiness, ReadinessRule } from "./model/readiness.js";
export type { Ref, Scope } from "./model/ref.js";
export type { Send } from "./model/send.js";
export type { Snapshot, SnapshotOptions, WatchEvent } from "./model/snapshot.js";
export type { Change, Plan, Step } from "./model/step.js";
export type { Permissions, PolicyRule } from "./plan/permissions/grants.js";
export type { PermissionsOptions } from "./plan/permissions/permissions.js";
