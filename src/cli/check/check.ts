import { closeSync, openSync, writeFileSync } from "node:fs";
import type { JsonObject } from "../../model/json/json.js";
import { variationsOf } from "../../testing/arbitraries/crd.js";
import { BUDGET_MS, examine } from "../../testing/server/program/examine.js";
import { fileError } from "../errors.js";
import { warnOn } from "../plan.js";
import { EXIT, type ExitCode, type Terminal } from "../terminal.js";
import type { CheckFlags } from "./flags.js";
import { readCheck } from "./input.js";
import { showProgress } from "./progress.js";
import { decodeReplay, encodeReplay, replayCommand } from "./replay.js";
import { asJunit, explainVerdict } from "./report.js";

/** `kubeplan check`. `args` is the whole command line, from which the command for a replay is made. */
export async function checkCommand(
  program: readonly string[],
  flags: CheckFlags,
  terminal: Terminal,
  args: readonly string[],
): Promise<ExitCode> {
  const { sample, ...options } = await readCheck(program, flags, terminal, warnOn(terminal));
  const base = ((sample && variationsOf(options.specs)?.bases[0]) ?? {}) as JsonObject;
  const replay = flags.replay === undefined ? undefined : decodeReplay(flags.replay, base);
  // A path that is wrong should not show only after minutes.
  const [junit, log] = [flags.junit, flags.log].map((file) => (file === undefined ? undefined : create(file)));
  const progress = showProgress(terminal.stderr);
  const startMs = performance.now();
  try {
    const verdict = await examine({
      ...options,
      budgetMs: options.budgetMs ?? BUDGET_MS,
      ...(replay && ("field" in replay ? { onlyField: replay.field } : { examples: [replay.schedule], runs: 0 })),
      onProgress: progress.update,
      onOutput: (text) => (log === undefined ? undefined : writeFileSync(log, text)),
    }).finally(progress.end);
    const seconds = (performance.now() - startMs) / 1000;
    const { finding, obstacle } = verdict;
    const word = finding && encodeReplay(finding.field === undefined ? finding : { field: finding.field }, base);
    const report = explainVerdict(verdict, seconds, replayCommand(args, program.length, word ?? ""));
    (obstacle === undefined ? terminal.stdout : terminal.stderr).write(`${report}\n`);
    if (junit !== undefined) writeFileSync(junit, asJunit(verdict, options.owner(base).kind ?? "", seconds, report));
    return obstacle !== undefined ? EXIT.error : finding ? EXIT.different : EXIT.same;
  } finally {
    for (const file of [junit, log]) if (file !== undefined) closeSync(file);
  }
}

function create(file: string): number {
  try {
    return openSync(file, "w");
  } catch (error) {
    throw fileError(error, file);
  }
}
