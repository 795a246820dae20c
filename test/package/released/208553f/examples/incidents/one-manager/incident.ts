import fc from "fast-check";
import type { Incident } from "../incident.js";
import { API } from "../resources.js";
import { byHand } from "./by-hand.js";
import { definitions, desired, FORMER, type Package } from "./controller.js";

const identity = { apiVersion: API, kind: "Package", metadata: { name: "blueprint", namespace: "default" } };

/** What the repository's controller, and this one's earlier version, have applied. */
export const earlierWrites = [
  { manager: "repositories", status: { repository: "catalogue" } },
  { manager: "repositories-seed", spec: { lifecycle: "Draft", readinessGates: ["seeded"] } },
  { manager: "repositories-seed", status: { gateCount: 1 } },
  { manager: "packages-gates", spec: { readinessGates: ["seeded"] } },
  { manager: "packages-render", status: { renderedCommit: "a1", conditions: [{ type: "Rendered", status: "True" }] } },
].map(({ manager, ...fields }) => ({
  manager,
  subresource: "status" in fields ? ("status" as const) : undefined,
  object: { ...identity, ...fields },
}));

export const incident: Incident<Package["spec"]> = {
  desired,
  byHand,
  story: [
    { commit: "a1", declaredGates: ["seeded"] },
    { commit: "b2", declaredGates: ["approved", "tested"] },
  ],
  check: {
    objects: definitions,
    specs: fc.record({ commit: fc.constantFrom("a1", "b2"), declaredGates: fc.subarray(["approved", "seeded"]) }),
    owner: (spec) => ({ ...identity, spec }),
    setup: (cluster) => earlierWrites.forEach(({ object, ...options }) => cluster.apply(object, options)),
    retired: FORMER,
    invariants: {
      "the seeded lifecycle survives": (cluster) =>
        (cluster.get(identity)?.spec as { lifecycle?: string } | undefined)?.lifecycle === "Draft",
    },
  },
};
