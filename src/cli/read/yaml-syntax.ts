import { Composer, LineCounter, Parser, type CST, type ErrorCode, type Node } from "yaml";
import { inputError, ThrownInputError, type Place, type Warn } from "../errors.js";
import { countLines } from "./document.js";
import { documentTooLarge, MAX_NESTING, MAX_YAML_DOCUMENT_TOKENS, tooDeep } from "./limits.js";
import { hasMoreTokensThan, lex } from "./yaml-lexer.js";

/** One document's syntax tree. Its scalars are all still text. */
export interface Tree {
  readonly root: Node | null;
  readonly placeOf: (node: Node | null) => Required<Place>;
}

type Wording = readonly [cause: string, remedy: string];

const QUOTE_IT = "Check the indentation, and put text with special characters in quotes.";
const MISPLACED: Wording = ["this line does not fit what comes before it", QUOTE_IT];

/** The parser's own messages quote the source, which may be a Secret's, so none of them is passed on. */
const WORDING: Partial<Record<ErrorCode, Wording>> = {
  BAD_DQ_ESCAPE: ["a backslash in double quotes starts no known escape", "Double it, or use single quotes."],
  BAD_INDENT: ["this line is not aligned with its siblings, or a bracket is not closed", "Check the indentation."],
  BAD_SCALAR_START: ["a value starts with a reserved character", "Put it in quotes."],
  BLOCK_AS_IMPLICIT_KEY: ['a value is followed by another ": "', QUOTE_IT],
  MISSING_CHAR: ["a quote, bracket, comma, colon or dash is missing", "Check this line and those before it."],
  MULTILINE_IMPLICIT_KEY: ['a key is not followed by ": "', QUOTE_IT],
  TAB_AS_INDENT: ["a tab is used to indent", "Indent with spaces."],
};

/** Signs of text copied from a web page. On a line that fails to parse, one of these is the likely cause. */
const PASTED: readonly (readonly [sign: RegExp, wording: Wording])[] = [
  [/^```/, ["this is a Markdown code fence", "Remove it."]],
  [/(?! )\p{Zs}/u, ["this line has a no-break or other special space", "Replace it with a plain space."]],
  [/^\s*\/[/*]/, ['comments start with "#"', "Remove this one."]],
];

const CONTROL = /[^\P{Cc}\t\n]|[\uFFFE\uFFFF]/u;

export function parseTree(source: string, { file, line }: Required<Place>, warn: Warn): Tree {
  const text = source.replaceAll(/\r\n?|\u0085/g, "\n");
  const control = text.search(CONTROL);
  if (control >= 0) {
    const remedy = "Remove or escape it, and save the file as UTF-8.";
    throw new ThrownInputError("there is a control character", remedy, {
      file,
      line: line + countLines(text, 0, control),
    });
  }

  const lines = new LineCounter();
  lines.addNewLine(0);
  const placeAt = (offset: number): Required<Place> => ({ file, line: line + lines.linePos(offset).line - 1 });
  const composer = new Composer({ schema: "failsafe", uniqueKeys: false, resolveKnownTags: false });
  const [document, ignored] = composer.compose(tokensOf(text, lines, placeAt), true, text.length);

  const error = document?.errors[0];
  if (error) {
    const offset = Math.min(error.pos[0], text.length - 1);
    const culprit = text.slice(text.lastIndexOf("\n", offset - 1) + 1, text.indexOf("\n", offset));
    const [cause, remedy] = PASTED.find(([sign]) => sign.test(culprit))?.[1] ?? WORDING[error.code] ?? MISPLACED;
    throw new ThrownInputError(`invalid YAML or JSON: ${cause}`, remedy, placeAt(offset));
  }
  if (ignored) {
    const remedy = 'Start each document with a line "---", and end lines with LF or CRLF.';
    warn(inputError("this document is skipped, as kubectl skips it", remedy, placeAt(ignored.range[0])), true);
  }
  return { root: document?.contents ?? null, placeOf: (node) => placeAt(node?.range?.[0] ?? 0) };
}

/** Stops at the limits, long before the heap or the composer's stack would overflow. */
function* tokensOf(text: string, lines: LineCounter, placeAt: (offset: number) => Place): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  if (hasMoreTokensThan(MAX_YAML_DOCUMENT_TOKENS, text)) throw documentTooLarge(placeAt(0));
  for (const token of lex(text)) {
    // An open quote runs to the end of the text, where the parser would report it; its start is what helps.
    if (/^["']/.test(token) && token.endsWith("\n")) {
      throw new ThrownInputError("a quote is never closed", "Close it.", placeAt(parser.offset));
    }
    yield* parser.next(token);
    // Besides the open collections, the stack holds the document and the current scalar.
    if (parser.stack.length > MAX_NESTING + 2) throw tooDeep(placeAt(parser.offset));
  }
  yield* parser.end();
}
