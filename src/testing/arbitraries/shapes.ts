// Short ways to write the manifests that the arbitraries are made of.
import { withValues } from "../../model/json/edit.js";
import type { JsonObject } from "../../model/json/json.js";
import type { ApiObject, Labels } from "../../model/object.js";
import type { Ref } from "../../model/ref.js";

export const RBAC = "rbac.authorization.k8s.io";
export const OPEN = { type: "object", "x-kubernetes-preserve-unknown-fields": true };

export function object(type: string, name: string, content: JsonObject = {}, metadata: JsonObject = {}): ApiObject {
  const slash = type.lastIndexOf("/");
  return { apiVersion: type.slice(0, slash), kind: type.slice(slash + 1), metadata: { name, ...metadata }, ...content };
}

export const core = (kind: string, name: string): Ref => ({ apiVersion: "v1", kind, name });

export function configMap(name: string, data: Labels, metadata: JsonObject = {}): ApiObject {
  return object("v1/ConfigMap", name, { data }, metadata);
}

export function certificate(name: string, secretName: string, issuer: string, metadata: JsonObject = {}): ApiObject {
  const spec = { secretName, issuerRef: { name: issuer } };
  return object("cert-manager.io/v1/Certificate", name, { spec }, metadata);
}

export function definition(group: string, kind: string, properties: JsonObject, scope = "Namespaced"): ApiObject {
  const plural = `${kind.toLowerCase()}s`;
  const version = {
    name: "v1",
    served: true,
    storage: true,
    ...(properties.status !== undefined && { subresources: { status: {} } }),
    schema: { openAPIV3Schema: { type: "object", properties } },
  };
  const spec = { group, scope, names: { kind, plural }, versions: [version] };
  return object("apiextensions.k8s.io/v1/CustomResourceDefinition", `${plural}.${group}`, { spec });
}

export function podTemplate(app: string, container: JsonObject = {}, pod: JsonObject = {}): JsonObject {
  return {
    metadata: { labels: { app } },
    spec: { containers: [{ name: "main", image: "registry.invalid/app:1", ...container }], ...pod },
  };
}

export function annotated(manifest: ApiObject, key: string, value: string): ApiObject {
  return withValues(manifest, [[["metadata", "annotations", key], value]]);
}
