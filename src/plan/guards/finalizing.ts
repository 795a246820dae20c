import type { Guard } from "../rules/facts.js";

/** Contributions and by-products stay, like the members, until `finalize` is done. */
export const finalizing: Guard = (facts) => {
  const problem = facts.earlier.problems.find(({ problem }) => problem.code === "finalizing")?.problem;
  return ({ purpose }) => (purpose === "contribute" || purpose === "clean-up" ? problem : undefined);
};
