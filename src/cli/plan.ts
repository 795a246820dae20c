import { isLeft } from "fp-ts/lib/Either.js";
import { explainWarning } from "../explain/errors.js";
import { printableLines } from "../explain/printable.js";
import { applyPlan, explain, explainErrors, maskPlan, objectsOf, plan, snapshot, toMermaid } from "../index.js";
import type { Desired } from "../model/desired.js";
import type { InputErrors } from "../model/decode/input-error.js";
import type { Plan } from "../model/step.js";
import type { PlanFlags } from "./flags.js";
import { desiredFrom, objectsFrom } from "./input.js";
import { locate, locateProblems } from "./locate.js";
import { readDocuments } from "./read/files.js";
import { saveSnapshot } from "./save-snapshot.js";
import { EXIT, type ExitCode, type Terminal } from "./terminal.js";
import { ThrownInputError, type Warn } from "./errors.js";

/** `kubeplan plan`: files in, plan out. */
export async function planCommand(files: readonly string[], flags: PlanFlags, terminal: Terminal): Promise<ExitCode> {
  const { stdin, stdout, stderr } = terminal;
  const { snapshot: snapshots = [], recursive = false, now = new Date() } = flags;
  checkStreams([...files, ...snapshots], flags.saveSnapshot);

  const warn: Warn = (warning) => stderr.write(`${explainWarning(warning, stderr)}\n\n`);
  const desired = desiredFrom(await readDocuments(files, { recursive, stdin, warn }), flags, warn);
  const live = objectsFrom(await readDocuments(snapshots, { recursive, stdin, warn }));
  const refuse = (errors: InputErrors): ExitCode => {
    const located = errors.map((error) => locate(error, desired, live));
    stderr.write(`${explainErrors(located, stderr)}\n`);
    return EXIT.error;
  };

  const state = snapshot(live.value);
  if (isLeft(state)) return refuse(state.left);
  // `plan` checks its input at run time.
  const result = plan(state.right, desired.value as Desired, { now });
  if (isLeft(result)) return refuse(result.left);

  if (flags.saveSnapshot !== undefined) {
    await saveSnapshot(flags.saveSnapshot, objectsOf(applyPlan(state.right, result.right, { now })));
  }
  const { steps, blocked } = result.right;
  const shown = { ...result.right, blocked: flags.output === "text" ? locateProblems(blocked, desired) : blocked };
  stdout.write(`${format(shown, flags, stdout.color)}\n`);
  return steps.length + blocked.length === 0 ? EXIT.same : EXIT.different;
}

function checkStreams(inputs: readonly string[], saved: string | undefined): void {
  if (inputs.filter((path) => path === "-").length > 1) {
    throw new ThrownInputError("standard input can be read only once", 'Give "-" for one file only.');
  }
  if (saved === "-") throw new ThrownInputError("standard output is for the plan", "Give --save-snapshot a file.");
}

function format(result: Plan, { output, showBodies, showSecrets }: PlanFlags, color: boolean): string {
  switch (output) {
    case "text":
      return explain(result, { color, showBodies, showSecrets });
    case "json":
      return printableLines(JSON.stringify(showSecrets ? result : maskPlan(result), undefined, 2));
    case "mermaid":
      return toMermaid(result);
  }
}
