import { isNonEmpty } from "fp-ts/lib/Array.js";
import { getApplicativeValidation, isLeft, left, right, type Either } from "fp-ts/lib/Either.js";
import { getSemigroup, type NonEmptyArray } from "fp-ts/lib/NonEmptyArray.js";
import type * as t from "io-ts";
import { childPath, isObject, NONE, stringAt, type Json } from "../json/json.js";
import { describe } from "../ref.js";

/** Something wrong with the input itself, whatever the state of the cluster. It never quotes a Secret's value. */
export interface InputError {
  readonly code: "invalid" | "conflict" | "cycle" | "limit" | "callback";
  /** Where in the input, as `objects[3]`. A conflict names both places. */
  readonly at: readonly string[];
  /** The object there, as `Deployment shop/web`, as far as it can be told. */
  readonly object?: string;
  /** The field within it, as `spec.replicas`. */
  readonly field?: string;
  readonly cause: string;
  readonly remedy: string;
}

export type InputErrors = NonEmptyArray<InputError>;

/** An `InputError` from code that sees one object, and does not know where in the input it is. */
export type FieldError = Pick<InputError, "field" | "cause" | "remedy">;

/** A value, or everything that is wrong with the input that it was to come from. */
export type Checked<T> = Either<InputErrors, T>;

/** Lets `sequenceS` and `sequenceT` report the errors of all their parts, in order. */
export const Validation = getApplicativeValidation(getSemigroup<InputError>());

export function errorsOf(checked: Checked<unknown>): readonly InputError[] {
  return isLeft(checked) ? checked.left : NONE;
}

export function unlessErrors<T>(errors: readonly InputError[], value: T): Checked<T> {
  const all = [...errors];
  return isNonEmpty(all) ? left(all) : right(value);
}

/** For the few public functions that return no Either: throws a `TypeError` that tells of the first error. */
export function orThrow<T>(caller: string, checked: Checked<T>): T {
  if (!isLeft(checked)) return checked.right;
  const [{ at, field, cause, remedy }] = checked.left;
  throw new TypeError(`${caller}: ${[...at, ...(field ? [field] : [])].join(".")}: ${cause}. ${remedy}`);
}

/** Names an object that may be malformed. */
export function labelOf(value: unknown): string | undefined {
  const object = value as Json;
  const [kind, name] = [stringAt(object, "kind"), stringAt(object, "metadata", "name")];
  if (name === undefined) return kind;
  return describe({ kind: kind ?? "object", namespace: stringAt(object, "metadata", "namespace"), name });
}

/** Says what a value is without showing it, since it may be secret. */
export function typeName(value: unknown): string {
  if (value === null || value === undefined) return value === null ? "null" : "nothing";
  if (value === "") return "an empty string";
  return Array.isArray(value) ? "a list" : isObject(value) ? "an object" : `a ${typeof value}`;
}

const PLAIN: Readonly<Record<string, string>> = { string: "a string", number: "a number", boolean: "true or false" };

/** The value itself if it fits `codec`, or else one error for each field that does not. */
export function decode<T>(codec: t.Type<T>, value: unknown, at: string, object?: string): Checked<T> {
  if (codec.is(value)) return right(value);
  const result = codec.decode(value);
  return unlessErrors(errorsAmong(isLeft(result) ? result.left : [], at, object), value as T);
}

export function errorsAmong(failures: t.Errors, at: string, object?: string): InputError[] {
  const errors = new Map<string, InputError>();
  for (const failure of failures) {
    const field = fieldOf(failure.context);
    if (errors.has(field)) continue;
    errors.set(field, {
      code: "invalid",
      at: [at],
      ...(object && { object }),
      ...(field && { field }),
      ...wording(failure),
    });
  }
  return [...errors.values()];
}

function wording({ context, value, message }: t.ValidationError): FieldError {
  const name = context.at(-1)?.type.name ?? "";
  const expected = PLAIN[name] ?? name;
  if (message === "unknown") return { cause: "this key means nothing here", remedy: `Remove it, or use ${expected}.` };
  const remedy = `Set it to ${expected}.`;
  if (value === undefined) return { cause: "it is missing", remedy };
  const quote = name === "string" && (typeof value === "number" || typeof value === "boolean");
  const isWrongText =
    typeof value === "string" &&
    value !== "" &&
    PLAIN[name] === undefined &&
    !/^(an object|a list|a map|a function)/.test(name);
  if (isWrongText) return { cause: "this text is not allowed here", remedy };
  return { cause: `expected ${expected}, found ${typeName(value)}`, remedy: quote ? "Put it in quotes." : remedy };
}

function fieldOf(context: t.Context): string {
  let path = "";
  for (let index = 1; index < context.length; index++) {
    const [parent, entry] = [context[index - 1], context[index]];
    const tag = (parent?.type as { _tag?: string } | undefined)?._tag;
    // Members of unions and intersections are numbered too, but they are no part of the value.
    if (entry === undefined || tag === "UnionType" || tag === "IntersectionType") continue;
    path = childPath(path, Array.isArray(parent?.actual) ? Number(entry.key) : entry.key);
  }
  return path;
}
