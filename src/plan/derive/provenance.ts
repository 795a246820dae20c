// Finds the text that `derive` has taken from a Secret. It calls `derive` again with every Secret's value changed, and what
// changes with those values has come from them.
import { fromBase64, textFromBase64, toBase64 } from "../../model/base64.js";
import { textsOf } from "../../model/calls.js";
import { mapValues } from "../../model/json/copy.js";
import { isList, isObject, NONE, objectAt, valueAt, type Json } from "../../model/json/json.js";
import type { Live } from "../../model/live.js";
import { isSecret, type ApiObject } from "../../model/object.js";
import type { CallResult } from "../input/calls.js";
import type { Provenance } from "../input/derived.js";
import { formsOf, matcherOf } from "./search.js";

/** What one call of `derive` has returned, by the key of each object. */
export interface Output {
  readonly objects: ReadonlyMap<string, readonly Json[]>;
  readonly reasons: ReadonlyMap<string, readonly Json[]>;
}

/** Each letter, digit and byte beyond ASCII becomes the next of its sort, so that a URL or a number still looks like one. */
function scrambled(encoded: string): string {
  const next = (character: string): string => WRAPS[character] ?? String.fromCharCode(character.charCodeAt(0) + 1);
  return btoa((fromBase64(encoded) ?? "").replaceAll(/[A-Za-z0-9\x80-\xff]/g, next));
}

const WRAPS: Readonly<Record<string, string>> = { z: "a", Z: "A", 9: "0", "\xff": "\x80" };

export function withScrambledSecrets(live: Live): Live {
  return {
    ...live,
    get: (ref) => {
      const object = live.get(ref);
      return (object && withScrambledValues(object)) as never;
    },
    list: (selection) => live.list(selection).map(withScrambledValues) as never,
    generated: (value) => scrambledTexts(live.generated(value)) as string,
    previous: (at) => scrambledTexts(live.previous(at)) as string | undefined,
    result: (call) => scrambledTexts(live.result(call)) as never,
  };
}

function scrambledTexts(value: Json | undefined): Json | undefined {
  if (isList(value)) return value.map((item) => scrambledTexts(item) ?? null);
  if (isObject(value)) return mapValues(value, scrambledTexts);
  if (typeof value === "number") return textsOf(value).length > 0 ? value + 1 : value;
  return typeof value === "string" ? textFromBase64(scrambled(toBase64(value))) : value;
}

/** The results of calls are as secret as a Secret's values, so they are masked as if one held them. */
export function asSecret(results: ReadonlyMap<string, CallResult | undefined>): readonly ApiObject[] {
  const texts = [...results.values()].flatMap((each) => textsOf(each?.value));
  const data = Object.fromEntries(texts.map(toBase64).entries());
  return texts.length === 0 ? NONE : [{ apiVersion: "v1", kind: "Secret", metadata: { name: "results" }, data }];
}

function withScrambledValues(object: ApiObject): ApiObject {
  if (!isSecret(object) || !isObject(object.data)) return object;
  return { ...object, data: mapValues(object.data, (value) => (typeof value === "string" ? scrambled(value) : value)) };
}

/**
 * `other` is the output with scrambled values. Where it has no counterpart, as when `derive` threw or took another branch,
 * the text is searched instead. So it is everywhere for `untraceable` Secrets.
 */
export function provenanceOf(
  output: Output,
  other: Output,
  secrets: readonly ApiObject[],
  untraceable: readonly ApiObject[],
): Provenance {
  const forms = formsOf(secrets);
  const unchanged = secrets.map((each) => ({
    ...each,
    data: mapValues(objectAt(each, "data") ?? {}, (value) =>
      typeof value === "string" && scrambled(value) === value ? value : undefined,
    ),
  }));
  const [holdsAny, holdsUntraceable] = [matcherOf(forms), matcherOf(formsOf([...untraceable, ...unchanged]))];
  const textsIn = (value: Json | undefined, counterpart: Json | undefined): string[] => {
    if (typeof value === "string")
      return (counterpart === undefined ? holdsAny(value) : value !== counterpart || holdsUntraceable(value))
        ? [value]
        : [];
    if (isList(value)) return value.flatMap((item, index) => textsIn(item, valueAt(counterpart, [index])));
    return Object.entries(isObject(value) ? value : {}).flatMap(([key, child]) => {
      const twin = valueAt(counterpart, [key]);
      const isSecretKey = twin === undefined && forms.some((form) => form.length >= 8 && key.includes(form));
      return [...(isSecretKey ? [key] : []), ...textsIn(child, twin)];
    });
  };
  const compared = (part: keyof Output): ReadonlyMap<string, readonly string[]> =>
    new Map(
      [...output[part]]
        .map(([key, value]) => [key, textsIn(value, other[part].get(key))] as const)
        .filter(([, texts]) => texts.length > 0),
    );
  return { texts: compared("objects"), reasons: compared("reasons") };
}
