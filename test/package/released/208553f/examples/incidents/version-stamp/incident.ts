import fc from "fast-check";
import type { Incident } from "../incident.js";
import { API } from "../resources.js";
import { byHand } from "./by-hand.js";
import { definitions, desired, NAMESPACE, VERSION, type PolicyServer } from "./controller.js";

const metadata = { name: "policies", namespace: NAMESPACE };
export const pullSecret = { apiVersion: "v1", kind: "Secret", metadata: { name: "registry", namespace: NAMESPACE } };

export const incident: Incident<PolicyServer["spec"]> = {
  desired,
  byHand,
  story: [
    { policies: ["no-root"], pullSecret: "registry" },
    { policies: ["no-root", "signed"], pullSecret: "registry" },
  ],
  check: {
    objects: [...definitions, pullSecret],
    specs: fc.record(
      { policies: fc.subarray(["no-root", "signed"]), pullSecret: fc.constant("registry") },
      { requiredKeys: ["policies"] },
    ),
    owner: (spec) => ({ apiVersion: API, kind: "PolicyServer", metadata: { name: metadata.name }, spec }),
    events: { "somebody deletes the pull secret": (cluster) => cluster.delete(pullSecret) },
    // No two clusters hand out the same resourceVersions.
    exempt: (_, field) => field?.includes(VERSION) === true,
    invariants: {
      "the Deployment records the ConfigMap's version": (cluster) =>
        cluster.get({ apiVersion: "apps/v1", kind: "Deployment", metadata })?.metadata.annotations?.[VERSION] ===
        cluster.get({ apiVersion: "v1", kind: "ConfigMap", metadata })?.metadata.resourceVersion,
    },
  },
};
