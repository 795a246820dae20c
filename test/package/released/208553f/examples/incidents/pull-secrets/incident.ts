import fc from "fast-check";
import type { Incident } from "../incident.js";
import { API } from "../resources.js";
import { byHand } from "./by-hand.js";
import { definitions, desired, type Workload } from "./controller.js";

const NAMESPACES = ["east", "west"];
const component = fc.record({
  namespace: fc.constantFrom(...NAMESPACES),
  pullSecret: fc.constantFrom("hub", "mirror"),
});
const workload = (name: string) => (spec: Workload["spec"]) => ({
  apiVersion: API,
  kind: "Workload",
  metadata: { name, namespace: "default" },
  spec,
});

export const incident: Incident<Workload["spec"]> = {
  desired,
  byHand,
  story: [
    { components: [{ namespace: "east", pullSecret: "hub" }] },
    { components: [{ namespace: "west", pullSecret: "hub" }] },
  ],
  check: {
    objects: [
      ...definitions,
      ...NAMESPACES.map((name) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name } })),
      {
        apiVersion: "v1",
        kind: "ServiceAccount",
        metadata: { name: "chart", namespace: "east", labels: { "app.kubernetes.io/managed-by": "Helm" } },
      },
    ],
    specs: fc.record({ components: fc.array(component, { maxLength: 3 }) }),
    owner: workload("chat"),
    secondOwner: workload("search"),
    invariants: {
      "the status names only what a component uses": (cluster, spec) => {
        const { deliveries = [] } = (cluster.get(workload("chat")(spec)) as Workload | undefined)?.status ?? {};
        const used = new Set(spec.components.map(({ namespace, pullSecret }) => `${namespace}/${pullSecret}`));
        return deliveries.every(({ namespace, names }) => names.every((name) => used.has(`${namespace}/${name}`)));
      },
    },
  },
};
