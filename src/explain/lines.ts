import { printable } from "./printable.js";

/** The options of every function that returns text. */
export interface TextOptions {
  /** Use ANSI colours. Default: false. */
  readonly color?: boolean;
}

const ANSI = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, magenta: 35, cyan: 36 } as const;

export type Style = keyof typeof ANSI;
type Span = string | { readonly style: Style; readonly text: string };

/** Lines are data until `render`, the one place where text is escaped and coloured. */
export type Line = readonly Span[];

export function styled(style: Style | undefined, text: string): Span {
  return style === undefined ? text : { style, text };
}

export function indent(width: number, lines: readonly Line[]): Line[] {
  return lines.map((line) => [" ".repeat(width), ...line]);
}

/** Puts a blank line between the blocks that are not empty. */
export function paragraphs(blocks: readonly (readonly Line[])[]): Line[] {
  return blocks.filter((block) => block.length > 0).flatMap((block, index) => (index === 0 ? block : [[], ...block]));
}

export function render(lines: readonly Line[], { color = false }: TextOptions): string {
  const paint = (span: Span): string => {
    if (typeof span === "string") return printable(span);
    return color && span.text !== ""
      ? `\u001b[${ANSI[span.style]}m${printable(span.text)}\u001b[0m`
      : printable(span.text);
  };
  return lines.map((line) => line.map(paint).join("").trimEnd()).join("\n");
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}
