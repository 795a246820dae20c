import { isEmpty, isList, isObject, own, type Json, type JsonObject } from "../model/json/json.js";
import type { Kind } from "../model/kinds/kind.js";
import { childSchema, itemSchema, type Schema } from "../model/kinds/schema.js";
import type { ApiObject } from "../model/object.js";
import { fill, mapItems, mapValues, within } from "../model/json/copy.js";
import { builtinName } from "./prepare.js";
import { TEMPLATE_GENERATION } from "../model/format.js";

/**
 * A body as the field manager sees it in a create, update or patch. That is its stored form, but for a few differences
 * that make the sender the owner of a value that ends up unchanged.
 */
export function asDecoded(stored: ApiObject, body: JsonObject, kind: Kind): ApiObject {
  if (kind.custom) return stored;
  const object = withSentForm(stored, body, kind.schema) as ApiObject;
  if (builtinName(kind) !== "DaemonSet") return object;
  return within(object, ["metadata", "annotations"], (all) => fill(all, { [TEMPLATE_GENERATION]: "0" }));
}

/** Atomic lists are compared as Go values, where "1024Mi" is not "1Gi" and an empty collection is not an absent one. */
function withSentForm(stored: Json, sent: Json | undefined, schema: Schema): Json {
  if (stored === sent || sent === undefined || schema.type === "scalar" || schema.type === "any") return stored;
  if (schema.type === "list") {
    if (schema.merge === "atomic") return isReformatted(stored, sent, schema) ? sent : stored;
    if (!isList(stored) || !isList(sent)) return stored;
    return mapItems(stored, (item, index) => withSentForm(item, sent[index], schema.items));
  }

  if (!isObject(stored) || !isObject(sent)) return stored;
  return mapValues(stored, (value, key) => withSentForm(value, own(sent, key), childSchema(schema, key)));
}

function isReformatted(stored: Json | undefined, sent: Json | undefined, schema: Schema): boolean {
  if (stored === sent || sent === undefined || sent === null || schema.type === "any") return false;
  if (schema.type === "scalar")
    return schema.scalar === "quantity" && (typeof sent === "number" ? String(sent) : sent) !== stored;
  if (typeof sent === "object" && isEmpty(sent)) return stored === undefined || stored === null;
  if (isList(sent))
    return isList(stored) && sent.some((item, at) => isReformatted(stored[at], item, itemSchema(schema)));
  if (!isObject(sent) || !isObject(stored)) return false;
  return Object.keys(sent).some((key) => isReformatted(own(stored, key), sent[key], childSchema(schema, key)));
}
