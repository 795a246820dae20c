import { isEmpty, isList, isObject, own, parseJson, type Json } from "../model/json/json.js";
import type { Kind } from "../model/kinds/kind.js";
import { ANY, plainField, type Field, type Schema } from "../model/kinds/schema.js";
import type { ApiObject } from "../model/object.js";
import { childSet, union, type FieldSet } from "../diff/field-set.js";
import { entriesOf } from "./managers.js";
import { fieldsOfEntries } from "../diff/managers.js";

/** For a kind whose schema is unknown, reads from an object's `managedFields` how its lists and maps merge. */
export function withInferredSchema(kind: Kind, live: ApiObject | undefined): Kind {
  if (live === undefined || !kind.custom) return kind;
  const { schema } = kind;
  const freeForm = schema.type === "map" && schema.values?.type === "any" && schema.fields.size <= 3;
  if (!freeForm) return kind;
  const entries = entriesOf(live);
  const applied = fieldsOfEntries(entries.filter(({ operation }) => operation === "Apply"));
  const fields = new Map([...inferFields([live], fieldsOfEntries(entries), applied), ...schema.fields]);
  return { ...kind, schema: { ...schema, fields } };
}

/** `samples` are the live values that the node describes: one, or each item of a list. */
function infer(samples: readonly Json[], all: FieldSet, applied: FieldSet | undefined): Schema {
  const first = Object.keys(all).find((key) => key !== ".");
  if (first === undefined) {
    const atomic = samples.some((sample) => isObject(sample) && !isEmpty(sample));
    return atomic ? { type: "map", atomic, fields: new Map(), values: ANY } : ANY;
  }
  if (first.startsWith("v:")) return { type: "list", merge: "set", keys: [], items: ANY };
  const identity = first.startsWith("k:") ? parseJson(first.slice(2)) : undefined;
  if (!isObject(identity))
    return { type: "map", atomic: false, fields: inferFields(samples, all, applied), values: ANY };
  const items = infer(samples.filter(isList).flat(), anyItem(all), applied && anyItem(applied));
  return { type: "list", merge: "keyed", keys: Object.keys(identity), items };
}

function anyItem(list: FieldSet): FieldSet {
  return Object.values(list).filter(isObject).reduce(union, {});
}

function inferFields(samples: readonly Json[], all: FieldSet, applied: FieldSet | undefined): Map<string, Field> {
  const fields = new Map<string, Field>();
  for (const key in all) {
    const [node, appliedNode, name] = [childSet(all, key), childSet(applied, key), key.slice(2)];
    if (node === undefined || !key.startsWith("f:")) continue;
    const values = samples.filter(isObject).map((sample) => own(sample, name) ?? null);
    const schema = infer(values, node, appliedNode);
    // An apply records "." only for a key that the schema does not declare.
    if (schema !== ANY && appliedNode?.["."] === undefined) fields.set(name, plainField(schema));
  }
  return fields;
}
