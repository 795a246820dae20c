// Values that are made once and kept in a Secret. The Secret is their only memory.
import { hkdf } from "@noble/hashes/hkdf.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import * as t from "io-ts";
import { toBase64 } from "../../model/base64.js";
import { guard, Name, Namespace, open, struct, text } from "../../model/decode/codecs.js";
import { DISPOSABLE, GENERATED, KEEP } from "../../model/format.js";
import { canonical, objectAt, parseJson, sorted, stringAt, valueAt } from "../../model/json/json.js";
import type { Generated } from "../../model/live.js";
import { isSecret, type ApiObject } from "../../model/object.js";
import { identityOf, keyOf, type Identity } from "../../model/ref.js";
import type { NewValue } from "../input/derived.js";

const LETTERS_AND_DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
const MAX_LENGTH = 1024;

const lettersOf = (alphabet: string): string[] => [...new Set(alphabet)];

const PLACE = { secret: Name, key: text("a key of letters, digits, dots, dashes and underscores", /^[\w.-]+$/) };

/** It is open, so that one object can be given to both `generated` and `previous`. */
export const PreviousCodec = open(PLACE, { namespace: Namespace });

export const GeneratedCodec: t.Type<Generated> = struct(PLACE, {
  rotate: t.string,
  length: guard(
    `a length from 1 to ${MAX_LENGTH}`,
    (value): value is number => Number.isInteger(value) && Number(value) >= 1 && Number(value) <= MAX_LENGTH,
  ),
  alphabet: guard(
    "at least two different characters",
    (value): value is string => typeof value === "string" && lettersOf(value).length > 1,
  ),
  namespace: Namespace,
  keep: t.boolean,
});

export interface Value extends NewValue {
  /** The `rotate` text that it was made for. */
  readonly rotate: string;
  readonly isNew: boolean;
  readonly keep: boolean;
  /** It is in a Secret that is not ours. */
  readonly isSupplied?: true;
}

/** The `rotate` text for which the value was made, if the Secret says so. */
export function madeFor(key: string, live: ApiObject | undefined): string | undefined {
  const text = valueAt(parseJson(live?.metadata.annotations?.[GENERATED] ?? "{}"), [key]);
  return typeof text === "string" ? text : undefined;
}

/** A value that we have no note on was there before us, or has lost its annotation in a restore. It stays. */
export function storedValue(
  { key, rotate, keep = true }: Omit<Generated, "secret">,
  secret: Identity,
  live: ApiObject | undefined,
): Value | undefined {
  const encoded = stringAt(live, "data", key);
  const last = madeFor(key, live);
  if (encoded === undefined || (rotate && last !== undefined && last !== rotate)) return undefined;
  return { secret, key, encoded, rotate: rotate || last || "", isNew: false, keep };
}

/** The generated values in a live Secret that may open data. */
export function lastingValues(live: ApiObject | undefined): Value[] {
  const { [GENERATED]: text, [DISPOSABLE]: disposable = "" } = live?.metadata.annotations ?? {};
  if (live === undefined || text === undefined || !isSecret(live)) return [];
  const keys = Object.keys(objectAt(parseJson(text)) ?? {}).filter((key) => !disposable.split(",").includes(key));
  return keys.flatMap((key) => storedValue({ key }, identityOf(live), live) ?? []);
}

/** HKDF-SHA256, read as one number with 128 bits to spare, so that no character is likelier than another. */
export function newValue(asked: Generated, secret: Identity, entropy: Uint8Array | string, setId: string): Value {
  const { key, rotate = "", length = 32, alphabet = LETTERS_AND_DIGITS } = asked;
  const letters = lettersOf(alphabet);
  const seed = typeof entropy === "string" ? utf8ToBytes(entropy) : entropy;
  const size = Math.ceil((length * Math.log2(letters.length)) / 8) + 16;
  const bytes = hkdf(sha256, seed, utf8ToBytes(setId), utf8ToBytes(canonical([keyOf(secret), key, rotate])), size);
  const [number, base] = [BigInt(`0x${bytesToHex(bytes)}`), BigInt(letters.length)];
  const value = Array.from({ length }, (_, place) => letters[Number((number / base ** BigInt(place)) % base)]).join("");
  return { secret, key, encoded: toBase64(value), rotate, isNew: true, keep: asked.keep ?? true };
}

/** A fragment, so that the caller's own manifest of the Secret can add labels and other keys. */
export function secretOf(values: readonly [Value, ...Value[]], outlivesOwner: boolean): ApiObject {
  const [{ secret }] = values;
  const disposable = sorted(values.filter(({ keep }) => !keep).map(({ key }) => key)).join();
  const annotations = {
    [GENERATED]: canonical(Object.fromEntries(values.map(({ key, rotate }) => [key, rotate]))),
    ...(disposable && { [DISPOSABLE]: disposable }),
    ...(outlivesOwner && { [KEEP]: "true" }),
  };
  const data = Object.fromEntries(values.map(({ key, encoded }) => [key, encoded]));
  return {
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: secret.name, namespace: secret.namespace, annotations },
    data,
  };
}
