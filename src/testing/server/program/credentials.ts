// Finds the credentials in what a program is given: its variables, its arguments and its owner's spec.
import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { decodedParts } from "../../../model/redact.js";

/** For a field of a spec. It is stricter than for a variable, since a report has to show the spec's other values. */
export const SECRET_FIELD = /(?:password|passwd|passphrase|secret|token|(?:api|access|private|secret)-?key)$/i;
const NAMES_ONE = /passw|passphrase|pwd|secret|token|credential|authoriz|(?:pass|keys?|auth|dsn)(?![a-z])/i;
const ONLY_POINTS_TO_ONE = /(?:file|path|dir|sock|name|namespace|mode|enabled)$/i;
/** In a URL, and in the addresses of Go's MySQL driver. */
const AFTER_A_USER = /:\/\/[^\s:/@]*:(\S+)@|^[^\s:/@]+:(\S+)@\w+\(/g;
const AFTER_A_NAME = /(?:password|passwd|pwd|secret|token|api[_-]?key)["']?\s*[=:]\s*["']?([^\s"'&;,]+)/gi;

/** The passwords inside a URL, a connection string or a file of settings. */
export function passwordsIn(text: string): string[] {
  const matches = [...text.matchAll(AFTER_A_USER), ...text.matchAll(AFTER_A_NAME)];
  return matches.flatMap(([, one, other = ""]) => [one ?? other, ...decodedParts(one ?? other)]);
}

/** The whole value if its name says that it is a credential, and the passwords inside it. */
export function credentialsIn(name: string, value: string): string[] {
  const isHarmless = /^(?:true|false|)$/i.test(value) || (isAbsolute(value) && existsSync(value));
  const isOne = NAMES_ONE.test(name) && !ONLY_POINTS_TO_ONE.test(name) && !isHarmless;
  return [...(isOne ? [value] : []), ...passwordsIn(value)];
}

/** For each word of a command, the credentials in it, as in `--token=x` and `--token x`. */
export function credentialsOfWords(words: readonly string[]): string[][] {
  return words.map((word, index) => {
    const [, name, value = ""] = /^([\w.-]+)=(.*)$/s.exec(word) ?? [];
    if (name !== undefined) return credentialsIn(name, value);
    const flag = words[index - 1] ?? "";
    return credentialsIn(/^-[\w.-]+$/.test(flag) && !word.startsWith("-") ? flag : "", word);
  });
}
