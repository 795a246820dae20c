import * as t from "io-ts";
import { isObject, type Json, type JsonObject } from "../json/json.js";
import type { Labels } from "../object.js";
import type { Ref, Scope } from "../ref.js";

/** A codec from a type guard. Its name completes the sentence "expected ...". */
export function guard<T>(expected: string, is: (value: unknown) => value is T): t.Type<T> {
  return new t.Type(
    expected,
    is,
    (value, context) => (is(value) ? t.success(value) : t.failure(value, context)),
    t.identity,
  );
}

export function text(expected: string, pattern: RegExp): t.Type<string> {
  return guard(expected, (value): value is string => typeof value === "string" && pattern.test(value));
}

/** Like `t.partial`, but a misspelt key is an error instead of an option that silently does nothing. */
export function closed<P extends t.Props>(props: P): t.Type<t.TypeOfPartialProps<P>> {
  const open: t.Mixed = t.partial(props, "an object");
  const stray = guard(`one of the keys ${Object.keys(props).join(", ")}`, (_): _ is never => false);
  const strays = (value: unknown): string[] =>
    isObject(value) ? Object.keys(value).filter((key) => !Object.hasOwn(props, key) && value[key] !== undefined) : [];
  const is = (value: unknown): value is t.TypeOfPartialProps<P> => open.is(value) && strays(value).length === 0;
  const validate: t.Validate<unknown, t.TypeOfPartialProps<P>> = (value, context) => {
    if (is(value)) return t.success(value);
    const result = open.validate(value, context);
    const unknown = strays(value).map((key) => ({
      value: key,
      context: t.appendContext(context, key, stray, key),
      message: "unknown",
    }));
    return t.failures([...(result._tag === "Left" ? result.left : []), ...unknown]);
  };
  return new t.Type("an object", is, validate, t.identity);
}

/** An object with required and optional keys, and no others. */
export function struct<R extends t.Props, O extends t.Props>(
  required: R,
  optional: O,
): t.Type<t.TypeOfProps<R> & t.TypeOfPartialProps<O>> {
  const codec: t.Mixed = t.intersection(
    [t.type(required, "an object"), closed({ ...required, ...optional })],
    "an object",
  );
  return codec;
}

export function list<T>(item: t.Type<T>): t.Type<readonly T[]> {
  return t.readonlyArray(item, "a list");
}

export const ApiVersion = text(
  'an API version such as "v1" or "apps/v1"',
  /^(?:[a-z0-9][a-z0-9.-]*\/)?[a-z][a-z0-9-]*$/,
);
export const KindName = text('a kind such as "ConfigMap"', /^[A-Za-z][A-Za-z0-9-]*$/);
// The rule that every kind shares; it also keeps a name inside its own path segment.
export const Name = text('a name without "/" or "%", other than "." and ".."', /^(?!\.\.?$)[^/%\p{Surrogate}]+$/u);
export const Namespace = text("a namespace of lower-case letters, digits and dashes", /^(?:[a-z0-9][a-z0-9-]{0,62})?$/);

export const LabelKey = text(
  "a label or annotation key",
  /^(?:[a-z0-9][a-z0-9.-]*\/)?[A-Za-z0-9](?:[\w.-]{0,61}[A-Za-z0-9])?$/,
);
const LabelValue = text("a label value", /^(?:[A-Za-z0-9](?:[\w.-]{0,61}[A-Za-z0-9])?)?$/);

/** Labels to select by. They go into a query, where a comma or an operator would change the selection. */
export const Selector: t.Type<Labels> = t.record(LabelKey, LabelValue, "a map of labels");

export const AnyJson = guard("a JSON value", (value): value is Json => value !== undefined);
export const AnyObject = guard<JsonObject>("an object", isObject);

export const RefCodec: t.Type<Ref> = t.intersection(
  [
    t.type({ apiVersion: ApiVersion, kind: KindName, name: Name }, "an object"),
    t.partial({ namespace: Namespace }, "an object"),
  ],
  "an object",
);

export const ScopeCodec: t.Type<Scope> = t.intersection(
  [
    t.type({ apiVersion: ApiVersion, kind: KindName }, "an object"),
    t.partial({ namespace: Namespace, name: Name, matchLabels: Selector }, "an object"),
  ],
  "an object",
);

export const Callback = guard(
  "a function",
  (value): value is (...args: never[]) => unknown => typeof value === "function",
);

export function oneOf<K extends string>(...keys: readonly K[]): t.Type<K> {
  return t.keyof(Object.fromEntries(keys.map((key) => [key, null])) as Record<K, null>, `one of ${keys.join(", ")}`);
}
