export { explain, explainErrors, explainOutcome, explainPreview, maskPlan, toMermaid } from "./explain/index.js";
export { withEvent, withList } from "./snapshot/informers.js";
export { objectsOf, snapshot } from "./snapshot/snapshot.js";
export { applyPlan } from "./analysis/apply-plan.js";
export { call, hold, refuse } from "./model/live.js";
export { override } from "./analysis/override.js";
export { defineKind } from "./analysis/crd/define-kind.js";
export type { KindDefinition, OwnerOf, Render } from "./analysis/crd/define-kind.js";
export { ownedFields } from "./plan/rules/members/owned.js";
export { permissions } from "./analysis/permissions/permissions.js";
export { plan } from "./plan/plan.js";
export { prepare, replan, type Prepared } from "./plan/replan/prepared.js";
export { readinessOf } from "./analysis/readiness.js";
export { ownersFor, withInterests } from "./analysis/watch/owners.js";
export { watchesFor } from "./analysis/watch/watches.js";

export type {
  Contribution,
  Desired,
  DesiredArgument,
  Finalize,
  Policy,
  Rollout,
  Seen,
  Selection,
  Stamp,
} from "./model/desired.js";
export type { ByProduct, Dependency, PlanOptions } from "./model/plan-options.js";
export type { InputError, InputErrors } from "./model/decode/input-error.js";
export type { Json, JsonObject } from "./model/json/json.js";
export type { ApiObject, KubeObject, Labels, Metadata } from "./model/object.js";
export type { Call, CallArgument, CallOptions, Generated, Hold, Live, Refusal } from "./model/live.js";
export type { Outcome, OwnerPreview, Written } from "./model/outcome.js";
export type { Problem, ProblemCode, Read } from "./model/problem.js";
export type { Readiness, ReadinessRule, Unready } from "./model/readiness.js";
export type { Ref, Scope } from "./model/ref.js";
export type { Reply, Request, Send } from "./model/send.js";
export type { Snapshot, SnapshotOptions } from "./snapshot/snapshot.js";
export type { Change, Plan, Restarts, Step } from "./model/step.js";
export type { Typed } from "./model/typed.js";
export type { ExplainOptions, TextOptions } from "./explain/index.js";
export type { WatchOptions } from "./analysis/watch/watches.js";
export type { Watch, WatchEvent } from "./snapshot/watch.js";
export type { Permissions, PolicyRule } from "./analysis/permissions/grants.js";
export type { PermissionsOptions } from "./analysis/permissions/permissions.js";
