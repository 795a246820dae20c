import { CST, Lexer } from "yaml";

/** The private parts of `Lexer` that are used here. They are why package.json pins the exact version of `yaml`. */
interface Internals {
  indentNext: number;
  atLineEnd: () => boolean;
  parseLineStart: Rule;
  parseQuotedScalar: Rule;
  parseFlowCollection: Rule;
}
type Rule = (this: Internals) => Generator<string, unknown>;

function atAnyIndent(rule: Rule): Rule {
  return function* () {
    const { indentNext } = this;
    this.indentNext = 0;
    const state = yield* rule.call(this);
    this.indentNext = indentNext;
    return state;
  };
}

function unlessBlank(rule: Rule): Rule {
  const onBlankLine = atAnyIndent(rule);
  return function () {
    return (this.atLineEnd() ? onBlankLine : rule).call(this);
  };
}

const strict = Lexer.prototype as unknown as Internals;
const LENIENT: Partial<Internals> = {
  parseLineStart: unlessBlank(strict.parseLineStart),
  parseQuotedScalar: atAnyIndent(strict.parseQuotedScalar),
  parseFlowCollection: atAnyIndent(strict.parseFlowCollection),
};

/**
 * The tokens of a document as kubectl's parser sees them. Quotes and brackets continue at any indentation, and the
 * indentation of a blank line or a comment never counts.
 */
export function* lex(text: string): Generator<string> {
  let previous = "";
  for (const token of lenientTokens(text)) {
    const type = previous === CST.SCALAR ? "scalar" : CST.tokenType(token);
    // The composer wants a space before a comment, even where kubectl and the YAML standard do not.
    if (type === "comment") yield " ";
    yield type === "double-quoted-scalar" ? respellEscapes(token) : token;
    previous = token;
  }
}

/** Counting is several times quicker than parsing. A plain scalar comes with a marker, so one character can be two tokens. */
export function hasMoreTokensThan(limit: number, text: string): boolean {
  if (2 * text.length <= limit) return false;
  let count = 0;
  for (const _ of lenientTokens(text)) if (++count > limit) return true;
  return false;
}

function lenientTokens(text: string): Generator<string> {
  return Object.assign(new Lexer(), LENIENT).lex(text);
}

/** The package refuses `\'`, and drops the blank lines after an escaped line break. Lines keep their numbers here. */
function respellEscapes(quoted: string): string {
  return quoted.replaceAll(/\\\n((?:[ \t]*\n)+)|\\./g, (escape, blankLines: string | undefined) => {
    if (blankLines !== undefined) return `\\\n${blankLines.replaceAll(/[ \t]*\n/g, "\\n\\\n")}`;
    return escape === "\\'" ? "'" : escape;
  });
}
