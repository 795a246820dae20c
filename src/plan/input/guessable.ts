// Which values of a Secret somebody could guess, so that a hash of them needs a salt.
import { textFromBase64 } from "../../model/base64.js";
import { cachedByObject } from "../../model/cache.js";
import { GENERATED } from "../../model/format.js";
import { objectAt, parseJson, stringAt } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import { withoutRandomWords } from "../../model/redact.js";
import type { Derived } from "./derived.js";

/** A generated value this long needs no salt. It has to look random too, since a person may have chosen it instead. */
const UNGUESSABLE_LENGTH = 20;

function unguessableIn(secret: ApiObject): readonly string[] {
  return Object.keys(objectAt(parseJson(secret.metadata.annotations?.[GENERATED] ?? "{}")) ?? {})
    .map((key) => textFromBase64(stringAt(secret, "data", key) ?? ""))
    .filter((value) => value.length >= UNGUESSABLE_LENGTH && withoutRandomWords(value) !== value);
}

export const unguessableValues = cachedByObject(({ secrets }: Derived): readonly string[] =>
  secrets.flatMap(unguessableIn),
);

export function guessableValues(secret: ApiObject): readonly string[] {
  const safe = new Set(unguessableIn(secret));
  return Object.values(objectAt(secret, "data") ?? {})
    .map((encoded) => textFromBase64(stringAt(encoded) ?? ""))
    .filter((value) => !safe.has(value));
}
