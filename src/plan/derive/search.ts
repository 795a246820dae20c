// Searches text for a Secret's values. It is the last resort, since it also finds ordinary words that a Secret contains.
import { textFromBase64 } from "../../model/base64.js";
import type { JsonObject } from "../../model/json/json.js";
import { secretValues } from "../../model/redact.js";

/** A text counts as a Secret's if it shares a stretch of this length with one. */
const STRETCH = 8;
/** A shorter value counts only if it is the whole text. */
const SHORTEST_PART = 4;
const BASE64 = /[A-Za-z0-9+/]{8,}={0,2}/g;

function stretchesOf(text: string): string[] {
  return Array.from({ length: text.length - STRETCH + 1 }, (_, at) => text.slice(at, at + STRETCH));
}

export function matcherOf(values: readonly string[]): (text: string) => boolean {
  const stretches = new Set(values.flatMap(stretchesOf));
  const short = values.filter(({ length }) => length < STRETCH);
  const matches = (text: string): boolean =>
    short.some((value) => (value.length < SHORTEST_PART ? text === value : text.includes(value))) ||
    stretchesOf(text).some((stretch) => stretches.has(stretch));
  return (text) => matches(text) || [...text.matchAll(BASE64)].some(([encoded]) => matches(textFromBase64(encoded)));
}

/** Each value of these Secrets, in every form in which a text may hold it. */
export function formsOf(secrets: readonly JsonObject[]): string[] {
  const values = secrets.flatMap(secretValues).filter(Boolean);
  return [...new Set([...values, ...values.map((value) => new URLSearchParams({ "": value }).toString().slice(1))])];
}
