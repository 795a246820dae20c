import { isLeft, left, right } from "fp-ts/lib/Either.js";
import { decode, errorsOf, labelOf, typeName, type Checked, type InputError } from "./input-error.js";
import { formatPath, isEmpty, isObject, stringAt, type Json, type JsonObject } from "../json/json.js";
import { builtinKind } from "../kinds/builtin.js";
import { ANY } from "../kinds/schema.js";
import type { ApiObject } from "../object.js";
import { isUsual, ObjectCodec } from "./object-codec.js";
import * as wire from "./wire.js";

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
  const objects: Placed[] = [];
  const errors = forEachObject(input, place, role, type, (object, at) => void objects.push({ object, place: at }));
  return { objects, errors };
}

/** `visit` gets each good object, and may find errors of its own. All errors stay in the order of the input. */
export function forEachObject(
  input: unknown,
  place: Place,
  role: Role,
  defaultType: JsonObject | undefined,
  visit: (object: ApiObject, place: Place) => readonly InputError[] | undefined,
): readonly InputError[] {
  const errors: InputError[] = [];
  const walk = (value: unknown, at: Place, type: JsonObject | undefined, enclosing: readonly unknown[]): void => {
    const items = itemsOf(value);
    if (items === undefined || enclosing.length > MAX_LIST_NESTING || enclosing.includes(value)) {
      const object = readObject(value, at, role, type);
      const found = isLeft(object) ? object.left : visit(object.right, at);
      if (found !== undefined) for (const error of found) errors.push(error);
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
  return errors;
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
  const isReady = role === "live" ? wire.isFromServer(value) || wire.isWire(value) : !wire.isModelled(value);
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
    if (!(error instanceof wire.ThrownFieldError)) throw error;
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
  return errorsOf(tryWalk(place, object, () => wire.assertJson(object)));
}

function typedAs(object: JsonObject, type: { apiVersion?: Json; kind?: Json } | undefined): JsonObject {
  return { ...object, apiVersion: object.apiVersion || type?.apiVersion, kind: object.kind || type?.kind };
}

function inWireForm(value: JsonObject, role: Role, type: JsonObject | undefined): JsonObject {
  const unwrapped = wire.isPlain(value) ? value : wire.unwrap(value);
  const content = isObject(unwrapped) ? unwrapped : {};
  const typed = typedAs(content, content.kind && content.apiVersion ? undefined : (type ?? wire.kindOfClass(value)));
  if (role === "manifest") return { ...typed, ...(wire.toWire({ metadata: content.metadata }, ANY) as JsonObject) };
  const { apiVersion, kind } = typed;
  const known = typeof apiVersion === "string" && typeof kind === "string" ? builtinKind(apiVersion, kind) : undefined;
  return wire.toWire(typed, known?.schema ?? ANY) as JsonObject;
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
