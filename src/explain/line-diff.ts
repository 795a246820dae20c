import { diffArrays } from "diff";
import { count } from "./lines.js";

/** A line that is added, removed or kept, or a remark that stands for lines left out. */
export interface Row {
  readonly mark: "+" | "-" | " " | "…";
  readonly text: string;
}

const CONTEXT = 2;
const MAX_ROWS = 40;
const MAX_WIDTH = 128;
/** Finding the shortest diff is quadratic in its length, and nobody reads one this long. */
const MAX_EDITS = 400;

const rows = (mark: Row["mark"], lines: readonly string[]): Row[] => lines.map((text) => ({ mark, text }));

/** The lines that differ, with a little context, cut to a size that can be read. */
export function lineDiff(before: string[], after: string[]): Row[] {
  const runs = diffArrays(before, after, { maxEditLength: MAX_EDITS });
  if (runs === undefined) return narrowed([...capped(rows("-", before), 2), ...capped(rows("+", after), 2)]);
  const all = runs.flatMap(({ added, removed, value }, index) =>
    added || removed ? rows(added ? "+" : "-", value) : context(value, index > 0, index < runs.length - 1),
  );
  return narrowed(capped(all, 1));
}

function context(lines: readonly string[], followsEdit: boolean, precedesEdit: boolean): Row[] {
  const [head, tail] = [followsEdit ? CONTEXT : 0, precedesEdit ? CONTEXT : 0];
  const hidden = lines.length - head - tail;
  if (hidden <= 1) return rows(" ", lines);
  const remark: Row = { mark: "…", text: count(hidden, "unchanged line") };
  return [...rows(" ", lines.slice(0, head)), remark, ...rows(" ", lines.slice(head + hidden))];
}

function capped(all: Row[], shares: number): Row[] {
  const limit = MAX_ROWS / shares;
  const hidden = all.slice(limit).filter(({ mark }) => mark === "+" || mark === "-").length;
  return hidden === 0 ? all : [...all.slice(0, limit), { mark: "…", text: count(hidden, "more changed line") }];
}

/** Cuts long lines. A line and its replacement are cut around their first difference, so that it stays in view. */
function narrowed(all: readonly Row[]): Row[] {
  return all.map(({ mark, text }, index) => {
    if (text.length <= MAX_WIDTH) return { mark, text };
    const other = all[mark === "-" ? index + 1 : index - 1];
    const paired = (mark === "-" && other?.mark === "+") || (mark === "+" && other?.mark === "-");
    const shared = paired ? sharedPrefix(text, other.text) : 0;
    const start = shared > MAX_WIDTH / 2 ? shared - MAX_WIDTH / 4 : 0;
    const end = start + MAX_WIDTH;
    return { mark, text: `${start > 0 ? "…" : ""}${text.slice(start, end)}${end < text.length ? "…" : ""}` };
  });
}

function sharedPrefix(left: string, right: string): number {
  let length = 0;
  while (length < left.length && left[length] === right[length]) length++;
  return length;
}
