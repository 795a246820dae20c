// The set rules that run once every object's write or removal is known. Their order does not matter.
export { anchor } from "./anchor.js";
export { cleanUpByProducts } from "./by-products/clean-up.js";
export { recordCalls } from "./calls/records.js";
export { contribute } from "./contributions/contribute.js";
export { doomedClaims } from "./doomed-claims.js";
export { finalize } from "./finalize.js";
export { lastSpec } from "./last-spec.js";
export { leftOut } from "./left-out.js";
export { newValues } from "./new-values.js";
export { olderPods } from "./older-pods.js";
export { ownerSalt } from "./owner-salt.js";
export { inventory } from "./removals/inventory.js";
export { unfinishedReplacements } from "./replacements.js";
export { secretFields } from "./secret-fields.js";
export { claimsOfUnwanted, claimsOutliveSet } from "./stateful-claims.js";
export { suppliedValues } from "./supplied-values.js";
export { unlinksOfReleased } from "./unlinks.js";
export { waits } from "./waits.js";
