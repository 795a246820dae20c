import { parseJson, type Json, type JsonObject } from "../../../src/model/json/json.js";
import type { ApiObject, OwnerReference } from "../../../src/model/object.js";
import type { Cluster } from "../../../src/testing/index.js";

export function manifest(type: string, name: string, content: JsonObject = {}, metadata: JsonObject = {}): ApiObject {
  const [apiVersion = "", kind = ""] = type.split(" ");
  return { apiVersion, kind, metadata: { name, ...metadata }, ...content };
}

export const configMap = (name: string, metadata: JsonObject = {}): ApiObject =>
  manifest("v1 ConfigMap", name, {}, metadata);

export function referenceTo({ apiVersion, kind, metadata }: ApiObject, more: JsonObject = {}): OwnerReference {
  return { apiVersion, kind, name: metadata.name, uid: metadata.uid, ...more };
}

export const deployment = (image: string): ApiObject =>
  manifest("apps/v1 Deployment", "web", {
    spec: {
      selector: { matchLabels: { a: "1" } },
      template: { metadata: { labels: { a: "1" } }, spec: { containers: [{ name: "c", image }] } },
    },
  });

export function definition(kind: string, group: string, versions = ["v1"]): ApiObject {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  return manifest("apiextensions.k8s.io/v1 CustomResourceDefinition", `${plural}.${group}`, {
    spec: {
      group,
      scope: "Namespaced",
      names: { kind, plural },
      versions: versions.map((name, index) => ({
        name,
        served: true,
        storage: index === 0,
        schema,
        subresources: { status: {} },
      })),
    },
  });
}

export function call(
  cluster: Cluster,
  method: string,
  path: string,
  body?: Json,
  type = "application/json",
): { status: number; json: Json | undefined } {
  const reply = cluster.handle({
    method,
    path,
    headers: { "Content-Type": type },
    body: body === undefined ? undefined : JSON.stringify(body),
  });
  return { status: reply.status, json: parseJson(reply.body) };
}
