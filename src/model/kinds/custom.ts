import { isObject, listAt, objectAt, stringAt, valueAt, type Json, type JsonObject } from "../json/json.js";
import type { ApiObject } from "../object.js";
import { apiVersionOf, groupOf, versionOf, type GroupKind } from "../ref.js";
import { metadataSchema } from "./builtin.js";
import type { Kind } from "./kind.js";
import { componentOf, OpenApiReader } from "./openapi.js";
import { ANY, plainField, type Field, type Schema } from "./schema.js";

export const CRD: GroupKind = { group: "apiextensions.k8s.io", kind: "CustomResourceDefinition" };

export function isDefinition(object: ApiObject): boolean {
  return object.kind === CRD.kind && groupOf(object.apiVersion) === CRD.group;
}

export function definedBy(crd: ApiObject): GroupKind {
  return { group: stringAt(crd, "spec", "group") ?? "", kind: stringAt(crd, "spec", "names", "kind") ?? "" };
}

/** The versions that a CRD serves, the stored one first. */
export function kindsOfDefinition(crd: ApiObject): Kind[] {
  const { group, kind } = definedBy(crd);
  const plural = stringAt(crd, "spec", "names", "plural");
  const scope = stringAt(crd, "spec", "scope");
  if (group === "" || kind === "" || plural === undefined || scope === undefined) return [];
  return listAt(crd, "spec", "versions")
    .filter((version): version is JsonObject => isObject(version) && version.served !== false)
    .toSorted((left, right) => Number(right.storage === true) - Number(left.storage === true))
    .map((version) => {
      let schema: Schema | undefined;
      return {
        apiVersion: apiVersionOf(group, stringAt(version, "name") ?? ""),
        group,
        kind,
        plural,
        namespaced: scope === "Namespaced",
        hasStatus: isObject(valueAt(version, ["subresources", "status"])),
        custom: true,
        // A CRD's schema can run to megabytes, and most plans only need its names.
        get schema(): Schema {
          return (schema ??= asResource(new OpenApiReader().read(objectAt(version, "schema", "openAPIV3Schema"))));
        },
      };
    });
}

/** The kinds of one `APIResourceList`, with their schemas where one of the OpenAPI v3 documents has them. */
export function kindsOfDiscovery(resourceList: Json, openApi: readonly Json[] = []): Kind[] {
  const apiVersion = stringAt(resourceList, "groupVersion") ?? "";
  const resources = listAt(resourceList, "resources");
  const names = new Set(resources.map((resource) => stringAt(resource, "name")));
  return resources.flatMap((resource) => {
    const plural = stringAt(resource, "name");
    const kind = stringAt(resource, "kind");
    if (plural === undefined || kind === undefined || plural.includes("/")) return [];
    let schema: Schema | undefined;
    return {
      apiVersion,
      group: groupOf(apiVersion),
      kind,
      plural,
      namespaced: valueAt(resource, ["namespaced"]) === true,
      hasStatus: names.has(`${plural}/status`),
      custom: true,
      get schema(): Schema {
        return (schema ??= asResource(publishedSchema(openApi, apiVersion, kind)));
      },
    };
  });
}

/** What a live object alone proves about its kind: the scope, and no more. */
export function observedKind({ apiVersion, kind, metadata }: ApiObject): Kind {
  return {
    apiVersion,
    group: groupOf(apiVersion),
    kind,
    plural: undefined,
    namespaced: Boolean(metadata.namespace),
    hasStatus: true,
    custom: true,
    schema: asResource(ANY),
  };
}

function publishedSchema(documents: readonly Json[], apiVersion: string, kind: string): Schema {
  for (const document of documents) {
    const components = objectAt(document, "components", "schemas") ?? {};
    const name = componentOf(components, groupOf(apiVersion), versionOf(apiVersion), kind);
    if (name !== undefined) return new OpenApiReader(components).readNamed(name);
  }
  return ANY;
}

/** Adds the three fields that every resource has, whatever its schema says. */
function asResource(schema: Schema): Schema {
  const text = plainField({ type: "scalar", scalar: "string" });
  const fields = new Map<string, Field>(schema.type === "map" ? schema.fields : []);
  fields.set("apiVersion", text).set("kind", text).set("metadata", plainField(metadataSchema()));
  return { type: "map", atomic: false, fields, values: schema.type === "map" ? schema.values : ANY };
}

export function isEstablished(crd: ApiObject): boolean {
  return listAt(crd, "status", "conditions").some(
    (condition) => stringAt(condition, "type") === "Established" && stringAt(condition, "status") === "True",
  );
}
