import { partnersIn } from "../diff/list-items.js";
import { quantityAmount } from "../diff/quantity.js";
import { equal, formatPath, isList, isObject, own, valueAt, type Json, type Path } from "../model/json/json.js";
import type { Kind } from "../model/kinds/kind.js";
import { childSchema, itemKey, type Schema } from "../model/kinds/schema.js";
import type { ApiObject } from "../model/object.js";
import { RULES } from "./immutable-rules.js";
import { invalidValue } from "./refusal.js";
import type { ImmutableChange, Update } from "./rule.js";
import { storedForm, withDefaults } from "./stored-form.js";

/** The immutable fields that differ between two forms of an object. A default, or 1Gi for 1024Mi, is no difference. */
export function immutableChanges(before: ApiObject, after: ApiObject, kind: Kind): readonly ImmutableChange[] {
  if (before === after || (!kind.custom && own(RULES, kind.kind) === undefined)) return [];
  const stored = withDefaults(before, kind);
  return changesBetweenStored(stored, storedForm(after, kind, stored), kind);
}

export function changesBetweenStored(before: ApiObject, after: ApiObject, kind: Kind): readonly ImmutableChange[] {
  if (kind.custom) return declaredChanges(before, after, kind.schema, []);
  const differs: Update["differs"] = (path) => {
    const schema = path.reduce<Schema>((parent, key) => childSchema(parent, String(key)), kind.schema);
    return !sameMeaning(valueAt(before, path), valueAt(after, path), schema);
  };
  return (own(RULES, kind.kind) ?? []).flatMap((rule) => rule({ before, after, differs }));
}

/** Equality in which "1Gi" is "1073741824". */
function sameMeaning(left: Json | undefined, right: Json | undefined, schema: Schema): boolean {
  if (left === right) return true;
  if (schema.type === "scalar" && schema.scalar === "quantity") return quantityAmount(left) === quantityAmount(right);
  if (schema.type === "list" && isList(left) && isList(right)) {
    return left.length === right.length && left.every((item, index) => sameMeaning(item, right[index], schema.items));
  }
  if (!isObject(left) || !isObject(right)) return equal(left, right);
  const keys = Object.keys({ ...left, ...right });
  return keys.every((key) => sameMeaning(own(left, key), own(right, key), childSchema(schema, key)));
}

/** A rule `self == oldSelf` runs only where both objects have the field, so adding or removing it passes. */
function declaredChanges(
  before: Json | undefined,
  after: Json | undefined,
  schema: Schema,
  at: Path,
): ImmutableChange[] {
  if (before === after) return [];
  if (schema.type === "list" && schema.merge === "keyed" && isList(before) && isList(after)) {
    const former = partnersIn(schema, after, before);
    return after.flatMap((item, index) =>
      former[index] === item ? [] : declaredChanges(former[index], item, schema.items, [...at, index]),
    );
  }
  if (schema.type !== "map" || !isObject(before) || !isObject(after)) return [];
  return Object.keys(after).flatMap((key) => {
    const [was, is] = [own(before, key) ?? null, after[key] ?? null];
    const [child, path] = [childSchema(schema, key), [...at, key]];
    if (was === null || is === null) return [];
    if (schema.fields.get(key)?.immutable !== true) return declaredChanges(was, is, child, path);
    return sameInCel(was, is, child) ? [] : [{ ...invalidValue(formatPath(path), "field is immutable"), path }];
  });
}

/** In a validation rule, the order of a set or keyed list does not count. */
function sameInCel(left: Json | undefined, right: Json | undefined, schema: Schema): boolean {
  if (schema.type === "list" && isList(left) && isList(right) && left.length === right.length) {
    if (schema.merge === "atomic") return left.every((item, index) => sameInCel(item, right[index], schema.items));
    const others = new Map(right.map((item) => [itemKey(schema, item), item]));
    return left.every((item) => sameInCel(item, others.get(itemKey(schema, item)), schema.items));
  }
  if (!isObject(left) || !isObject(right)) return equal(left, right);
  const keys = Object.keys({ ...left, ...right });
  return keys.every((key) => sameInCel(own(left, key), own(right, key), childSchema(schema, key)));
}
