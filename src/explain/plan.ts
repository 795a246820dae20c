import { stateOf } from "../model/problem.js";
import { describe } from "../model/ref.js";
import type { Plan, Step } from "../model/step.js";
import { changeLines } from "./changes.js";
import { count, indent, paragraphs, render, styled, type Line, type TextOptions } from "./lines.js";
import { categoryOf, APPEARANCE, verbOf } from "./categories.js";
import { maskPlan } from "./mask.js";
import { problemSections } from "./problems.js";
import { restartLine } from "./restarts.js";
import { block } from "./values.js";

/** The options of `explain`. */
export interface ExplainOptions extends TextOptions {
  /** Show the whole body of each object that is created. Default: false. */
  readonly showBodies?: boolean;
  /** Show the values that are written to Secrets. Default: false. */
  readonly showSecrets?: boolean;
}

const VERB_WIDTH = "confirm".length;
/** A longer name is not aligned, so that it does not push every reason to the right. */
const MAX_TARGET_WIDTH = 64;

/** A plan as text for people: each step and why, the fields that change, what is held back, and a summary. */
export function explain(plan: Plan, options: ExplainOptions = {}): string {
  const { owner, manager, steps, blocked, notes } = options.showSecrets ? plan : maskPlan(plan);
  const title: Line = ["Plan for ", styled("bold", describe(owner)), styled("dim", ` (manager ${manager})`)];
  const blocks = [
    steps.length + blocked.length > 0 ? [title] : [],
    indent(2, stepLines(steps, options)),
    restartSection(steps),
    problemSections([...blocked, ...notes]),
    [summary(plan)],
  ];
  return render(paragraphs(blocks), options);
}

/** A table of steps, with blank lines around those that have details. */
function stepLines(steps: readonly Step[], options: ExplainOptions): Line[] {
  const widths = steps.map(({ target }) => describe(target).length).filter((width) => width <= MAX_TARGET_WIDTH);
  const width = widths.reduce((widest, each) => Math.max(widest, each), 0);
  const details = steps.map((step) => detailLines(step, options));
  return steps.flatMap((step, index) => {
    const [previous, own = []] = [details[index - 1], details[index]];
    const gap: Line[] = previous !== undefined && previous.length + own.length > 0 ? [[]] : [];
    return [...gap, headline(step, width), ...indent(4, own)];
  });
}

function headline(step: Step, width: number): Line {
  const category = categoryOf(step);
  const { mark, style } = APPEARANCE[category];
  const target = describe(step.target);
  return [
    styled(style, `${mark} ${verbOf(step).padEnd(VERB_WIDTH)} `),
    styled(category === "quiet" ? "dim" : "bold", target),
    " ".repeat(Math.max(width - target.length, 0) + 2),
    styled("dim", `# ${step.reason}`),
  ];
}

function detailLines(step: Step, { showBodies }: ExplainOptions): Line[] {
  if (categoryOf(step) === "quiet" || !("changes" in step)) return [];
  if (step.action === "create" && showBodies) return block(step.body).map((line) => [styled("green", "+"), ` ${line}`]);
  return step.changes.flatMap((change) => changeLines(change, step.body));
}

/** It stands apart from the steps, where one line among many changes would be missed. */
function restartSection(steps: readonly Step[]): Line[] {
  const lines = steps.flatMap(({ restarts }): Line[] =>
    restarts === undefined ? [] : [[styled("red", "↻"), " ", ...restartLine(describe(restarts.workload), restarts)]],
  );
  return lines.length === 0 ? [] : paragraphs([[[styled("bold", "Running pods")]], indent(2, lines)]);
}

function summary({ owner, steps, blocked }: Plan): Line {
  if (steps.length + blocked.length === 0)
    return [styled("green", "No changes."), ` ${describe(owner)} is up to date.`];
  const categories = steps.map(categoryOf);
  const writes = (["create", "update", "delete"] as const).flatMap((category, index): Line => {
    const amount = categories.filter((each) => each === category).length;
    return [
      index === 0 ? " " : ", ",
      styled(amount > 0 ? APPEARANCE[category].style : undefined, `${amount} to ${category}`),
    ];
  });
  const stuck = blocked.filter((problem) => stateOf(problem) === "blocked").length;
  const waiting = blocked.length - stuck;
  const stopping = steps.filter(({ restarts }) => restarts !== undefined).length;
  const onlyQuiet = steps.length > 0 && categories.every((category) => category === "quiet");
  return [
    styled("bold", "Plan:"),
    ...writes,
    ...(onlyQuiet ? [`, ${count(steps.length, "bookkeeping step")}`] : []),
    ...(stopping > 0 ? [", ", styled("red", `pods of ${count(stopping, "workload")} to stop`)] : []),
    ...(stuck > 0 ? [", ", styled("red", `${stuck} blocked`)] : []),
    ...(waiting > 0 ? [", ", styled("magenta", `${waiting} waiting`)] : []),
    ".",
  ];
}
