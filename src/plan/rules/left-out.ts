import { result } from "../tasks/result.js";
import type { SetRule } from "./facts.js";

/** Says which optional objects are left out. */
export const leftOut: SetRule = ({ wanted }) =>
  result({
    notes: wanted.leftOut.map((target) => ({
      code: "left-out",
      target,
      cause: "it is optional, and the server does not serve its kind",
      remedy: "If you want it, install its CRD.",
    })),
  });
