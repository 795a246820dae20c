// Kubernetes erases from every stored object the fields that its CRD no longer has.
import { childPath, isList, isObject, listAt, NONE, objectAt, sorted, type Json } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import { refOf } from "../../model/ref.js";

/** What the owner's spec would lose if this CRD, which has one version, were applied. */
export function erasedFieldsProblem(owner: ApiObject, crd: Json | undefined): Problem | undefined {
  const schema = objectAt(listAt(crd, "spec", "versions")[0], "schema", "openAPIV3Schema", "properties", "spec");
  const fields = schema === undefined ? NONE : sorted(unknownFields(owner.spec, schema, "spec"));
  const cause = `applying this version's CRD would erase its ${fields.join(", ")}`;
  const remedy = "Keep the CRD that is installed, or add those fields to the schema.";
  return fields.length === 0 ? undefined : { code: "malformed", target: refOf(owner), cause, remedy };
}

function unknownFields(value: Json | undefined, schema: Json | undefined, path: string): readonly string[] {
  if (!isObject(schema)) return NONE;
  if (isList(value)) return value.flatMap((item) => unknownFields(item, schema.items, `${path}[]`));
  const isOpen = schema["x-kubernetes-preserve-unknown-fields"] === true || schema.additionalProperties !== undefined;
  return Object.entries(isObject(value) ? value : {}).flatMap(([key, child]) => {
    const known = objectAt(schema, "properties", key) ?? schema.additionalProperties;
    return known !== undefined || isOpen ? unknownFields(child, known, childPath(path, key)) : childPath(path, key);
  });
}
