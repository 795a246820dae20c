// Each export is a `Guard`, and their order does not matter.
export { absentReference } from "./absent-reference.js";
export { emptySet } from "./empty-set.js";
export { finalizing } from "./finalizing.js";
export { frozenReferences } from "./frozen-references.js";
export { headlessService } from "./headless-service.js";
export { inUse } from "./in-use.js";
export { justCreated } from "./just-created.js";
export { misspeltKind } from "./misspelt-kind.js";
export { olderPods } from "./older-pods.js";
export { partialDerive } from "./partial-derive.js";
export { paused } from "./paused.js";
export { refusedWorkload } from "./refused-workload.js";
export { terminatingNamespace } from "./terminating-namespace.js";
