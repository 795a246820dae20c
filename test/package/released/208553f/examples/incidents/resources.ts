// What the five examples share: a type for a live custom resource, and a short way to write its CRD.
export const API = "example.test/v1";

export type Resource<Spec, Status = never> = {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: {
    readonly name: string;
    readonly namespace?: string;
    readonly uid?: string;
    readonly generation?: number;
  };
  readonly spec: Spec;
  readonly status?: Status;
};

type Schema = Readonly<Record<string, unknown>>;

export const text = { type: "string" };
export const integer = { type: "integer" };
export const list = (items: Schema): Schema => ({ type: "array", items });
export const set = (items: Schema): Schema => ({ ...list(items), "x-kubernetes-list-type": "set" });
export const struct = (properties: Schema): Schema => ({ type: "object", properties });

export function keyed(key: string, properties: Schema): Schema {
  const items = { ...struct({ [key]: text, ...properties }), required: [key] };
  return { ...list(items), "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": [key] };
}

export const conditions = keyed("type", {
  status: text,
  reason: text,
  message: text,
  lastTransitionTime: text,
  observedGeneration: integer,
});

export function crd(
  kind: string,
  spec: Schema,
  status: Schema,
  { scope = "Namespaced", group = "example.test" } = {},
): Schema {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: struct({ spec: struct(spec), status: struct(status) }) };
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
