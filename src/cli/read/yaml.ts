import { isMap, isNode, isScalar, isSeq } from "yaml";
import { inputError, ThrownInputError, type Place, type Warn } from "../errors.js";
import type { Document } from "./document.js";
import { documentTooLarge, MAX_ALIAS_MIB, MAX_YAML_DOCUMENT_LENGTH, MIB } from "./limits.js";
import { parseTree, type Tree } from "./yaml-syntax.js";
import { valueOf, type AliasBudget } from "./yaml-values.js";

interface Piece extends Required<Place> {
  readonly text: string;
}

export function yamlDocuments(text: string, start: Required<Place>, warn: Warn): Document[] {
  const budget: AliasBudget = { bytes: MAX_ALIAS_MIB * MIB };
  return split(text, start, warn).map(({ text: piece, file, line }) => {
    if (piece.length > MAX_YAML_DOCUMENT_LENGTH) throw documentTooLarge({ file, line });
    const tree = parseTree(piece, { file, line }, warn);
    return { value: valueOf(tree, budget), ...tree.placeOf(tree.root), itemLines: itemLinesOf(tree) };
  });
}

/** kubectl cuts at every line that starts with `---` before it parses anything, and ends each piece with a newline. */
function split(text: string, { file, line: first }: Required<Place>, warn: Warn): Piece[] {
  const pieces: Piece[] = [];
  let [offset, start, startLine] = [0, 0, first];
  const cut = (end: number): void => {
    const piece = text.slice(start, end);
    if (/\S/.test(piece)) pieces.push({ text: piece.endsWith("\n") ? piece : `${piece}\n`, file, line: startLine });
  };
  for (let line = first; offset < text.length; line++) {
    const next = text.indexOf("\n", offset) + 1 || text.length;
    if (text.startsWith("---", offset)) {
      if (!/^\s*(?:#|$)/.test(text.slice(offset + 3, next))) {
        throw new ThrownInputError('text follows "---" on the same line', "Move it to the next line.", { file, line });
      }
      if (/\r\s*\S/.test(text.slice(offset, next))) {
        const cause = 'the comment after "---" runs on past a CR, and what follows is skipped';
        warn(inputError(cause, "Save the file with LF or CRLF line ends.", { file, line }), true);
      }
      cut(offset);
      [start, startLine] = [next, line + 1];
    }
    offset = next;
  }
  cut(text.length);
  return pieces;
}

function itemLinesOf({ root, placeOf }: Tree): Map<string, number[]> {
  const members = isMap(root) ? root.items : [{ key: undefined, value: root }];
  const lines = new Map<string, number[]>();
  for (const { key, value } of members) {
    if (!isSeq(value)) continue;
    const starts = value.items.map((item) => placeOf(isNode(item) ? item : value).line);
    lines.set(isScalar(key) ? String(key.value) : "", starts);
  }
  return lines;
}
