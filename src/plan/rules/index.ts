// The rules that need only the facts. Each export is a `Rule`, and their order does not matter.
export { absentReferences } from "./absent-references.js";
export { jobReruns } from "./job-reruns.js";
export { newValues } from "./new-values.js";

export { unlinks } from "./unlinks.js";
export { waits } from "./waits.js";
