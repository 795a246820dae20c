/** Control, bidirectional and invisible characters, and whatever else can move a cursor or disguise its neighbours. */
const UNSAFE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Surrogate}]/gu;

const SHORT: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

export const escapeUnit = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Text that stays on its line and cannot send commands to a terminal. The escapes are JSON's, so a line of JSON stays valid. */
export function printable(text: string): string {
  return text.replace(UNSAFE, (character) => SHORT[character] ?? character.split("").map(escapeUnit).join(""));
}

/** The same, for text whose line breaks are to be kept. */
export function printableLines(text: string): string {
  return text.split("\n").map(printable).join("\n");
}
