import type { KubeObject } from "kubeplan";

export interface Database extends Pick<KubeObject, "apiVersion" | "kind"> {
  readonly metadata: { readonly name: string; readonly namespace: string };
  readonly spec: {
    readonly version: string;
    /** From 1 to `MAX_INSTANCES`. */
    readonly instances: number;
    readonly storage: string;
    /** Change it to get a new password. */
    readonly rotate?: string;
    readonly paused?: boolean;
  };
}

export const DATABASE = { apiVersion: "example.com/v1", kind: "Database" };
export const MAX_INSTANCES = 3;

const text = { type: "string" };
const spec = {
  type: "object",
  required: ["version", "instances", "storage"],
  properties: {
    version: text,
    instances: { type: "integer", minimum: 1, maximum: MAX_INSTANCES },
    storage: text,
    rotate: text,
    paused: { type: "boolean" },
  },
};
const status = { type: "object", "x-kubernetes-preserve-unknown-fields": true };

export const DATABASE_CRD = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "databases.example.com", labels: { "applyset.kubernetes.io/is-parent-type": "true" } },
  spec: {
    group: "example.com",
    scope: "Namespaced",
    names: { kind: DATABASE.kind, plural: "databases" },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        subresources: { status: {} },
        schema: { openAPIV3Schema: { type: "object", properties: { spec, status } } },
      },
    ],
  },
};
