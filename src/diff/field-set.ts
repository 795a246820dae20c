import { isEmpty, isList, isObject, own, put, words } from "../model/json/json.js";
import type { Json, JsonObject, MutableJsonObject } from "../model/json/json.js";
import type { Kind } from "../model/kinds/kind.js";
import { childSchema, isAtomicMap, isMergedList, itemKey } from "../model/kinds/schema.js";
import type { ListSchema, Schema } from "../model/kinds/schema.js";
import { interned, cached } from "../model/cache.js";

/**
 * A set of field paths in the FieldsV1 form of `managedFields`. Below the root, a node is itself a member if it is
 * empty or has the key ".". Anything that is not an object is no node, so a malformed set is only a smaller one.
 */
export type FieldSet = JsonObject;

/** The name of a map's key in a field set. */
export const memberOf = cached((key) => interned(`f:${key}`));

/** The name of an ownerReference in a field set. */
export function referenceMember(uid: string | undefined): string {
  return `k:{"uid":"${uid}"}`;
}

export function memberCount(fields: FieldSet | undefined): number {
  let count = 0;
  for (const member in fields) if (member !== ".") count++;
  return count;
}

/** The set that has `node` under a path of map keys, and nothing else. */
export function setAt(path: readonly string[], node: FieldSet | undefined): FieldSet {
  return node === undefined ? {} : path.reduceRight((below, key) => ({ [memberOf(key)]: below }), node);
}

export function isMember(node: FieldSet | undefined): boolean {
  return node !== undefined && (node["."] !== undefined || isEmpty(node));
}

export function childSet(node: FieldSet | undefined, key: string): FieldSet | undefined {
  const child = own(node, key);
  return isObject(child) ? child : undefined;
}

/** The node for a path with these members below it, or nothing if the set would not mention the path. */
export function setNode(member: boolean, children: FieldSet | undefined): FieldSet | undefined {
  if (children === undefined) return member ? {} : undefined;
  return member ? { ".": {}, ...children } : children;
}

type Rule = (inLeft: boolean, inRight: boolean) => boolean;

function combineBelow(left: FieldSet, right: FieldSet, keeps: Rule): FieldSet | undefined {
  let children: MutableJsonObject | undefined;
  for (const key in left) {
    const child = key === "." ? undefined : combine(childSet(left, key), childSet(right, key), keeps);
    if (child !== undefined) put((children ??= {}), key, child);
  }
  if (!keeps(false, true)) return children;
  for (const key in right) {
    const child = key === "." || Object.hasOwn(left, key) ? undefined : childSet(right, key);
    if (child !== undefined) put((children ??= {}), key, child);
  }
  return children;
}

function combine(left: FieldSet | undefined, right: FieldSet | undefined, keeps: Rule): FieldSet | undefined {
  if (left === undefined) return keeps(false, true) ? right : undefined;
  if (right === undefined) return keeps(true, false) ? left : undefined;
  return setNode(keeps(isMember(left), isMember(right)), combineBelow(left, right, keeps));
}

function operation(keeps: Rule): (left: FieldSet, right: FieldSet) => FieldSet {
  return (left, right) => combineBelow(isObject(left) ? left : {}, isObject(right) ? right : {}, keeps) ?? {};
}

export const union = operation((inLeft, inRight) => inLeft || inRight);
export const intersection = operation((inLeft, inRight) => inLeft && inRight);
export const difference = operation((inLeft, inRight) => inLeft && !inRight);

export const overlap = (left: FieldSet, right: FieldSet): boolean => !isEmpty(intersection(left, right));

/** The members of `fields` that are under a map's key, and have members of `inner` below them. */
export function mapsAbove(fields: FieldSet, inner: FieldSet): FieldSet {
  const found: MutableJsonObject = {};
  for (const key in fields) {
    const [child, below] = [childSet(fields, key), childSet(inner, key)];
    if (child === undefined || below === undefined || memberCount(below) === 0) continue;
    const deeper = mapsAbove(child, below);
    const node = setNode(key.startsWith("f:") && isMember(child), isEmpty(deeper) ? undefined : deeper);
    if (node !== undefined) put(found, key, node);
  }
  return found;
}

export function isDeclared(schema: Schema, key: string): boolean {
  return schema.type === "map" && schema.fields.has(key);
}

/** Whether the value is a map whose keys are merged, and owned, one by one. */
export function isGranularMap(value: Json | undefined, schema: Schema): value is JsonObject {
  return isObject(value) && !isAtomicMap(schema) && schema.type !== "scalar";
}

