export { explainErrors } from "./errors.js";
export type { TextOptions } from "./lines.js";
export { maskPlan } from "./mask.js";
export { toMermaid } from "./mermaid.js";
export { explainOutcome } from "./outcome.js";
export { explainPreview } from "./preview.js";
export { explain, type ExplainOptions } from "./plan.js";
