import { CST, Lexer } from "yaml";

/** The private parts of `Lexer` that are used here. They are why package.json pins the exact version of `yaml`. */
interface Internals {
  indentNext: number;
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

const strict = Lexer.prototype as unknown as Internals;
const LENIENT: Partial<Internals> = {
  parseQuotedScalar: atAnyIndent(strict.parseQuotedScalar),
  parseFlowCollection: atAnyIndent(strict.parseFlowCollection),
};

/**
 * The tokens of a document as kubectl's parser sees them. Unlike YAML 1.2, it lets quotes and brackets continue at any
 * indentation, knows the escape `\'`, and needs no space between them and a comment.
 */
export function* lex(text: string): Generator<string> {
  let previous = "\n";
  for (const token of Object.assign(new Lexer(), LENIENT).lex(text)) {
    const type = previous === CST.SCALAR ? "scalar" : CST.tokenType(token);
    if (type === "comment" && !/\s$/.test(previous)) yield " ";
    yield type === "double-quoted-scalar" ? token.replaceAll(/\\./g, (pair) => (pair === "\\'" ? "'" : pair)) : token;
    previous = token;
  }
}
