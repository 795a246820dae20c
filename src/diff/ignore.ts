// The `kubeplan/ignore` annotation: paths that are set when the object is created, and left to others afterwards.
import { isString } from "fp-ts/lib/string.js";
import { IGNORE } from "../model/format.js";
import { withValues } from "../model/json/edit.js";
import {
  childPath,
  isEmpty,
  isList,
  isObject,
  listAt,
  NONE,
  objectAt,
  own,
  parseJson,
  valueAt,
  type Json,
  type Path,
} from "../model/json/json.js";
import { ANY, childSchema, isAtomicMap, itemSchema, type Schema } from "../model/kinds/schema.js";
import { isSecret, type ApiObject } from "../model/object.js";
import { isDeclared, memberOf, type FieldSet } from "./field-set.js";
import { ItemFields, mergedAs } from "./list-items.js";

/** A field name, or the items of a list: those whose field has a value, or all of them. */
type Segment = string | { readonly field: string; readonly value: string } | { readonly field?: undefined };
type Pattern = readonly Segment[];

const SEGMENT = /\.?([\w$-]+)|\[("(?:[^"\\]|\\.)*")\]|\[([\w-]+)=([^\]]*)\]|\[\*\]|(\s*[,\n]\s*)/y;

/** Parses `spec.replicas, spec.containers[name=app].image, webhooks[*].clientConfig.caBundle, data["a.b"]`. */
export function parsePatterns(source: string): readonly Pattern[] | undefined {
  const text = source.trim();
  const patterns: Segment[][] = [[]];
  for (SEGMENT.lastIndex = 0; SEGMENT.lastIndex < text.length;) {
    const match = SEGMENT.exec(text);
    if (match === null) return undefined;
    const [, name, quoted, field, value = "", separator] = match;
    const key = quoted === undefined ? name : parseJson(quoted);
    if (separator !== undefined) patterns.push([]);
    else patterns.at(-1)?.push(typeof key === "string" ? key : field === undefined ? {} : { field, value });
  }
  const given = patterns.filter((pattern) => pattern.length > 0);
  return given.every(isIgnorable) ? given : undefined;
}

/** A path ends in a field, and leaves alone what identifies the object and what kubeplan stores on it. */
function isIgnorable(pattern: Pattern): boolean {
  const [first, second, third] = pattern;
  if (typeof pattern.at(-1) !== "string" || first === "apiVersion" || first === "kind") return false;
  if (first !== "metadata") return true;
  return (
    (second === "labels" || second === "annotations") &&
    typeof third === "string" &&
    !/^(kubeplan|applyset\.kubernetes\.io)\//.test(third)
  );
}

export function ignoredPaths(body: ApiObject): readonly Pattern[] {
  const text = body.metadata.annotations?.[IGNORE];
  const patterns = text === undefined ? NONE : (parsePatterns(text) ?? NONE);
  // By now, a Secret's `stringData` has become `data`.
  return isSecret(body)
    ? patterns.map(([first = "", ...rest]) => [first === "stringData" ? "data" : first, ...rest])
    : patterns;
}

/** Whether the manifest leaves that field of its spec, or any part of it, to others. */
export function ignoresSpecField(manifest: ApiObject, field: string): boolean {
  return ignoredPaths(manifest).some(([first, second = field]) => first === "spec" && second === field);
}

/** The paths that name neither something in the manifest nor a field of its kind, as their text. */
export function unmatchedPaths(manifest: ApiObject, schema: Schema): string[] {
  const matches = ([segment, ...rest]: Pattern, value: Json | undefined, at: Schema): boolean => {
    if (segment === undefined) return true;
    if (typeof segment === "string") {
      const child = isObject(value) ? own(value, segment) : undefined;
      return (child !== undefined || isDeclared(at, segment)) && matches(rest, child, childSchema(at, segment));
    }
    const items = listAt(value).filter(
      (item) => segment.field === undefined || hasValue(item, segment.field, segment.value),
    );
    return (segment.field === undefined ? [...items, undefined] : items).some((item) =>
      matches(rest, item, itemSchema(at)),
    );
  };
  const spelt = (path: string, segment: Segment): string =>
    typeof segment === "string"
      ? childPath(path, segment)
      : `${path}[${segment.field === undefined ? "*" : `${segment.field}=${segment.value}`}]`;
  return ignoredPaths(manifest)
    .filter((pattern) => !matches(pattern, manifest, schema))
    .map((pattern) => pattern.reduce(spelt, ""));
}

