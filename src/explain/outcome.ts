import type { Outcome, Written } from "../model/outcome.js";
import type { Unready } from "../model/readiness.js";
import { describe } from "../model/ref.js";
import { errorLines } from "./errors.js";
import { count, indent, paragraphs, render, styled, type Line, type Style, type TextOptions } from "./lines.js";
import { APPEARANCE, type Category } from "./categories.js";
import { problemSections, sentence } from "./problems.js";

const DONE: Readonly<Record<Written["action"], readonly [verb: string, category: Category]>> = {
  create: ["created", "create"],
  update: ["updated", "update"],
  status: ["status ", "update"],
  patch: ["patched", "update"],
  delete: ["deleted", "delete"],
};

const STATES: Readonly<Record<Outcome["state"], readonly [title: string, style: Style]>> = {
  converged: ["Converged", "green"],
  waiting: ["Waiting", "magenta"],
  blocked: ["Blocked", "red"],
  retry: ["Interrupted", "yellow"],
  invalid: ["Invalid input", "red"],
};

/** How a pass went: what it wrote, what held it back, and when to come back. A pass at rest is one line. */
export function explainOutcome(outcome: Outcome, options: TextOptions = {}): string {
  const { writes, problems, notes, unready = [] } = outcome;
  const blocks = [
    indent(2, writes.map(writeLine)),
    outcome.state === "invalid" ? errorLines(outcome.errors) : [],
    problemSections([...problems, ...notes]),
    unready.length > 0 ? [[styled("bold", "Not ready")], [], ...indent(2, unready.map(unreadyLine))] : [],
    [summary(outcome)],
  ];
  return render(paragraphs(blocks), options);
}

function writeLine({ action, target }: Written): Line {
  const [verb, category] = DONE[action];
  return [styled(APPEARANCE[category].style, `${APPEARANCE[category].mark} ${verb} `), describe(target)];
}

function unreadyLine({ target, state, message }: Unready): Line {
  return [describe(target), "  ", styled(state === "failed" ? "red" : "magenta", `[${state}]`), ` ${message}`];
}

function summary(outcome: Outcome): Line {
  const [title, style] = STATES[outcome.state];
  const { writes, requeueAfterMs } = outcome;
  return [
    styled(style, title),
    writes.length === 0 ? " with no writes." : ` after ${count(writes.length, "write")}.`,
    outcome.state === "retry" ? ` ${sentence(outcome.cause)}` : "",
    requeueAfterMs === undefined ? "" : ` Try again ${delay(requeueAfterMs)}.`,
  ];
}

function delay(ms: number): string {
  if (ms <= 0) return "now";
  if (ms < 1000) return `in ${Math.ceil(ms)} ms`;
  return ms < 120_000 ? `in ${Math.round(ms / 1000)} s` : `in ${Math.round(ms / 60_000)} min`;
}
