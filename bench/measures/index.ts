import type { Measure } from "../harness/measure.js";
import { planning } from "./planning.js";

/** By the name that `--only` takes, in the order of the table. */
export const MEASURES: ReadonlyMap<string, Measure> = new Map([
  ["unchanged", planning("unchanged", "unchanged", 0.4)],
  ["changed", planning("changed", "1% changed", 0.45)],
  ["create", planning("create", "all to create", 1)],
  ["prune", planning("prune", "all to prune", 1)],
]);
