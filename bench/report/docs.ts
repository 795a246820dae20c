import { readFileSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, totalmem } from "node:os";
import { format } from "prettier";
import { inRepository } from "../harness/paths.js";
import { plot } from "./plot.js";
import { cellsOf, table, type Result } from "./table.js";

const PAGE = "docs/performance.md";
const FIGURES = /(?<=<!-- figures -->)[^]*(?=<!-- end of figures -->)/;

export function machine(): string {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  const system = `${process.platform} ${process.arch}, Node ${process.versions.node}`;
  return `${cpus()[0]?.model.trim()}, ${availableParallelism()} cores, ${memory}, ${system}`;
}

function rowsOf(markdown: string): string[][] {
  const lines = markdown.split("\n").filter((line) => line.startsWith("|"));
  return lines.map((line) =>
    line
      .split("|")
      .slice(1, -1)
      .map((cell) => cell.trim()),
  );
}

/** Rewrites the rows that were measured and keeps the others, so that one measure can be refreshed alone. */
export async function refreshDocs(results: readonly Result[], names: readonly string[]): Promise<void> {
  const page = readFileSync(inRepository(PAGE), "utf8");
  const [figures] = FIGURES.exec(page) ?? [];
  if (figures === undefined) throw new Error(`${PAGE} has lost the markers around its figures`);
  const rows = names.flatMap((name) => {
    const fresh = results.filter((result) => result.name === name && result.value !== undefined);
    return fresh.length > 0 ? fresh.map(cellsOf) : rowsOf(figures).filter(([first]) => first === name);
  });
  const refreshed = page.replace(FIGURES, () => `\n\n${table(rows)}\n\nHardware: ${machine()}.\n\n`);
  writeFileSync(inRepository(PAGE), await format(refreshed, { parser: "markdown" }));

  const curve = results.find((result) => result.curve !== undefined)?.curve;
  if (curve !== undefined) writeFileSync(inRepository("docs/cost-by-size.svg"), plot(curve));
}
