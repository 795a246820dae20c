import { cachedByObject } from "../model/cache.js";
import { childPath, objectAt, type Json, type JsonObject } from "../model/json/json.js";
import type { Change } from "../model/step.js";
import { lineDiff, type Row } from "./line-diff.js";
import { indent, styled, type Line, type Style } from "./lines.js";
import { MASK } from "./mask.js";
import { block, inline } from "./values.js";

const MARKS: Readonly<Record<Change["op"], readonly [string, Style]>> = {
  add: ["+", "green"],
  remove: ["-", "red"],
  replace: ["~", "yellow"],
  reorder: ["↕", "yellow"],
};

const ROW_STYLES: Readonly<Record<Row["mark"], Style>> = { "+": "green", "-": "red", " ": "dim", "…": "dim" };

const LINE_WIDTH = 110;

/** One field's change: on one line if it fits, and otherwise as a diff under its path. */
export function changeLines(change: Change, body: JsonObject): Line[] {
  const [mark, style] = MARKS[change.op];
  const head: Line = [styled(style, mark), ` ${change.path}`];
  if (change.secret) return [[...head, ": ", styled("dim", secretValue(change, body))]];

  const { before, after } = change;
  if (before === undefined && after === undefined) return [change.op === "reorder" ? [...head, " (reordered)"] : head];
  const [old, fresh] = [before, after].map((value) => (value === undefined ? "" : inline(value)));
  if (old !== undefined && fresh !== undefined && change.path.length + old.length + fresh.length <= LINE_WIDTH) {
    return [[...head, ": ", styled("red", old), old && fresh && " → ", styled("green", fresh)]];
  }
  const rows = lineDiff(...sides(before, after));
  return [[...head, ":"], ...indent(2, rows.map(rowLine))];
}

/** A change never holds a Secret's value. The body has the new one, unless it has been masked. */
function secretValue({ path }: Change, body: JsonObject): string {
  const value = valuesByPath(body).get(path);
  return typeof value === "string" && value !== MASK ? JSON.stringify(value) : MASK;
}

const valuesByPath = cachedByObject(
  (body: JsonObject) =>
    new Map(Object.entries(objectAt(body, "data") ?? {}).map(([key, value]) => [childPath("data", key), value])),
);

function sides(before: Json | undefined, after: Json | undefined): [string[], string[]] {
  const linesOf = (value: Json | undefined): string[] => (value === undefined ? [] : block(value));
  // Two texts are compared line by line if either has a newline. A missing last newline shows as a difference.
  if (typeof before !== "string" || typeof after !== "string" || !`${before}${after}`.includes("\n")) {
    return [linesOf(before), linesOf(after)];
  }
  const bothEnd = before.endsWith("\n") && after.endsWith("\n");
  const split = (text: string): string[] => (bothEnd ? text.slice(0, -1) : text).split("\n");
  return [split(before), split(after)];
}

function rowLine({ mark, text }: Row): Line {
  return [styled(ROW_STYLES[mark], `${mark} ${text}`)];
}
