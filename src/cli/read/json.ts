import { parseJson } from "../../model/json/json.js";
import type { ThrownInputError } from "../errors.js";
import { countLines, type Document } from "./document.js";
import { inexactInteger, MAX_NESTING, survivesAsNumber, tooDeep } from "./limits.js";

interface Leading {
  readonly documents: readonly Document[];
  /** What follows the last JSON value, and the line on which that starts. */
  readonly rest: string;
  readonly line: number;
}

/** Reads JSON values in a row for as long as there are any. What is left may still be YAML, such as `{a: 1}`. */
export function leadingJson(text: string, file: string): Leading {
  const documents: Document[] = [];
  const opening = /[ \t\r\n]*[{[]/y;
  let [offset, line] = [0, 1];
  while (opening.test(text)) {
    const start = opening.lastIndex - 1;
    const first = line + countLines(text, offset, start);
    const { end, lastLine, itemLines, error } = outline(text, start, file, first);
    const value = parseJson(text.slice(start, end));
    if (value === undefined) break;
    if (error) throw error;
    documents.push({ value, file, line: first, itemLines });
    [offset, line, opening.lastIndex] = [end, lastLine, end];
  }
  return { documents, rest: text.slice(offset), line };
}

interface Outline {
  readonly end: number;
  readonly lastLine: number;
  readonly itemLines: ReadonlyMap<string, readonly number[]>;
  /** It is reported only if the text turns out to be JSON. */
  readonly error?: ThrownInputError;
}

/** Finds what `JSON.parse` does not tell: where the value ends, where its items are, and integers it would round. */
function outline(text: string, start: number, file: string, firstLine: number): Outline {
  const tokens = /["{}[\]\n]|(?<![\d.eE+])\d{16,19}(?![\d.eE])/g;
  const itemDepth = text[start] === "[" ? 1 : 2;
  const itemLines = new Map<string, number[]>();
  let [depth, line, key] = [0, firstLine, ""];
  let error: ThrownInputError | undefined;
  tokens.lastIndex = start;
  for (let match = tokens.exec(text); match !== null; match = tokens.exec(text)) {
    const [token] = match;
    if (token === "\n") line++;
    else if (token === '"') {
      tokens.lastIndex = endOfString(text, match.index);
      if (depth === itemDepth - 1) key = text.slice(match.index + 1, tokens.lastIndex - 1);
    } else if (token === "{" || token === "[") {
      if (depth === itemDepth - 1) itemLines.set(key, []);
      if (depth === itemDepth) itemLines.get(key)?.push(line);
      if (++depth > MAX_NESTING) throw tooDeep({ file, line });
    } else if (token === "}" || token === "]") {
      if (--depth === 0) return { end: tokens.lastIndex, lastLine: line, itemLines, error };
    } else if (!survivesAsNumber(BigInt(token))) error ??= inexactInteger({ file, line });
  }
  return { end: text.length, lastLine: line, itemLines };
}

function endOfString(text: string, quote: number): number {
  let index = quote + 1;
  while (index < text.length && text[index] !== '"') index += text[index] === "\\" ? 2 : 1;
  return index + 1;
}
