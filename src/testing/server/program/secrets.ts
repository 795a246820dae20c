// What no report may show. It is gathered over all runs of a check, since a report may quote any of them.
import { textFromBase64 } from "../../../model/base64.js";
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
    const text = withoutEncoded(texts.join(BETWEEN_TEXTS), values);
    return texts.length === 0 ? [] : withoutWhole(text, [...new Set(values.flatMap(formsOf))]).split(BETWEEN_TEXTS);
  }

  #sawData(secret: Json | undefined): void {
    const textsAt = (field: string): string[] =>
      Object.values(objectAt(secret, field) ?? {}).filter((each) => typeof each === "string");
    this.add([...textsAt("data").flatMap((each) => [each, textFromBase64(each)]), ...textsAt("stringData")]);
  }
}

/** A program may print a file line by line, or only the password of a URL. */
function partsOf(value: string): string[] {
  const lines = value.split("\n").map((line) => line.trim());
  return [value, value.trim(), ...lines.filter(({ length }) => length >= SHORTEST_LINE), ...passwordsIn(value)];
}

/** Besides the usual encodings: as JSON, as a query, and as Go and Node print bytes. */
function formsOf(value: string): string[] {
  const bytes = [...Buffer.from(value)];
  return [
    value,
    ...encodingsOf(value),
    JSON.stringify(value).slice(1, -1),
    value.replaceAll(" ", "+"),
    bytes.join(" "),
    bytes.map((byte) => byte.toString(16).padStart(2, "0")).join(" "),
  ];
}