export function withoutIgnored(body: ApiObject, patterns: readonly Pattern[]): ApiObject {
  return patterns.length === 0 ? body : withLiveIgnored(body, patterns, undefined, undefined, ANY);
}

/**
 * The body for an object that exists. An ignored value that we still own is sent as it is now, because leaving it out
 * would delete it. One that somebody else has taken is left out.
 */
export function withLiveIgnored(
  body: ApiObject,
  patterns: readonly Pattern[],
  live: ApiObject | undefined,
  ours: FieldSet | undefined,
  schema: Schema,
): ApiObject {
  const values: [Path, Json | undefined][] = [];
  const visit = (rest: Pattern, path: Path, at: Schema, current?: Json, fields?: FieldSet): void => {
    const [segment, ...deeper] = rest;
    const wanted = valueAt(body, path);
    // Inside an atomic value, leaving a field out would delete it, whoever owns the value now.
    const isWhole = isList(wanted) ? mergedAs(at, fields, wanted) === undefined : isAtomicMap(at);
    const isOursWhole = (isWhole && live !== undefined) || (fields !== undefined && isEmpty(fields));
    const within = (found: Json | undefined): FieldSet | undefined =>
      isObject(found) ? found : isOursWhole ? {} : undefined;
    if (segment === undefined) {
      if (wanted !== undefined) values.push([path, fields === undefined ? undefined : current]);
    } else if (typeof segment === "string") {
      const child = isObject(current) ? own(current, segment) : undefined;
      visit(deeper, [...path, segment], childSchema(at, segment), child, within(fields?.[`f:${segment}`]));
    } else if (isList(wanted)) {
      const list = mergedAs(at, fields, wanted);
      const items = isList(current) ? current : [];
      wanted.forEach((item, index) => {
        if (segment.field !== undefined && !hasValue(item, segment.field, segment.value)) return;
        const keys = list?.keys ?? (segment.field === undefined ? [] : [segment.field]);
        const liveItem =
          keys.length === 0 ? items[index] : items.find((each) => keys.every((key) => agree(item, each, key)));
        // An item that is new to the live object is created whole.
        if (liveItem === undefined && live !== undefined) return;
        visit(
          deeper,
          [...path, index],
          itemSchema(at),
          liveItem,
          within(list && new ItemFields(list, fields).of(item)),
        );
      });
    }
  };
  for (const pattern of patterns) visit(pattern, [], schema, live, ours);
  return values.length === 0 ? body : withValues(body, values);
}

/** An ignored field that we still own keeps its value when the manifest drops it, unless the struct around it goes too. */
export function withDroppedIgnored(
  body: ApiObject,
  patterns: readonly Pattern[],
  live: ApiObject,
  ours: FieldSet,
): ApiObject {
  const paths = patterns.filter((pattern): pattern is readonly string[] => pattern.every(isString));
  const dropped = paths.filter(
    (path) =>
      valueAt(body, path) === undefined &&
      objectAt(ours, ...path.map(memberOf)) !== undefined &&
      (path.length <= 2 || valueAt(body, path.slice(0, -1)) !== undefined),
  );
  return dropped.length === 0
    ? body
    : withValues(
        body,
        dropped.map((path) => [path, valueAt(live, path)]),
      );
}

function hasValue(item: Json, field: string, text: string): boolean {
  const value = valueAt(item, [field]);
  return (typeof value === "string" || typeof value === "number") && String(value) === text;
}

function agree(wanted: Json, live: Json, key: string): boolean {
  return valueAt(wanted, [key]) === undefined || valueAt(wanted, [key]) === valueAt(live, [key]);
}
