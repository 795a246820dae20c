import { typeName } from "../../model/decode/input-error.js";
import { isList, isObject, stringAt, type Json, type JsonObject } from "../../model/json/json.js";
import { ThrownInputError } from "../errors.js";
import { lineOfItem, type Document } from "./document.js";

/** The objects of a document: itself, or the items of a `List`, a typed list such as `RoleList`, or a bare array. */
export function objectsIn(document: Document): Document<JsonObject>[] {
  const { value, file, line } = document;
  const open = (key: string, items: readonly Json[]): Document<JsonObject>[] =>
    items.flatMap((item, index) => objectsIn({ value: item, file, line: lineOfItem(document, key, index) }));

  if (isList(value)) return open("", value);
  if (!isObject(value)) {
    const remedy = "Each document is a map with apiVersion, kind and metadata.";
    throw new ThrownInputError(`expected a Kubernetes object, found ${typeName(value)}`, remedy, { file, line });
  }
  // To kubectl, whatever has `items` is a list, whatever its kind.
  if (value.items === null) return [];
  if (!isList(value.items)) return [{ value, file, line }];
  const items = value.items.map((item) => withTypeOf(value, item));
  return open("items", items);
}

/** The API server leaves the kind out of a typed list's items. */
function withTypeOf(list: JsonObject, item: Json): Json {
  const kind = stringAt(list, "kind")?.replace(/List$/, "");
  if (!kind || !isObject(item) || stringAt(item, "kind") || stringAt(item, "apiVersion")) return item;
  return { ...item, apiVersion: list.apiVersion, kind };
}
