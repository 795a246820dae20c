// Values for one scalar field. They are few and small, so that successive specs overlap.
import { listAt, numberAt, stringAt, type Json, type JsonObject } from "../../../model/json/json.js";
import { rulesOf } from "./cel.js";
import { examplesOfFormat } from "./formats.js";
import { examplesOfPattern } from "./patterns.js";
import { branchesOf, isValid } from "./validity.js";

/** Texts that a field of such a name is likely to need. The first match counts. */
const TEXTS: readonly (readonly [RegExp, readonly string[]])[] = [
  [/(?:url|uri|endpoint)$/i, examplesOfFormat("uri")],
  [/(?:duration|interval|timeout|ttl)$/i, examplesOfFormat("duration")],
  [/(?:storage|size|memory|capacity)$/i, ["1Gi", "2Gi"]],
  [/cpu$/i, ["100m", "1"]],
  [/image$/i, ["example.com/app:1", "example.com/app:2"]],
  [/version$/i, ["1.0.0", "1.1.0"]],
  [/schedule$/i, ["0 * * * *", "0 0 * * *"]],
  [/namespace$/i, ["default"]],
];
/** For a rule that wants a text of some kind, and quotes none. */
const COMMON = [
  "1Gi",
  "2Gi",
  "10s",
  "1m",
  ...["duration", "uri", "ipv4", "cidr", "hostname"].flatMap(examplesOfFormat),
];

/** The valid values. `mentions` are the rules of the enclosing objects that name the field. */
export function scalarsFor(schema: JsonObject, path: string, mentions: readonly string[] = []): Json[] {
  const valid = (values: readonly Json[]): Json[] => [...new Set(values)].filter((value) => isValid(schema, value));
  const forms = formsOf(schema);
  const rules = [...rulesOf(schema), ...mentions];
  const likely = valid([
    ...(schema.default === undefined ? [] : [schema.default]),
    ...forms.flatMap((form) => likelyValues(form, path)),
  ]);
  const unlikely = (): Json[] => valid(forms.flatMap((form) => otherValues(form, rules)));
  const quoted = schema.enum === undefined ? valid(mentions.flatMap((rule) => literalsIn(rule, schema))) : [];
  const found = likely.length > 1 || /namespace$/i.test(path) ? likely : [];
  return [...new Set([...(found.length > 0 ? found : [...likely, ...unlikely()].slice(0, 3)), ...quoted.slice(0, 6)])];
}

/** The schema with what `allOf` adds, once for each of its alternatives. */
function formsOf(schema: JsonObject): JsonObject[] {
  const parts = branchesOf(schema, "allOf");
  const merged = parts.reduce<JsonObject>((all, part) => ({ ...all, ...part }), schema);
  const alternatives = [...branchesOf(merged, "anyOf"), ...branchesOf(merged, "oneOf")];
  const others = [...parts, ...(schema["x-kubernetes-int-or-string"] ? [] : alternatives)];
  return [merged, ...others.map((each) => ({ ...merged, ...each }))];
}

function likelyValues(schema: JsonObject, path: string): readonly Json[] {
  if (schema.enum !== undefined) return listAt(schema, "enum").filter((value) => value !== null);
  if (schema.type === "boolean") return [false, true];
  if (schema.type === "integer" || schema.type === "number") {
    const [least, most = Infinity] = [numberAt(schema, "minimum"), numberAt(schema, "maximum")];
    const step = numberAt(schema, "multipleOf") ?? 1;
    const first = Math.ceil(Math.min(least === 0 ? 0 : Math.max(least ?? 1, 1), most) / step);
    return [0, 1, 2].map((offset) => (first + offset) * step);
  }
  const ofFormat = examplesOfFormat(stringAt(schema, "format"));
  const likely = ofFormat.length > 0 ? ofFormat : TEXTS.find(([name]) => name.test(path))?.[1];
  if (schema["x-kubernetes-int-or-string"]) return likely ?? (schema.pattern ? ["1Gi", "2Gi"] : [1, 2]);
  return likely ?? letters(schema);
}

const letters = (schema: JsonObject): string[] =>
  ["a", "b"].map((letter) => letter.repeat(numberAt(schema, "minLength") || 1));

function otherValues(schema: JsonObject, rules: readonly string[]): Json[] {
  if (schema.enum !== undefined || schema.type === "boolean") return [];
  const quoted = rules.flatMap((rule) => literalsIn(rule, schema));
  const [least = 0, most = least + 1] = [numberAt(schema, "minimum"), numberAt(schema, "maximum")];
  const numbers = [...quoted.filter((each) => typeof each === "number"), least, most, (least + most) / 2];
  const near = numbers.flatMap((each) => [each, each + 1, each - 1, 2 * each]);
  if (schema.type === "integer" || schema.type === "number") return near;
  const texts = quoted.filter((each) => typeof each === "string");
  const patterns = [stringAt(schema, "pattern") ?? [], rules.flatMap(patternsIn)].flat();
  const padded = [...texts, ...texts.flatMap((text) => [`${text}a`, `${text}b`, `a${text}`, `b${text}`, `a${text}a`])];
  return [
    ...letters(schema),
    ...COMMON,
    ...patterns.flatMap((pattern) => examplesOfPattern(pattern, numberAt(schema, "minLength"))),
    ...padded,
    ...texts.flatMap((start) => texts.map((end) => `${start}a${end}`)),
    ...near.filter((length) => length > 0 && length < 300).map((length) => "a".repeat(length)),
    ...(schema["x-kubernetes-int-or-string"] ? near : []),
  ];
}

const QUOTED = String.raw`(r?)("""|'''|"|')((?:\\.|.)*?)\2`;

const unquoted = ([, raw, , text = ""]: RegExpMatchArray): string => (raw ? text : text.replaceAll(/\\(.)/g, "$1"));

const patternsIn = (rule: string): string[] =>
  Array.from(rule.matchAll(new RegExp(String.raw`matches\(\s*${QUOTED}`, "gs")), unquoted);

function literalsIn(rule: string, { type }: JsonObject): (string | number)[] {
  const quotes = new RegExp(QUOTED, "gs");
  const patterns = patternsIn(rule);
  const texts = Array.from(rule.matchAll(quotes), unquoted).filter((text) => !patterns.includes(text));
  const numbers = (rule.replaceAll(quotes, "").match(/(?<![\w.])\d+(?:\.\d+)?/g) ?? []).map(Number);
  return type === "integer" || type === "number" ? numbers : [...texts, ...numbers];
}
