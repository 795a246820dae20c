import type { JsonObject } from "../../model/json/json.js";
import { variationsOf } from "../../testing/arbitraries/crd.js";
import { examine, LIMIT_MS } from "../../testing/server/program/examine.js";
import { warnOn } from "../plan.js";
import { EXIT, type ExitCode, type Terminal } from "../terminal.js";
import type { CheckFlags } from "./flags.js";
import { readCheck } from "./input.js";
import { asJunit, unfinishedJunit } from "./junit.js";
import { openOutputs } from "./outputs.js";
import { showProgress } from "./progress.js";
import { decodeReplay, encodeReplay, replayCommand } from "./replay.js";
import { explainVerdict } from "./report.js";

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
  const suite = options.owner(base).kind ?? "";
  const outputs = await openOutputs(flags, program, unfinishedJunit(suite));
  const progress = showProgress(terminal.stderr);
  const startMs = performance.now();
  try {
    const verdict = await examine({
      ...options,
      ...(replay && ("field" in replay ? { onlyField: replay.field } : { examples: [replay.schedule], runs: 0 })),
      isReplay: replay !== undefined,
      onProgress: (doing, covered) => {
        progress.update(doing, covered);
        outputs.mark(`== ${doing}`);
      },
      onStart: (isRestart) => outputs.mark(`-- the program ${isRestart ? "restarts" : "starts in a new cluster"}`),
      onOutput: outputs.log,
    }).finally(progress.end);
    const seconds = (performance.now() - startMs) / 1000;
    const { finding, suspicion, obstacle } = verdict;
    const shown = finding ?? suspicion;
    const word = shown && encodeReplay(shown.field === undefined ? shown : { field: shown.field }, base);
    // A short budget would only keep the replay from ending.
    const keepsBudget = finding !== undefined && (flags.budget ?? 0) > LIMIT_MS;
    const command = replayCommand(args, program.length, word ?? "", keepsBudget);
    const report = explainVerdict(verdict, seconds, command, replay !== undefined);
    (obstacle === undefined ? terminal.stdout : terminal.stderr).write(`${report}\n`);
    outputs.junit(asJunit(verdict, suite, seconds, report));
    return obstacle !== undefined ? EXIT.error : finding ? EXIT.different : EXIT.same;
  } finally {
    outputs.close();
  }
}
