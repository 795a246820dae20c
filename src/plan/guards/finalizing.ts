import { finalizingProblem } from "../rules/finalize.js";
import type { Guard } from "../rules/facts.js";

/** Contributions and by-products stay, like the members, until `finalize` is done. */
export const finalizing: Guard = (facts) => {
  const problem = finalizingProblem(facts);
  return ({ purpose }) => (purpose === "contribute" || purpose === "clean-up" ? problem : undefined);
};
