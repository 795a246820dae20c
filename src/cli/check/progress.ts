import { printable } from "../../explain/printable.js";
import type { Coverage } from "../../testing/server/program/types.js";
import type { Output } from "../terminal.js";

const [TERMINAL_MS, LOG_MS, WIDTH] = [250, 5000, 79];

/** A terminal gets one line that is rewritten. A log gets a line every few seconds. */
export function showProgress(output: Output): { update: (doing: string, covered: Coverage) => void; end: () => void } {
  const startMs = performance.now();
  let text: string | undefined;
  const show = (): void => {
    const line = printable(`[${Math.round((performance.now() - startMs) / 1000)} s] ${text}`);
    output.write(output.color ? `\r\u001b[K${line.slice(0, WIDTH)}` : `${line}\n`);
  };
  const timer = setInterval(show, output.color ? TERMINAL_MS : LOG_MS);
  return {
    update: (doing, { histories }) => {
      const isFirst = text === undefined;
      text = histories === 0 ? doing : `${histories} played; now ${doing}`;
      if (isFirst) show();
    },
    end: () => {
      clearInterval(timer);
      if (output.color) output.write("\r\u001b[K");
    },
  };
}
