// A finding's transcript and the program's output, short enough to read.
import { printableLines } from "../../../explain/printable.js";

const [MAX_LINES, LOG_LINES, LONGEST_LINE] = [40, 15, 400];

/** A program that polls or retries sends the same request many times. Each is told once between two events. */
export function condensed(transcript: readonly string[]): string[] {
  const lines: { readonly text: string; count: number }[] = [];
  let sinceEvent = new Map<string, (typeof lines)[number]>();
  for (const text of transcript) {
    if (!/^ {2}[A-Z]+ /.test(text)) sinceEvent = new Map();
    const line = sinceEvent.get(text) ?? { text, count: 0 };
    if (line.count++ === 0) lines.push(line);
    sinceEvent.set(text, line);
  }
  const told = lines.map(({ text, count }) => (count > 1 ? `${text} (${count} times)` : text));
  if (told.length <= MAX_LINES) return told;
  return [
    ...told.slice(0, MAX_LINES / 4),
    `(${told.length - MAX_LINES} more lines)`,
    ...told.slice((-3 * MAX_LINES) / 4),
  ];
}

export function lastLines(output: string): string[] {
  return output
    .replaceAll("\r", "")
    .replaceAll("\t", "  ")
    .split("\n")
    .filter((line) => line.trim() !== "")
    .slice(-LOG_LINES)
    .map((line) => printableLines(line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}...` : line));
}

export const logSection = (log: readonly string[]): string[] =>
  log.length === 0 ? [] : ["", "The end of the program's output:", ...log.map((line) => `  ${line}`)];
