// Finds the text that `derive` has taken from a Secret. It calls `derive` again with every Secret's value changed, and what
// changes with those values has come from them.
import { fromBase64, textFromBase64, toBase64 } from "../../model/base64.js";
import { textsOf } from "../../model/calls.js";
import { mapValues } from "../../model/json/copy.js";
import { equal, isList, isObject, NONE, objectAt, sorted, valueAt, type Json } from "../../model/json/json.js";
import type { Live } from "../../model/live.js";
import { isSecret, type ApiObject } from "../../model/object.js";
import { parseKey } from "../../model/ref.js";
import type { CallResult } from "../input/calls.js";
import type { Provenance } from "../input/derived.js";
import { guessableValues } from "../input/guessable.js";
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

/** Default: all values, and the results of calls. */
export function withScrambledSecrets(live: Live, only?: ReadonlySet<string>): Live {
  const changed = (encoded: string): string =>
    only?.has(textFromBase64(encoded)) === false ? encoded : scrambled(encoded);
  return {
    ...live,
    get: (ref) => {
      const object = live.get(ref);
      return (object && withChangedValues(object, changed)) as never;
    },
    list: (selection) => live.list(selection).map((each) => withChangedValues(each, changed)) as never,
    generated: (value) => changedTexts(live.generated(value), changed) as string,
    previous: (at) => changedTexts(live.previous(at), changed) as string | undefined,
    result: (call) => changedTexts(live.result(call), changed) as never,
  };
}

type Change = (encoded: string) => string;

function changedTexts(value: Json | undefined, changed: Change): Json | undefined {
  if (isList(value)) return value.map((item) => changedTexts(item, changed) ?? null);
  if (isObject(value)) return mapValues(value, (each) => changedTexts(each, changed));
  if (typeof value === "number")
    return textsOf(value)
      .map(toBase64)
      .some((each) => changed(each) !== each)
      ? value + 1
      : value;
  return typeof value === "string" ? textFromBase64(changed(toBase64(value))) : value;
}

/** The results of calls are as secret as a Secret's values, so they are masked as if one held them. `uid` is their salt. */
export function asSecret(results: ReadonlyMap<string, CallResult | undefined>, uid?: string): readonly ApiObject[] {
  const texts = [...results.values()].flatMap((each) => textsOf(each?.value));
  const data = Object.fromEntries(texts.map(toBase64).entries());
  return texts.length === 0
    ? NONE
    : [{ apiVersion: "v1", kind: "Secret", metadata: { name: "results", ...(uid && { uid }) }, data }];
}

function withChangedValues(object: ApiObject, changed: Change): ApiObject {
  if (!isSecret(object) || !isObject(object.data)) return object;
  return { ...object, data: mapValues(object.data, (value) => (typeof value === "string" ? changed(value) : value)) };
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
): Omit<Provenance, "salts"> {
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

/** `outputWith` calls `derive` with only these values changed. That takes a call for each Secret, so it is done only for Jobs. */
export function saltsOfJobs(
  output: Output,
  { texts }: Pick<Provenance, "texts">,
  secrets: readonly ApiObject[],
  outputWith: (only: ReadonlySet<string>) => Output,
): Provenance["salts"] {
  const jobs = [...texts.keys()].filter((key) => parseKey(key)?.kind === "Job");
  const others = (jobs.length === 0 ? NONE : secrets).flatMap((secret) => {
    const [{ uid }, values] = [secret.metadata, guessableValues(secret)];
    return uid === undefined || values.length === 0 ? NONE : { uid, other: outputWith(new Set(values)) };
  });
  const saltsOf = (key: string): readonly string[] =>
    sorted(others.flatMap(({ uid, other }) => (equal(other.objects.get(key), output.objects.get(key)) ? NONE : uid)));
  return new Map(jobs.map((key) => [key, saltsOf(key)]));
}
