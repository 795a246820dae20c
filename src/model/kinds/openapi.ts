import { isObject, type Json, type JsonObject, listAt, objectAt, own, stringAt } from "../json/json.js";
import { ANY, type Field, type ListSchema, type MapSchema, type Scalar, type Schema } from "./schema.js";

const QUANTITY = "io.k8s.apimachinery.pkg.api.resource.Quantity";
const IMMUTABLE_RULE = /^\s*(self\s*==\s*oldSelf|oldSelf\s*==\s*self)\s*$/;

/** Reads OpenAPI v3 schemas, from a server's document or from a CRD. */
export class OpenApiReader {
  /** The structs read so far, by their name in the document. */
  readonly structs = new Map<string, MapSchema>();
  readonly #components: JsonObject;

  constructor(components: JsonObject = {}) {
    this.#components = components;
  }

  read(node: Json | undefined): Schema {
    if (!isObject(node)) return ANY;
    const reference = stringAt(node, "$ref") ?? stringAt(node, "allOf", 0, "$ref");
    if (reference === undefined) return this.#inline(node);
    const schema = this.readNamed(reference.slice(reference.lastIndexOf("/") + 1));
    const mapType = stringAt(node, "x-kubernetes-map-type");
    const overridden = schema.type === "map" && mapType !== undefined && schema.atomic !== (mapType === "atomic");
    return overridden ? { ...schema, atomic: mapType === "atomic" } : schema;
  }

  readNamed(name: string): Schema {
    if (name === QUANTITY) return { type: "scalar", scalar: "quantity" };
    const node = objectAt(this.#components, name);
    return this.structs.get(name) ?? (node === undefined ? ANY : this.#inline(node, name));
  }

  #inline(node: JsonObject, name?: string): Schema {
    const scalar = scalarOf(node);
    if (scalar !== undefined) return { type: "scalar", scalar };
    const nulls = isNullable(node.items) && { nullableItems: true };
    if (node.type === "array") return { type: "list", ...listMerge(node), items: this.read(node.items), ...nulls };
    return node.type === "object" || isObject(node.properties) ? this.#map(node, name) : ANY;
  }

  #map(node: JsonObject, name: string | undefined): MapSchema {
    const properties = objectAt(node, "properties");
    const extra = node.additionalProperties;
    const open = extra === true || node["x-kubernetes-preserve-unknown-fields"] === true || properties === undefined;
    const fields = new Map<string, Field>();
    const atomic = node["x-kubernetes-map-type"] === "atomic";
    const values = isObject(extra) ? this.read(extra) : open ? ANY : undefined;
    const schema: MapSchema = {
      type: "map",
      atomic,
      fields,
      values,
      ...(isObject(extra) && { nullableValues: isNullable(extra) }),
    };
    // Registered before its fields are read, because a struct can contain itself.
    if (name !== undefined) this.structs.set(name, schema);
    const required = listAt(node, "required");
    for (const key in properties) {
      const property = objectAt(properties, key) ?? {};
      fields.set(key, {
        schema: this.read(property),
        required: required.includes(key),
        nullable: isNullable(property),
        immutable: isImmutable(property),
        default: own(property, "default"),
      });
    }
    return schema;
  }
}

function isNullable(node: Json | undefined): boolean {
  return isObject(node) && node.nullable === true;
}

function scalarOf(node: JsonObject): Scalar | undefined {
  if (node["x-kubernetes-int-or-string"] === true || node.format === "int-or-string") return "intOrString";
  if (node.type === "string") return node.format === "byte" ? "bytes" : node.format === "date-time" ? "time" : "string";
  return node.type === "integer" || node.type === "number" || node.type === "boolean" ? node.type : undefined;
}

function listMerge(node: JsonObject): Pick<ListSchema, "merge" | "keys"> {
  const listType = stringAt(node, "x-kubernetes-list-type");
  if (listType === "map") {
    const keys = listAt(node, "x-kubernetes-list-map-keys").filter((key) => typeof key === "string");
    return { merge: "keyed", keys };
  }
  if (listType === "set") return { merge: "set", keys: [] };
  // A list without a type falls back on its strategic-merge markers.
  if (listType === undefined && stringAt(node, "x-kubernetes-patch-strategy")?.includes("merge")) {
    const key = stringAt(node, "x-kubernetes-patch-merge-key");
    return key === undefined ? { merge: "set", keys: [] } : { merge: "keyed", keys: [key] };
  }
  return { merge: "atomic", keys: [] };
}

function isImmutable(property: JsonObject): boolean {
  return listAt(property, "x-kubernetes-validations").some(
    (rule) => isObject(rule) && rule.optionalOldSelf !== true && IMMUTABLE_RULE.test(stringAt(rule, "rule") ?? ""),
  );
}

/** The name under which an OpenAPI document describes a kind. */
export function componentOf(components: JsonObject, group: string, version: string, kind: string): string | undefined {
  return Object.keys(components).find((name) =>
    listAt(components, name, "x-kubernetes-group-version-kind").some(
      (gvk) => isObject(gvk) && gvk.group === group && gvk.version === version && gvk.kind === kind,
    ),
  );
}
