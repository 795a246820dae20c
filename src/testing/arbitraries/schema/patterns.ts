// Texts that match one of Go's patterns. The translation is rough, since RE2 itself judges the results.
import * as fc from "fast-check";
import { own } from "../../../model/json/json.js";
import { matches } from "../../cluster/re2.js";

/** A few members of each of RE2's named classes. Any other is taken for letters. */
const CLASSES: Readonly<Record<string, string>> = {
  alnum: "a-z0-9",
  digit: "0-9",
  xdigit: "0-9a-f",
  upper: "A-Z",
  space: " ",
  blank: " ",
  punct: ".",
  Lu: "A-Z",
  N: "0-9",
  Nd: "0-9",
  P: ".",
  Z: " ",
};
const TOKEN = /\\Q.*?(?:\\E|$)|\\p(?:\{\w+\}|\w)|\\.|\[:\w+:\]|\(\?P?<\w+>|\(\?[-imsU]+[:)]|./gs;

function inJavaScript(pattern: string): RegExp {
  let isInClass = false;
  const source = pattern.replaceAll(TOKEN, (token) => {
    const named = /^(?:\\p\{?|\[:)(\w+)/.exec(token)?.[1];
    if (named !== undefined) return isInClass ? (own(CLASSES, named) ?? "a-z") : `[${own(CLASSES, named) ?? "a-z"}]`;
    if (token.startsWith("\\Q")) return token.replaceAll(/^\\Q|\\E$/g, "").replaceAll(/\W/g, "\\$&");
    if (token === "[" || token === "]") isInClass = token === "[";
    if (isInClass) return token;
    if (token.startsWith("(?")) return token.endsWith(")") ? "" : "(?:";
    // A dot would mostly give punctuation, which few fields mean.
    return own({ "\\A": "^", "\\z": "$", "\\b": "", ".": "[a-z]" }, token) ?? token;
  });
  return new RegExp(`^(?:${source})$`);
}

/** The plainest come first: short ones, of letters and digits. */
export function examplesOfPattern(pattern: string, minLength = 0): string[] {
  const oddness = (text: string): number => text.length + 4 * text.replaceAll(/[a-z\d]/g, "").length;
  try {
    const texts = fc.stringMatching(inJavaScript(pattern), { size: minLength > 8 ? "medium" : "small" });
    return [...new Set(fc.sample(texts, { numRuns: 100, seed: 0 }))]
      .filter((text) => text !== "" && matches(pattern, text))
      .toSorted((left, right) => oddness(left) - oddness(right));
  } catch {
    return [];
  }
}
