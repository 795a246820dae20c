/** What an API server does with a write to one object. The planner and the in-memory cluster share it. */
export { immutableChanges } from "./immutable.js";
export type { ImmutableChange } from "./rule.js";
export { withInferredSchema } from "./infer-schema.js";
export { merge } from "./merge.js";
export { previewValues } from "./preview-values.js";
export { mergePatch } from "./patch.js";
export type { Cause, Refusal, Write, WriteContext, WriteResult } from "./request.js";
export { withDefaults } from "./stored-form.js";
export { validate } from "./validate.js";
export { previewApply, write } from "./write.js";
