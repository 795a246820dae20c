// Servers and HTTP clients quote the request in their errors, whole or in part.
import { objectAt, type JsonObject } from "../model/json/json.js";

const MAX_MESSAGE = 800;
const FRAGMENT = 6;
const MASK = "***";

/** A refusal can quote a whole pod template, with the point at its very end. */
export function shortened(message: string): string {
  return message.length <= MAX_MESSAGE
    ? message
    : `${message.slice(0, MAX_MESSAGE / 2)} ... ${message.slice(-MAX_MESSAGE / 2)}`;
}

function spellings(encoded: string): string[] {
  try {
    const text = new TextDecoder().decode(Uint8Array.from(atob(encoded), (character) => character.charCodeAt(0)));
    return [encoded, text, JSON.stringify(text).slice(1, -1)];
  } catch {
    return [encoded];
  }
}

/** Masks every stretch of `message` that also occurs in one of the Secret's values, encoded or not. */
export function redact(message: string, secret: JsonObject): string {
  const text = shortened(message.replaceAll(/\[\]byte\{[^}]*\}?|\[(\d{1,3} ){2,}\d{1,3}\]/g, MASK));
  const values = Object.values(objectAt(secret, "data") ?? {}).flatMap((value) =>
    typeof value === "string" && value !== "" ? spellings(value) : [],
  );
  const hidden = Array.from({ length: text.length }, () => false);
  for (const value of values) {
    const width = Math.min(value.length, FRAGMENT);
    // Masking a one-letter value inside every word would give it away, and ruin the message.
    const standsAlone = (at: number): boolean =>
      width > 3 || !/\w/.test((text[at - 1] ?? "") + (text[at + width] ?? ""));
    for (let at = 0; width > 0 && at + width <= text.length; at++) {
      if (value.includes(text.slice(at, at + width)) && standsAlone(at)) hidden.fill(true, at, at + width);
    }
  }
  return hidden.map((isHidden, at) => (!isHidden ? text[at] : hidden[at - 1] ? "" : MASK)).join("");
}
