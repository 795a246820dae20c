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
  const partial: t.Mixed = t.partial(props, "an object");
  const stray = guard(`one of the keys ${Object.keys(props).join(", ")}`, (_): _ is never => false);
  const strays = (value: unknown): string[] =>
    isObject(value) ? Object.keys(value).filter((key) => !Object.hasOwn(props, key) && value[key] !== undefined) : [];
  const is = (value: unknown): value is t.TypeOfPartialProps<P> => partial.is(value) && strays(value).length === 0;
  const validate: t.Validate<unknown, t.TypeOfPartialProps<P>> = (value, context) => {
    if (is(value)) return t.success(value);
    const result = partial.validate(value, context);
    const unknown = strays(value).map((key) => ({
      value: key,
      context: t.appendContext(context, key, stray, key),
      message: "unknown",
    }));
    return t.failures([...(result._tag === "Left" ? result.left : []), ...unknown]);
  };
  return new t.Type("an object", is, validate, t.identity);
}

type Struct<R extends t.Props, O extends t.Props> = t.TypeOfProps<R> & t.TypeOfPartialProps<O>;

/** An object with required and optional keys, and any others. */
export function open<R extends t.Props, O extends t.Props>(required: R, optional: O): t.Type<Struct<R, O>> {
  return t.intersection([t.type(required, "an object"), t.partial(optional, "an object")], "an object") as t.Mixed;
}

/** An object with required and optional keys, and no others. */
export function struct<R extends t.Props, O extends t.Props>(required: R, optional: O): t.Type<Struct<R, O>> {
  const onlyThese = closed({ ...required, ...optional });
  return t.intersection([t.type(required, "an object"), onlyThese], "an object") as t.Mixed;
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
export const Selector: t.Type<Labels> = t.intersection(
  [
    t.record(t.string, LabelValue, "a map of labels"),
    // `t.record` would pass over a bad key.
    guard(
      'label keys such as "app" or "example.com/tier"',
      (value): value is Labels => !isObject(value) || Object.keys(value).every(LabelKey.is),
    ),
  ],
  "a map of labels",
);

export const AnyJson = guard("a JSON value", (value): value is Json => value !== undefined);
export const AnyObject = guard<JsonObject>("an object", isObject);

const TYPE = { apiVersion: ApiVersion, kind: KindName };
export const RefCodec: t.Type<Ref> = open({ ...TYPE, name: Name }, { namespace: Namespace });
export const ScopeCodec: t.Type<Scope> = open(TYPE, { namespace: Namespace, name: Name, matchLabels: Selector });

export const Callback = guard(
  "a function",
  (value): value is (...args: never[]) => unknown => typeof value === "function",
);

export function oneOf<K extends string>(...keys: readonly K[]): t.Type<K> {
  return t.keyof(Object.fromEntries(keys.map((key) => [key, null])) as Record<K, null>, `one of ${keys.join(", ")}`);
}
