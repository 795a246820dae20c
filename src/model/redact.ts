// Servers and HTTP clients quote the request in their errors, whole or in part.
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { fromBase64, textFromBase64, toBase64 } from "./base64.js";
import { objectAt, type JsonObject } from "./json/json.js";

const MAX_MESSAGE = 800;
const FRAGMENT = 6;
/** A longer value is no password, and would make too large a pattern. */
const MAX_PASSWORD = 512;
const MASK = "***";

/** Cutting or masking text can leave half of a character, which a server refuses. */
export function wholeCharacters(text: string): string {
  return text.replaceAll(/\p{Surrogate}/gu, "");
}

/** As much of a text as a condition or an Event should hold. */
export function asMessage(text: string): string {
  return wholeCharacters(text.slice(0, 1024));
}

/** A refusal can quote a whole pod template, with the reason at its very end. */
export function shortened(message: string): string {
  return message.length <= MAX_MESSAGE
    ? message
    : wholeCharacters(`${message.slice(0, MAX_MESSAGE / 2)} ... ${message.slice(-MAX_MESSAGE / 2)}`);
}

/** Each value of a Secret, in every form in which a message may quote it. */
export function secretValues(secret: JsonObject): string[] {
  return Object.values(objectAt(secret, "data") ?? {}).flatMap((encoded) => {
    if (typeof encoded !== "string") return [];
    const bytes = fromBase64(encoded) ?? "";
    const text = textFromBase64(encoded);
    return [...new Set([encoded, bytes, text, JSON.stringify(text).slice(1, -1)])];
  });
}

/** Masks every stretch of `message` that also occurs in one of the Secret's values, encoded or not. */
export function redact(message: string, secret: JsonObject): string {
  return withoutTexts(message, secretValues(secret));
}

export function withoutTexts(message: string, values: readonly string[]): string {
  const text = shortened(message.replaceAll(/\[\]byte\{[^}]*\}?|\[(\d{1,3} ){2,}\d{1,3}\]/g, MASK));
  const hidden = Array.from({ length: text.length }, () => false);
  for (const { plain, starts } of readingsOf(text))
    for (const value of values) {
      const width = Math.min(value.length, FRAGMENT);
      // Masking a one-letter value inside every word would give it away, and ruin the message.
      const standsAlone = (at: number): boolean =>
        width > 3 || !/\w/.test((plain[at - 1] ?? "") + (plain[at + width] ?? ""));
      for (let at = 0; width > 0 && at + width <= plain.length; at++)
        if (value.includes(plain.slice(at, at + width)) && standsAlone(at))
          hidden.fill(true, starts[at], starts[at + width]);
    }
  return wholeCharacters(hidden.map((isHidden, at) => (!isHidden ? text[at] : hidden[at - 1] ? "" : MASK)).join(""));
}

interface Reading {
  readonly plain: string;
  /** Where in the message each character of `plain` begins, and where the last one ends. */
  readonly starts: readonly number[];
}

const ESCAPE_OR_UNIT = /\\(?:u[\da-f]{4}|x[\da-f]{2}|[^])|[^]/gi;
const CONTROLS: Readonly<Record<string, string>> = { n: "\n", r: "\r", t: "\t" };
/** A server quotes what a webhook has quoted. */
const MAX_QUOTINGS = 3;

/** The message as it is, and with each layer of Go's or JSON's escapes undone. */
function readingsOf(message: string): Reading[] {
  let last: Reading = { plain: message, starts: Array.from({ length: message.length + 1 }, (_, at) => at) };
  const readings = [last];
  while (last.plain.includes("\\") && readings.length <= MAX_QUOTINGS) readings.push((last = unescaped(last)));
  return readings;
}

function unescaped({ plain, starts }: Reading): Reading {
  const units = [...plain.matchAll(ESCAPE_OR_UNIT)];
  const meant = units.map(([unit]) =>
    unit.length > 2 ? String.fromCharCode(parseInt(unit.slice(2), 16)) : (CONTROLS[unit[1] ?? ""] ?? unit.at(-1)),
  );
  return {
    plain: meant.join(""),
    starts: [...units.map(({ index }) => index), plain.length].map((at) => starts[at] ?? 0),
  };
}

/** The other forms in which a client may quote a value. Those of a very short one would match by chance. */
export function encodingsOf(text: string): string[] {
  const whole = wholeCharacters(text);
  const forms = [encodeURIComponent(whole), toBase64(whole).replace(/=+$/, ""), bytesToHex(utf8ToBytes(whole))];
  return whole.length < FRAGMENT ? [] : forms.filter((form) => form !== text);
}

