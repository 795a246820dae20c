const text = { type: "string" };
const integer = { type: "integer" };

const spec = {
  type: "object",
  required: ["html"],
  properties: {
    html: text,
    replicas: { ...integer, minimum: 0, default: 1 },
    port: { ...integer, minimum: 1, maximum: 65535 },
    pullSecret: text,
  },
};

const condition = {
  type: "object",
  required: ["type", "status"],
  properties: {
    type: text,
    status: text,
    reason: text,
    message: text,
    lastTransitionTime: text,
    observedGeneration: integer,
  },
};

const status = {
  type: "object",
  properties: {
    url: text,
    observedGeneration: integer,
    conditions: {
      type: "array",
      items: condition,
      "x-kubernetes-list-type": "map",
      "x-kubernetes-list-map-keys": ["type"],
    },
  },
};

export const SITE_CRD = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "sites.example.com", labels: { "applyset.kubernetes.io/is-parent-type": "true" } },
  spec: {
    group: "example.com",
    scope: "Namespaced",
    names: { kind: "Site", plural: "sites" },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        subresources: { status: {} },
        schema: { openAPIV3Schema: { type: "object", required: ["spec"], properties: { spec, status } } },
      },
    ],
  },
};
