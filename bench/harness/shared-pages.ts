// Pages of text that take long to make, shared by the processes of one run. So every library gets the very same input.
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** From now on, this process and those that it starts make each list of pages only once. They must take turns. */
export function sharePages(): void {
  const folder = mkdtempSync(join(tmpdir(), "kubeplan-bench-"));
  process.env.KUBEPLAN_BENCH_PAGES = folder;
  process.on("exit", () => rmSync(folder, { recursive: true }));
  // The default action of a signal would skip that.
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));
}

export function sharedPages(name: string, make: () => readonly string[]): readonly string[] {
  const folder = process.env.KUBEPLAN_BENCH_PAGES;
  if (folder === undefined) return make();
  // A file for each page, since V8 limits the length of a string.
  const fileOf = (index: number): string => join(folder, `${name}-${index}.json`);
  if (!existsSync(fileOf(0))) make().forEach((page, index) => writeFileSync(fileOf(index), page));
  const pages: string[] = [];
  while (existsSync(fileOf(pages.length))) pages.push(readFileSync(fileOf(pages.length), "utf8"));
  return pages;
}
