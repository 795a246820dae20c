import { isLeft, left, right } from "fp-ts/lib/Either.js";
import * as t from "io-ts";
import { ApiVersion, guard, KindName, list, Name, Namespace } from "./codecs.js";
import { decode, errorsOf, labelOf, typeName, type Checked, type InputError } from "./input-error.js";
import { formatPath, isEmpty, isList, isObject, stringAt, type Json, type JsonObject } from "../json/json.js";
import { builtinKind } from "../kinds/builtin.js";
import { ANY } from "../kinds/schema.js";
import type { ApiObject, Labels } from "../object.js";
import { cached } from "../cache.js";
import {
  assertJson,
  ThrownFieldError,
  isFromServer,
  isModelled,
  isPlain,
  isWire,
  kindOfClass,
  toWire,
  unwrap,
} from "./wire.js";

function isStrings(value: unknown): value is Labels {
  if (!isObject(value)) return false;
  for (const key in value) if (typeof value[key] !== "string") return false;
  return true;
}

const Strings = new t.Type("a map of strings", isStrings, t.record(t.string, t.string).validate, t.identity);

const OwnerReference = t.intersection(
  [
    t.type({ apiVersion: ApiVersion, kind: KindName, name: Name }, "an object"),
    t.partial({ uid: t.string, controller: t.boolean }, "an object"),
  ],
  "an object",
);

const isTextOrNothing = (value: unknown): boolean => typeof value === "string" || value === undefined || value === null;

/** What is in `fieldsV1` is read leniently, where it is used. */
const ManagedFieldsEntry = guard(
  "an object whose manager, operation, apiVersion, subresource and time are strings",
  (value): value is JsonObject =>
    isObject(value) &&
    isTextOrNothing(value.manager) &&
    isTextOrNothing(value.operation) &&
    isTextOrNothing(value.apiVersion) &&
    isTextOrNothing(value.subresource) &&
    isTextOrNothing(value.time),
);

/** `isUsual` must accept nothing that this refuses. */
const Metadata = t.intersection(
  [
    t.type({ name: Name }, "an object"),
    t.partial(
      {
        namespace: Namespace,
        uid: t.string,
        resourceVersion: t.string,
        generation: t.number,
        creationTimestamp: t.string,
        deletionTimestamp: t.string,
        labels: Strings,
        annotations: Strings,
        finalizers: list(t.string),
        ownerReferences: list(OwnerReference),
        managedFields: list(ManagedFieldsEntry),
      },
      "an object",
    ),
  ],
  "an object",
);

/** The fields that kubeplan itself relies on. The rest is the server's to judge. */
const ObjectCodec = t.type({ apiVersion: ApiVersion, kind: KindName, metadata: Metadata }, "a Kubernetes object");

const isApiVersion = cached(ApiVersion.is);
const isKindName = cached(KindName.is);
const isNamespace = cached(Namespace.is);
const isOwnerName = cached(Name.is);

/** A quicker yes than the codec's. A no decides nothing. */
function isUsual(object: JsonObject): object is ApiObject {
  const { apiVersion, kind, metadata } = object;
  if (typeof apiVersion !== "string" || typeof kind !== "string" || !isObject(metadata)) return false;
  for (const key in metadata) if (!isUsualField(key, metadata[key])) return false;
  return isApiVersion(apiVersion) && isKindName(kind) && Name.is(metadata.name);
}

function isUsualField(key: string, value: Json | undefined): boolean {
  switch (key) {
    case "name":
    case "uid":
    case "resourceVersion":
    case "creationTimestamp":
      return typeof value === "string";
    case "namespace":
      return typeof value === "string" && isNamespace(value);
    case "generation":
      return typeof value === "number";
    case "labels":
    case "annotations":
      return isStrings(value);
    case "ownerReferences":
      return isList(value) && value.every(isUsualReference);
    case "managedFields":
      return isList(value) && value.every(ManagedFieldsEntry.is);
    default:
      return false;
  }
}

function isUsualReference(reference: Json): boolean {
  if (!isObject(reference)) return false;
  const { apiVersion, kind, name, uid, controller = false } = reference;
  if (typeof apiVersion !== "string" || typeof kind !== "string" || typeof name !== "string") return false;
  const isNamed = isApiVersion(apiVersion) && isKindName(kind) && isOwnerName(name);
  return isNamed && typeof uid === "string" && typeof controller === "boolean";
}

const MAX_LIST_NESTING = 8;

/** The place of an object in the input, such as `objects[3].items[0]`, put into words only when an error needs it. */
export type Place = string | { readonly within: Place; readonly index: number };

export function formatPlace(place: Place): string {
  return typeof place === "string" ? place : `${formatPlace(place.within)}[${place.index}]`;
}

/** Live objects are brought into wire form here. For manifests, normalising does that later, in the same walk. */
type Role = "live" | "manifest";

export interface Placed {
  readonly object: ApiObject;
  readonly place: Place;
}

/** The good objects and the errors in an array, a `List`, a typed list or a lone object. `type` fills in a missing kind. */
export function readObjects(
  input: unknown,
  place: Place,
  role: Role,
  type?: JsonObject,
): { readonly objects: readonly Placed[]; readonly errors: readonly InputError[] } {
  return readObjectsWith(input, place, role, type, (object, at) => right({ object, place: at }));
}

