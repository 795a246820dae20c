// The member rules that run once every object's write or removal is known. Their order does not matter.
export { absentReferences } from "./absent-references.js";
export { jobReruns } from "./job-reruns.js";
export { assumedStamps } from "./members/stamps.js";
export { stampSources } from "./members/stamp-sources.js";
export { needsOfKept } from "./removals/needs-of-kept.js";
export { teardownOrder } from "./removals/order.js";
export { foreignStrategies } from "./foreign-strategies.js";
export { earlyRetention } from "./retention.js";
export { statefulClaims } from "./stateful-claims.js";
export { stuckPods } from "./stuck-pods.js";
export { surplusClaims } from "./surplus-claims.js";
export { survivors } from "./survivors.js";
export { unlinks } from "./unlinks.js";
export { unmatchedIgnores } from "./unmatched-ignores.js";
