import { isEmpty, isList, isObject, type Json } from "../model/json/json.js";
import { MASK } from "./mask.js";

/** The longest value that is shown on the line of its path. */
const INLINE_WIDTH = 72;

/** A value on one line, if it is short enough. */
export function inline(value: Json): string | undefined {
  const text = isMultiline(value) ? undefined : flow(value);
  return text !== undefined && text.length <= INLINE_WIDTH ? text : undefined;
}

/** A value on as many lines as it needs: text as it is, and maps and lists in the manner of YAML. */
export function block(value: Json): string[] {
  if (isMultiline(value)) return value.replace(/\n$/, "").split("\n");
  if (!hasParts(value)) return [flow(value)];
  if (isList(value)) return value.flatMap(itemLines);
  return entriesOf(value).flatMap(([key, field]) => fieldLines(keyText(key), field));
}

function itemLines(item: Json): string[] {
  const lines = isMultiline(item) ? ["|", ...block(item)] : block(item);
  return lines.map((line, index) => `${index === 0 ? "-" : " "} ${line}`);
}

function fieldLines(key: string, value: Json): string[] {
  const isShortList = isList(value) && !value.some(hasParts) && inline(value) !== undefined;
  if (isShortList || (!isMultiline(value) && !hasParts(value))) return [`${key}: ${flow(value)}`];
  return [isMultiline(value) ? `${key}: |` : `${key}:`, ...block(value).map((line) => `  ${line}`)];
}

function flow(value: Json): string {
  if (isList(value)) return `[${value.map(flow).join(", ")}]`;
  if (!isObject(value)) return value === MASK ? MASK : JSON.stringify(value);
  const fields = entriesOf(value).map(([key, field]) => `${keyText(key)}: ${flow(field)}`);
  return `{${fields.join(", ")}}`;
}

const keyText = (key: string): string => (/^[\w./-]+$/.test(key) ? key : JSON.stringify(key));

const isMultiline = (value: Json): value is `${string}\n${string}` => typeof value === "string" && /\n./s.test(value);

const hasParts = (value: Json): value is Extract<Json, object> =>
  typeof value === "object" && value !== null && !isEmpty(value);

function entriesOf(object: object): [string, Json][] {
  return Object.entries(object).filter((entry): entry is [string, Json] => entry[1] !== undefined);
}