/** `readObjects` with a further check of each good object. The errors of both stay in the order of the input. */
export function readObjectsWith<T>(
  input: unknown,
  place: Place,
  role: Role,
  defaultType: JsonObject | undefined,
  check: (object: ApiObject, place: Place) => Checked<T>,
): { readonly objects: readonly T[]; readonly errors: readonly InputError[] } {
  const objects: T[] = [];
  const errors: InputError[] = [];
  const walk = (value: unknown, at: Place, type: JsonObject | undefined, enclosing: readonly unknown[]): void => {
    const items = itemsOf(value);
    if (items === undefined || enclosing.length > MAX_LIST_NESTING || enclosing.includes(value)) {
      const object = readObject(value, at, role, type);
      const checked = isLeft(object) ? object : check(object.right, at);
      if (isLeft(checked)) for (const error of checked.left) errors.push(error);
      else objects.push(checked.right);
      return;
    }
    const isListObject = !(Symbol.iterator in (value as object));
    const within = isListObject ? `${formatPlace(at)}.items` : at;
    const typeOfItems = (isListObject ? itemType(value as JsonObject) : undefined) ?? defaultType;
    const lists = [...enclosing, value];
    let index = 0;
    for (const item of items) walk(item, { within, index: index++ }, typeOfItems, lists);
  };
  walk(input, place, defaultType, []);
  return { objects, errors };
}

function itemsOf(value: unknown): Iterable<unknown> | undefined {
  if (typeof value !== "object" || value === null) return undefined;
  if (Array.isArray(value) || value instanceof Set) return value as Iterable<unknown>;
  const { items, kind, metadata } = value as JsonObject;
  if (items === undefined || stringAt(metadata, "name") !== undefined) return undefined;
  const isListKind = kind === undefined || (typeof kind === "string" && kind.endsWith("List"));
  return isListKind && (items === null || Array.isArray(items)) ? ((items as unknown[] | null) ?? []) : undefined;
}

/** The server leaves `kind` and `apiVersion` off the items of a typed list. */
function itemType({ apiVersion, kind }: JsonObject): JsonObject | undefined {
  return typeof kind === "string" && kind !== "List" ? { apiVersion, kind: kind.slice(0, -"List".length) } : undefined;
}

export function readObject(value: unknown, place: Place, role: Role, type?: JsonObject): Checked<ApiObject> {
  if (!isObject(value)) {
    const cause = `expected a Kubernetes object, found ${typeName(value)}`;
    return left([{ code: "invalid", at: [formatPlace(place)], cause, remedy: "Remove it, or pass an object." }]);
  }
  const isReady = role === "live" ? isFromServer(value) || isWire(value) : !isModelled(value);
  if (isReady && (isUsual(value) || ObjectCodec.is(value))) return right(value);
  const object = tryWalk(place, value, () =>
    withoutNullMetadata(isReady ? typedAs(value, type) : inWireForm(value, role, type)),
  );
  if (isLeft(object) || ObjectCodec.is(object.right)) return object as Checked<ApiObject>;
  return decode(ObjectCodec, object.right, formatPlace(place), labelOf(object.right));
}

/** Runs a walk over `object` that throws at a value which JSON cannot carry, and returns that as an error. */
export function tryWalk<T>(place: Place, object: unknown, walk: () => T): Checked<T> {
  try {
    return right(walk());
  } catch (error) {
    if (!(error instanceof ThrownFieldError)) throw error;
    const { code, path, message: cause, remedy } = error;
    const label = labelOf(object);
    // The path into a cycle is hundreds of fields long, and only its start helps.
    const field = formatPath(code === "limit" ? path.slice(0, 6) : path);
    const at = [formatPlace(place)];
    return left([{ code, at, ...(label && { object: label }), ...(field && { field }), cause, remedy }]);
  }
}

/** What is wrong with an object that has to be JSON already. */
export function jsonErrors(object: JsonObject, place: Place): readonly InputError[] {
  return errorsOf(tryWalk(place, object, () => assertJson(object)));
}

function typedAs(object: JsonObject, type: { apiVersion?: Json; kind?: Json } | undefined): JsonObject {
  return { ...object, apiVersion: object.apiVersion || type?.apiVersion, kind: object.kind || type?.kind };
}

function inWireForm(value: JsonObject, role: Role, listed: JsonObject | undefined): JsonObject {
  const unwrapped = isPlain(value) ? value : unwrap(value);
  const content = isObject(unwrapped) ? unwrapped : {};
  const typed = typedAs(content, content.kind && content.apiVersion ? undefined : (listed ?? kindOfClass(value)));
  if (role === "manifest") return { ...typed, ...(toWire({ metadata: content.metadata }, ANY) as JsonObject) };
  const { apiVersion, kind } = typed;
  const known = typeof apiVersion === "string" && typeof kind === "string" ? builtinKind(apiVersion, kind) : undefined;
  return toWire(typed, known?.schema ?? ANY) as JsonObject;
}

/** YAML writes `labels:` with nothing after it as null, and Go writes `creationTimestamp: null`. */
function withoutNullMetadata(object: JsonObject): JsonObject {
  const present = (map: JsonObject): JsonObject =>
    Object.fromEntries(Object.entries(map).filter(([, value]) => value !== null && value !== undefined));
  if (!isObject(object.metadata) || isEmpty(object.metadata)) return object;
  const { labels, annotations } = object.metadata;
  const metadata = present({
    ...object.metadata,
    ...(isObject(labels) && { labels: present(labels) }),
    ...(isObject(annotations) && { annotations: present(annotations) }),
  });
  return { ...object, metadata };
}
