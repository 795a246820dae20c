import { explainOutcome } from "kubeplan";
import { reconcile } from "kubeplan/run";
import { createCluster } from "kubeplan/testing";
import { desired, preview } from "./preview.js";

const { send } = createCluster();
const outcomes = [await reconcile(desired, send), await reconcile(desired, send)];
console.log(JSON.stringify([preview(), outcomes.map((outcome) => explainOutcome(outcome))]));
