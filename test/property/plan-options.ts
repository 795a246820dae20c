import type { PlanOptions } from "kubeplan";
import { NEEDS } from "../../src/testing/arbitraries/fixtures.js";

/** As most rules do, it takes the required fields of a Deployment for granted. */
const selectorOf = (object: any): unknown => object.kind === "Deployment" && object.spec.selector;

/** The rules of the caller's own. Blueprints rely on the first. */
export const PLAN_OPTIONS: PlanOptions = {
  dependencies: [
    ({ metadata }) => {
      const name = metadata.annotations?.[NEEDS];
      return name === undefined ? [] : [{ apiVersion: "v1", kind: "ConfigMap", name }];
    },
    (object) => (selectorOf(object), []),
  ],
  byProducts: [(object) => (selectorOf(object), [])],
};
