// The library that is measured: the one compiled with the bench, or the build that `--against` gives this process.
import { loadLibrary } from "./builds.js";
import * as engine from "../../src/index.js";
import * as run from "../../src/run/index.js";
import * as testing from "../../src/testing/index.js";

const build = process.env.KUBEPLAN_BENCH_BUILD;

export const {
  applyPlan,
  createCluster,
  explainErrors,
  explainOutcome,
  objectsOf,
  explain,
  plan,
  prepare,
  replan,
  withInterests,
  withList,
  reconcile,
  snapshot,
  withEvent,
} = build === undefined ? { ...engine, ...run, ...testing } : await loadLibrary(build);
