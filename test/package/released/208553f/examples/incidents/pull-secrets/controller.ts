// Delivers pull secrets to the namespaces of a workload's components, and reports where they went.
import type { Desired } from "kubeplan";
import { crd, keyed, list, set, struct, text, type Resource } from "../resources.js";

export type Delivery = { readonly namespace: string; readonly names: readonly string[] };
export type Workload = Resource<
  { readonly components: readonly { readonly namespace: string; readonly pullSecret: string }[] },
  { readonly deliveries?: readonly Delivery[] }
>;

export const definitions = [
  crd(
    "Workload",
    { components: list(struct({ namespace: text, pullSecret: text })) },
    { deliveries: keyed("namespace", { names: set(text) }) },
  ),
];

export function deliveriesOf({ spec: { components } }: Workload): Delivery[] {
  const distinct = (values: string[]): string[] => [...new Set(values)].toSorted();
  return distinct(components.map(({ namespace }) => namespace)).map((namespace) => ({
    namespace,
    names: distinct(components.filter((each) => each.namespace === namespace).map(({ pullSecret }) => pullSecret)),
  }));
}

/** Tells an agent to copy the secrets into one namespace. */
export function bundle({ metadata }: Workload, { namespace, names }: Delivery) {
  return {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: `${metadata.name}-${namespace}` },
    data: { secrets: names.join() },
  };
}

/** Everything follows from the spec. Nothing is merged with what the status said before. */
export function desired(workload: Workload): Desired {
  const deliveries = deliveriesOf(workload);
  return {
    manager: "workloads",
    owner: workload,
    objects: deliveries.map((delivery) => bundle(workload, delivery)),
    contributions: deliveries.flatMap(({ namespace, names }) =>
      [{ name: "default" }, { matchLabels: { "app.kubernetes.io/managed-by": "Helm" } }].map((which) => ({
        target: { apiVersion: "v1", kind: "ServiceAccount", namespace, ...which },
        path: ["imagePullSecrets"],
        entries: names.map((name) => ({ name })),
      })),
    ),
    status: { deliveries },
    policy: { allowEmpty: true },
  };
}
