import type { PlanOptions } from "kubeplan";
import { NEEDS } from "../../src/testing/arbitraries/fixtures.js";

/** The rule of the caller's own that blueprints rely on. */
export const PLAN_OPTIONS: PlanOptions = {
  dependencies: [
    ({ metadata }) => {
      const name = metadata.annotations?.[NEEDS];
      return name === undefined ? [] : [{ apiVersion: "v1", kind: "ConfigMap", name }];
    },
  ],
};
