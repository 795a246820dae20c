export { explain, explainErrors, explainOutcome, maskPlan, toMermaid } from "./explain/index.js";
export { withEvent, withList } from "./model/informers.js";
export { objectsOf, snapshot } from "./model/snapshot.js";
export { applyPlan } from "./plan/apply-plan.js";
export { ownedFields } from "./plan/owned.js";
export { permissions } from "./plan/permissions/permissions.js";
export { plan } from "./plan/plan.js";
export { readinessOf } from "./plan/readiness/index.js";
export { ownersFor, withInterests } from "./plan/watch/owners.js";
export { watchesFor } from "./plan/watch/watches.js";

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
export type { Snapshot, SnapshotOptions } from "./model/snapshot.js";
export type { Change, Plan, Step } from "./model/step.js";
export type { Watch, WatchEvent } from "./model/watch.js";
export type { Permissions, PolicyRule } from "./plan/permissions/grants.js";
export type { PermissionsOptions } from "./plan/permissions/permissions.js";
