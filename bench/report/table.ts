import { rounded, type Row, type Target } from "../harness/measure.js";

export interface Result extends Row {
  readonly name: string;
  /** Absent without a target or a figure, and at sizes that the targets are not stated for. */
  readonly met?: boolean;
}

export function meets({ target, value }: Row): boolean | undefined {
  if (target === undefined || value === undefined) return undefined;
  return "atMost" in target ? value <= target.atMost : value >= target.atLeast;
}

function bound(target: Target): string {
  return "atMost" in target ? `≤ ${target.atMost}` : `≥ ${target.atLeast}`;
}

const HEAD = ["Name", "Measure", "Target", "Figure", "Met", "Detail"];

export function cellsOf({ name, measure, target, value, unit, met, detail }: Result): string[] {
  const figure = value === undefined ? "not measured" : `${rounded(value)} ${unit}`;
  return [name, measure, target ? bound(target) : "", figure, met === undefined ? "" : met ? "yes" : "no", detail];
}

/** Markdown, aligned so that it reads well in a terminal too. */
export function table(body: readonly (readonly string[])[], head: readonly string[] = HEAD): string {
  const widths = head.map((_, column) => Math.max(...[head, ...body].map((cells) => cells[column]?.length ?? 0)));
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(" | ")} |`;
  return [head, widths.map((width) => "-".repeat(width)), ...body].map(line).join("\n");
}