/** The percent-encoded parts of a URL, as they were before. */
export function decodedParts(text: string): string[] {
  const encoded = text.split(/[\s:@/?&=#;]/).filter((part) => /%[\dA-F]{2}/i.test(part));
  const readings = encoded.flatMap((part) => [part, part.replaceAll("+", "%2B")]);
  return [...new Set(readings.map((part) => new URLSearchParams(`part=${part}`).get("part") ?? ""))];
}

/** Whether quoting may cut a value into pieces that are too short for `withoutTexts` to find. */
export function mayBeEscaped(value: string): boolean {
  return value.length >= FRAGMENT && value.length <= MAX_PASSWORD && /[^\w.-]/.test(value);
}

/** Matches the value with any of its punctuation doubled, after backslashes, encoded for a URL or a form, or as a JSON escape. */
function howeverEscaped(value: string): RegExp | string {
  if (value.length > MAX_PASSWORD) return value;
  const eitherCase = (hex: string): string => hex.replaceAll(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);
  const pattern = value.replaceAll(/([^A-Za-z0-9])\1*/gu, (run, character: string) => {
    const count = run.length / character.length;
    if (character === "\\") return `(?:\\\\|%5[cC]){${count},${count * 8}}`;
    const units = character.split("").map((unit) => unit.charCodeAt(0).toString(16).padStart(4, "0"));
    const forms = [
      ...(character === " " ? ["\\+"] : []),
      eitherCase(bytesToHex(utf8ToBytes(character)).replaceAll(/../g, "%$&")),
      units.map((unit) => `\\\\{1,4}u${eitherCase(unit)}`).join(""),
      `\\\\{0,7}${units.map((unit) => `\\u${unit}`).join("")}`,
    ];
    return `(?:${forms.join("|")}){${count},${count * 2}}`;
  });
  return new RegExp(pattern, "g");
}

/** Masks the password of any URL, and these values where they stand whole, so that no word is hidden for resembling one. */
export function withoutWhole(message: string, values: readonly string[]): string {
  const longestFirst = values.toSorted((one, other) => other.length - one.length);
  const masked = longestFirst.reduce((text, value) => text.replaceAll(howeverEscaped(value), MASK), message);
  return masked.replaceAll(/(:\/\/[^\s:/@]*:)[^\s@]+@/g, `$1${MASK}@`);
}

/** Masks base64 that holds one of the values among other text, as the header "Basic …" does. */
export function withoutEncoded(message: string, values: readonly string[]): string {
  return message.replaceAll(/[\w+/-]{8,}={0,2}/g, (word) => {
    const text = textFromBase64(word.replaceAll("-", "+").replaceAll("_", "/"));
    return values.some((value) => value.length >= FRAGMENT && text.includes(value)) ? MASK : word;
  });
}

/** Masks each long word in which the case changes more often than it does in CamelCase, as in a generated password. */
export function withoutRandomWords(message: string): string {
  const syllablesIn = (word: string): number => word.match(/[A-Z]?[a-z]+|[A-Z]+|\d+/g)?.length ?? 0;
  const isRandom = (word: string): boolean => /[A-Z]/.test(word) && syllablesIn(word) > word.length / 4;
  return message.replaceAll(/[A-Za-z\d]{20,}/g, (word) => (isRandom(word) ? MASK : word));
}

/** A word or a very short text, which masking must leave readable. */
export const ORDINARY = /^(?:.{0,3}|\W?[A-Za-z][a-z]{0,14}\W?)$/;

/** Under a key such as `password`, even an ordinary word is one. */
export function mayBeCredential(key: string, value: string): boolean {
  return /pass|pwd?\b|secret|token|key|auth|cred/i.test(key) || !ORDINARY.test(value);
}

/** In a URL, after a key such as `password`, or last in a line of fields as in `.pgpass`. The password is the first group. */
const PASSWORD_PLACES = [
  /:\/\/[^\s:/@]*:([^\s@]+)@/g,
  /(?:pass(?:word|wd|phrase)?|pwd|secret|token|key|auth)["']?[ \t]*[=:>][ \t]*("[^"\n]+"|'[^'\n]+'|[^\s,;&<"'{]+)/gi,
  /(?:pass(?:word|wd)?|secret|token|auth)[ \t]+(\S+)$/gim,
  /^(?:[^\s:/]+:)+([^\s:/]{6,})$/gm,
];

/** The passwords in a value that holds more than one thing, such as a configuration file. */
export function passwordsIn(text: string): string[] {
  return PASSWORD_PLACES.flatMap((place) => [...text.matchAll(place)])
    .map(([, found = ""]) => found.replace(/^(["'])(.*)\1$/, "$2"))
    .filter((found) => !/^(?:true|false|null|none)$/i.test(found));
}
