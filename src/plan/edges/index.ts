// The rules that add only edges. Each export is a `SetRule`, and their order does not matter.
export { afterReferences } from "./after-references.js";
export { deletesInReverse } from "./deletes-in-reverse.js";
export { successorsFirst } from "./successors-first.js";
export { undosFirst } from "./undos-first.js";
