// What no report may show. It is gathered over all runs of a check, since a report may quote any of them.
import { fromBase64, textFromBase64 } from "../../../model/base64.js";
import { isList, isObject, objectAt, parseJson, stringAt, type Json } from "../../../model/json/json.js";
import { isSecret, type ApiObject } from "../../../model/object.js";
import { encodingsOf, withoutEncoded, withoutWhole } from "../../../model/redact.js";
import type { Request } from "../../../model/send.js";
import { keyOfObject } from "../../laws/world.js";
import { credentialsIn, passwordsIn, SECRET_FIELD } from "./credentials.js";

/** A shorter value, or a shorter line of one, also occurs in ordinary text. */
const [SHORTEST, SHORTEST_LINE] = [4, 12];
/** Masking is costly, so the texts of one report are masked as one. */
const BETWEEN_TEXTS = "\n\0\n";

export class Secrets {
  readonly #values = new Set<string>();
  readonly #names = new Set<string>();

  add(values: readonly string[]): void {
    for (const value of values) this.#values.add(value);
  }

  sawVariables(variables: Readonly<Record<string, string | undefined>>): void {
    // A short number, as in MAX_TOKENS=4096, is a setting.
    for (const [name, value = ""] of Object.entries(variables))
      if (!/^\d{0,5}$/.test(value)) this.add(credentialsIn(name, value));
  }

  sawSpec(value: Json | undefined, name = ""): void {
    if (typeof value === "string") this.add(SECRET_FIELD.test(name) ? [value] : passwordsIn(value));
    else if (isList(value)) for (const item of value) this.sawSpec(item, name);
    else if (isObject(value))
      for (const [key, each] of Object.entries(value))
        this.sawSpec(each, key === "value" ? (stringAt(value, "name") ?? name) : key);
  }

  sawObject(object: ApiObject): void {
    this.#names.add(keyOfObject(object));
    if (isSecret(object)) this.#sawData(object);
  }

  /** A fault may keep a write from being stored, after the program has logged its values. */
  sawRequest({ path, body }: Request): void {
    if (body && /\/secrets(?:[/?]|$)/.test(path)) this.#sawData(parseJson(body));
  }

  mask(texts: readonly string[]): string[] {
    const names = [...this.#names].join("\n");
    // Masking a value that is also in a name would hide nothing, and would garble the paths of requests.
    const values = [...new Set([...this.#values].flatMap(partsOf))].filter(
      (value) => value.length >= SHORTEST && !names.includes(value),
    );
    const text = withoutEncoded(withoutBytes(texts.join(BETWEEN_TEXTS), values), values);
    return texts.length === 0 ? [] : withoutWhole(text, [...new Set(values.flatMap(formsOf))]).split(BETWEEN_TEXTS);
  }

  #sawData(secret: Json | undefined): void {
    const textsAt = (field: string): string[] =>
      Object.values(objectAt(secret, field) ?? {}).filter((each) => typeof each === "string");
    this.add([
      ...textsAt("data").flatMap((each) => [each, textFromBase64(each), fromBase64(each) ?? ""]),
      ...textsAt("stringData"),
    ]);
  }
}

const BYTE_LIST = /\b(?:0x[\da-f]{1,2}|\d{1,3})(?:[,\s]+(?:0x[\da-f]{1,2}|\d{1,3})\b){3,}/gi;
const QUOTED = [/'(?:\\.|[^'\\\n])*'/g, /"(?:\\.|[^"\\\n])*"/g];
const ESCAPE = /\\+(?:x([\da-f]{2})|([0-3][0-7]{2})|([nrt'"]))|\\\\/gi;
const CONTROLS: Readonly<Record<string, string>> = { n: "\n", r: "\r", t: "\t" };

/** Masks a list of bytes, or a quoted text with escaped bytes as Python prints it, that holds one of the values. */
function withoutBytes(text: string, values: readonly string[]): string {
  const sought = values.flatMap((value) => [value, Buffer.from(value).toString("latin1")]);
  const holdsOne = (bytes: string): boolean => sought.some((value) => bytes.includes(value));
  const unescaped = (quoted: string): string =>
    quoted.replaceAll(ESCAPE, (_, hex?: string, octal?: string, letter: string = "\\") =>
      hex || octal ? String.fromCharCode(Number(hex ? `0x${hex}` : `0o${octal}`)) : (CONTROLS[letter] ?? letter),
    );
  const masked = (quoted: string): string =>
    /\\(?:x[\da-f]{2}|[0-3][0-7]{2})/i.test(quoted) && holdsOne(unescaped(quoted)) ? "***" : quoted;
  return QUOTED.reduce((rest, pattern) => rest.replaceAll(pattern, masked), text).replaceAll(BYTE_LIST, (list) =>
    holdsOne(Buffer.from(list.split(/[,\s]+/).map(Number)).toString("latin1")) ? "***" : list,
  );
}

/** A program may print a file line by line, or only the password of a URL. */
function partsOf(value: string): string[] {
  const lines = value.split("\n").map((line) => line.trim());
  return [value, value.trim(), ...lines.filter(({ length }) => length >= SHORTEST_LINE), ...passwordsIn(value)];
}

/** Besides the usual encodings: as JSON, as a query, and as Node prints bytes. */
function formsOf(value: string): string[] {
  const bytes = [...Buffer.from(value)];
  return [
    value,
    ...encodingsOf(value),
    JSON.stringify(value).slice(1, -1),
    value.replaceAll(" ", "+"),
    bytes.map((byte) => byte.toString(16).padStart(2, "0")).join(" "),
  ];
}
