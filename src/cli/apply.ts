import { isNonEmpty } from "fp-ts/lib/ReadonlyArray.js";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { explainOutcome } from "../explain/index.js";
import { printableLines } from "../explain/printable.js";
import type { InputError } from "../model/decode/input-error.js";
import type { Desired } from "../model/desired.js";
import type { Outcome } from "../model/outcome.js";
import { describe } from "../model/ref.js";
import { reconcile, run } from "../run/driver.js";
import type { StepEvent } from "../run/options.js";
import { connect } from "./connect.js";
import { ThrownInputError } from "./errors.js";
import type { PlanFlags } from "./flags.js";
import { withFlags } from "./locate.js";
import { previewOn, readDesired, refuse, show, warnOn } from "./plan.js";
import { EXIT, type ExitCode, type Terminal } from "./terminal.js";

/** `kubeplan apply`. Without --yes, only a plan that was shown is run, and each further one is shown in its turn. */
export async function applyCommand(files: readonly string[], given: PlanFlags, terminal: Terminal): Promise<ExitCode> {
  const { stdout, stderr } = terminal;
  const flags = { ...given, output: "text" } as const;
  if (files.includes("-") && !flags.yes)
    throw new ThrownInputError(
      "standard input cannot hold both the manifests and your answer",
      "Add --yes, or use a file.",
    );
  const connection = await connect(flags.kubeconfig ?? "", flags.context);
  const skipped: InputError[] = [];
  const desired = await readDesired(files, flags, connection, terminal, (warning, losesObjects) => {
    if (losesObjects) skipped.push({ ...warning, cause: `${warning.cause}, so applying would prune its objects` });
    else warnOn(terminal)(warning);
  });
  if (isNonEmpty(skipped)) return refuse(skipped, desired, desired, terminal);

  const onStep = ({ ended, total, action, target, result }: StepEvent): void =>
    stderr.write(`${printableLines(`[${ended}/${total}] ${action} ${describe(target)}: ${result}`)}\n`);
  const finish = (outcome: Outcome): ExitCode => {
    stdout.write(`\n${explainOutcome({ ...outcome, problems: outcome.problems.map(withFlags) }, stdout)}\n`);
    return outcome.state === "converged" ? EXIT.same : outcome.state === "invalid" ? EXIT.error : EXIT.different;
  };
  const input = flags.yes ? undefined : Readable.from(terminal.stdin());
  const answers = input && createInterface({ input })[Symbol.asyncIterator]();
  try {
    for (;;) {
      const plan = await previewOn(connection, desired, terminal);
      if (plan === undefined) return EXIT.error;
      const code = show(plan, desired, flags, terminal);
      if (plan.steps.length === 0) return code;
      if (answers === undefined) return finish(await reconcile(desired.value as Desired, connection.send, { onStep }));
      stderr.write(printableLines(`\nApply this to ${connection.context} (${connection.server})? [y/N] `));
      if (!/^y(es)?$/i.test(String((await answers.next()).value).trim())) {
        stderr.write("Nothing more is written.\n");
        return EXIT.different;
      }
      const outcome = await run(plan, connection.send, { onStep });
      if (finish(outcome) !== EXIT.same) return EXIT.different;
    }
  } finally {
    input?.destroy();
    terminal.closeStdin?.();
  }
}
