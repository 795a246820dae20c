import fc from "fast-check";
import type { Incident } from "../incident.js";
import { API } from "../resources.js";
import { byHand } from "./by-hand.js";
import { definitions, desired, type NodeSet } from "./controller.js";

const nodes = (...hosts: string[]): NodeSet["spec"]["nodes"] =>
  Object.fromEntries(hosts.map((hostName) => [hostName, { hostName }]));

export const incident: Incident<NodeSet["spec"]> = {
  desired,
  byHand,
  story: [
    { services: ["api"], nodes: nodes("edge1", "edge2") },
    { services: ["api"], nodes: nodes("edge1") },
  ],
  check: {
    objects: definitions,
    specs: fc.record({
      services: fc.subarray(["api", "logs"], { minLength: 1 }),
      nodes: fc.subarray(["edge1", "edge2", "edge3"], { minLength: 1 }).map((hosts) => nodes(...hosts)),
    }),
    owner: (spec) => ({ apiVersion: API, kind: "NodeSet", metadata: { name: "edge", namespace: "default" }, spec }),
    invariants: {
      "no key outlives its node": (cluster, spec) =>
        cluster
          .list({ apiVersion: "v1", kind: "Secret", matchLabels: { "controller.cert-manager.io/fao": "true" } })
          .every(({ metadata: { name } }) => Object.keys(spec.nodes).some((host) => name.endsWith(host))),
    },
  },
};