function nodeOf(value: Json, schema: Schema, member: boolean): FieldSet | undefined {
  if (isList(value) && isMergedList(schema)) return setNode(member, itemFields(value, schema));
  if (!isGranularMap(value, schema) || isEmpty(value)) return {};
  return setNode(member, keyFields(value, schema));
}

function itemFields(list: readonly Json[], schema: ListSchema): FieldSet | undefined {
  let children: MutableJsonObject | undefined;
  for (const item of list) {
    const key = itemKey(schema, item);
    children ??= {};
    children[key] = key in children ? {} : nodeOf(item, schema.items, true);
  }
  return children;
}

function keyFields(map: JsonObject, schema: Schema): FieldSet | undefined {
  let children: MutableJsonObject | undefined;
  for (const key in map) {
    const value = map[key];
    const child = value === undefined ? undefined : nodeOf(value, childSchema(schema, key), !isDeclared(schema, key));
    if (child !== undefined) (children ??= {})[memberOf(key)] = child;
  }
  return children;
}

/** What an apply of this value records. */
export function fieldsOf(value: Json, schema: Schema): FieldSet {
  return nodeOf(value, schema, false) ?? {};
}

const leaves = (keys: Iterable<string>): FieldSet => Object.fromEntries([...keys].map((key) => [memberOf(key), {}]));

const IDENTITY = words("name namespace creationTimestamp selfLink uid generation managedFields resourceVersion");
const NEVER_OWNED: FieldSet = { ...leaves(["apiVersion", "kind"]), "f:metadata": { ".": {}, ...leaves(IDENTITY) } };

/** Metadata that a write to `/status` cannot own, beside `spec`. */
const STATUS_IGNORES: Readonly<Record<string, "labels" | "all">> = {
  Deployment: "labels",
  APIService: "all",
  CustomResourceDefinition: "all",
  FlowSchema: "all",
  PriorityLevelConfiguration: "all",
  ValidatingAdmissionPolicy: "all",
};

/** Leaves out what a write to this endpoint never owns: identity, and the part that the other endpoint writes. */
export function recordable(fields: FieldSet, kind: Kind, subresource?: string): FieldSet {
  const kept: MutableJsonObject = difference(fields, NEVER_OWNED);
  if (subresource === "status") {
    const ignored = kind.custom ? undefined : own(STATUS_IGNORES, kind.kind);
    const { "f:labels": _labels, ...metadata } = childSet(kept, "f:metadata") ?? {};
    if (ignored === "all" || (ignored === "labels" && isEmpty(metadata))) delete kept["f:metadata"];
    else if (ignored === "labels") kept["f:metadata"] = metadata;
    delete kept["f:spec"];
  } else if (kind.hasStatus && "f:status" in kept) delete kept["f:status"];
  return kept;
}

/** The set that the server records for an apply of this object. */
export function appliedFields(body: JsonObject, kind: Kind, subresource?: "status"): FieldSet {
  return recordable(fieldsOf(body, kind.schema), kind, subresource);
}

/** The part of a value that a set owns. List items keep their keys, so the result can be applied. */
export function extract(value: Json, fields: FieldSet, schema: Schema): Json | undefined {
  return isObject(fields) ? extractBelow(value, fields, schema) : undefined;
}

function extractNode(value: Json | undefined, node: FieldSet | undefined, schema: Schema): Json | undefined {
  if (value === undefined || node === undefined) return undefined;
  const granular = isGranularMap(value, schema) || (isList(value) && isMergedList(schema));
  if (!granular) return value;
  return extractBelow(value, node, schema) ?? (!isMember(node) ? undefined : isList(value) ? [] : {});
}

function extractBelow(value: Json, node: FieldSet, schema: Schema): Json | undefined {
  if (isList(value) && isMergedList(schema)) {
    const items = value.flatMap((item): Json[] => {
      const owned = extractNode(item, childSet(node, itemKey(schema, item)), schema.items);
      if (owned === undefined) return [];
      if (!isObject(owned) || !isObject(item) || schema.merge === "set") return [item];
      const keys = schema.keys.filter((key) => own(item, key) !== undefined).map((key) => [key, item[key]]);
      return [{ ...(Object.fromEntries(keys) as JsonObject), ...owned }];
    });
    return items.length > 0 ? items : undefined;
  }
  if (!isObject(value)) return undefined;
  let map: MutableJsonObject | undefined;
  for (const key in value) {
    const owned = extractNode(value[key], childSet(node, `f:${key}`), childSchema(schema, key));
    if (owned !== undefined) put((map ??= {}), key, owned);
  }
  return map;
}
