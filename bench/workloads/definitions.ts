// The custom kinds of the workloads.
import type { ApiObject } from "../../src/index.js";
import type { JsonObject } from "../../src/model/json/json.js";

const OPEN = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
const TEXT = { type: "string" };

function definition(group: string, kind: string, scope: "Namespaced" | "Cluster", spec: JsonObject = OPEN): ApiObject {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: "object", properties: { spec, status: OPEN } } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope,
      names: { kind, plural },
      versions: [{ name: "v1", served: true, storage: true, subresources: { status: {} }, schema }],
    },
  };
}

export const GROUP = "bench.kubeplan.test";

export const DEFINITIONS: readonly ApiObject[] = [
  definition(GROUP, "Platform", "Cluster"),
  definition("cert-manager.io", "Certificate", "Namespaced"),
  definition("monitoring.coreos.com", "ServiceMonitor", "Namespaced"),
  definition(GROUP, "RouteTable", "Namespaced", {
    type: "object",
    properties: {
      routes: {
        type: "array",
        "x-kubernetes-list-type": "map",
        "x-kubernetes-list-map-keys": ["name"],
        items: {
          type: "object",
          required: ["name"],
          properties: { name: TEXT, backend: TEXT, weight: { type: "integer", default: 1 } },
        },
      },
    },
  }),
];

/** The owner in every workload. It is cluster-scoped, so that its members can be in any namespace. */
export function platform(name: string): ApiObject {
  return { apiVersion: `${GROUP}/v1`, kind: "Platform", metadata: { name }, spec: { tier: "production" } };
}

export function namespaceCalled(name: string): ApiObject {
  return { apiVersion: "v1", kind: "Namespace", metadata: { name } };
}
