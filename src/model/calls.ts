// What is remembered of outside calls. The owner lists them, and one Secret of the set has their inputs and results.
import { utf8ToBytes } from "@noble/hashes/utils.js";
import { isLeft, left, right, tryCatch, type Either } from "fp-ts/lib/Either.js";
import { constant } from "fp-ts/lib/function.js";
import * as t from "io-ts";
import { textFromBase64, toBase64 } from "./base64.js";
import { AnyJson, list, RefCodec } from "./decode/codecs.js";
import { shortHash } from "./format.js";
import { canonical, objectAt, parseJson, sorted, stringAt, type Json, type JsonObject } from "./json/json.js";
import type { ApiObject } from "./object.js";
import type { Ref } from "./ref.js";

const Version = t.literal(1);

/** A call's identity among those of its owner. */
export interface CallName {
  readonly name: string;
  readonly id: string;
}

/** A call as the owner lists it. */
export interface RecordedCall extends CallName {
  readonly undo?: { readonly name: string; readonly after: readonly Ref[]; readonly order: number };
}

export const RecordedCallCodec: t.Type<RecordedCall> = t.intersection([
  t.type({ name: t.string, id: t.string }),
  t.partial({ undo: t.type({ name: t.string, after: list(RefCodec), order: t.number }) }),
]);

/** Of one input or one result, as JSON. */
export const MAX_CALL_BYTES = 64 * 1024;

/** Each call has up to three keys in the Secret, so that a write for one call cannot overwrite another's. */
const PARTS = {
  /** Written before the function runs. A call with an undo has a copy of its record here, in case the owner loses that.
   * `earlier` has the possible credentials of earlier inputs, which the function's errors may still quote. */
  started: t.intersection([
    t.type({ v: Version }),
    t.partial({ input: AnyJson, earlier: list(t.string), call: RecordedCallCodec, ownerUid: t.string }),
  ]),
  /** What the function returned last. */
  returned: t.intersection([t.type({ v: Version }), t.partial({ value: AnyJson })]),
  /** Removed before the function runs with another input, and written once it has succeeded. */
  ended: t.intersection([
    t.type({ v: Version }),
    t.partial({ inputHash: t.string, at: t.number, ownerUid: t.string, undone: t.literal(true) }),
  ]),
};

type Part = keyof typeof PARTS;

export type StoredCall = { readonly [Name in Part]: t.TypeOf<(typeof PARTS)[Name]> | undefined };

export function callKey({ name, id }: CallName): string {
  return shortHash(canonical([name, id]));
}

export function dataKey(call: CallName, part: Part): string {
  return `${callKey(call)}.${part}`;
}

/** A part that is damaged counts as missing, which at worst repeats the call. */
export function storedCall(secret: ApiObject | undefined, call: CallName): StoredCall {
  return storedUnder(callKey(call), secret);
}

export function storedCalls(secret: ApiObject | undefined): StoredCall[] {
  return sorted(Object.keys(objectAt(secret, "data") ?? {}).map(callKeyIn)).map((key) => storedUnder(key, secret));
}

export function callKeyIn(keyOfData: string): string {
  return keyOfData.replace(/\..*/, "");
}

function storedUnder(key: string, secret: ApiObject | undefined): StoredCall {
  const read = <T>(part: Part, codec: t.Type<T>): T | undefined => {
    const encoded = stringAt(secret, "data", `${key}.${part}`);
    const value = encoded === undefined ? undefined : parseJson(textFromBase64(encoded));
    return codec.is(value) ? value : undefined;
  };
  return {
    started: read("started", PARTS.started),
    returned: read("returned", PARTS.returned),
    ended: read("ended", PARTS.ended),
  };
}

/** The value for one key of the Secret's `data`. */
export function encodePart(fields: JsonObject): string {
  return toBase64(canonical({ v: 1, ...fields }));
}

export function hashOfInput(input: Json | undefined): string {
  return shortHash(canonical({ input }));
}

/** The value as `JSON.stringify` sees it. On the left is why it cannot be stored. */
export function asStorable(value: unknown): Either<string, Json | undefined> {
  const text = tryCatch((): string | undefined => JSON.stringify(value), constant("it is not JSON"));
  if (isLeft(text) || text.right === undefined) return text;
  const { length } = utf8ToBytes(text.right);
  return length > MAX_CALL_BYTES
    ? left(`it takes ${length} bytes as JSON, and the limit is ${MAX_CALL_BYTES}`)
    : right(parseJson(text.right));
}

export function describeCall({ name, id }: CallName): string {
  return id === "" ? `the call ${name}` : `the call ${name} for ${id}`;
}

/** A key that is long and has a digit is no field's name. */
const TOKEN = /^(?=.*\d)\S{12,}$/;

/** Every text in a value, and every key or number that is long enough to be a secret. */
export function textsOf(value: Json | undefined): string[] {
  if (typeof value === "object" && value !== null)
    return [...Object.keys(value).filter((key) => TOKEN.test(key)), ...Object.values(value).flatMap(textsOf)];
  return typeof value === "string" || (typeof value === "number" && Math.abs(value) >= 1000) ? [String(value)] : [];
}

export function anyHasUndo(calls: readonly { readonly undo?: unknown }[]): boolean {
  return calls.some(({ undo }) => undo);
}
