import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { explainErrors } from "../explain/errors.js";
import { printableLines } from "../explain/printable.js";
import { applyCommand } from "./apply.js";
import { declareCheck, type CheckFlags } from "./check/flags.js";
import { declareApply, declarePlan, type PlanFlags } from "./flags.js";
import { planCommand } from "./plan.js";
import { EXIT, type ExitCode, type Output, type Terminal } from "./terminal.js";
import { ThrownInputError } from "./errors.js";

const { version } = createRequire(import.meta.url)("../../package.json") as { version: string };

/** Runs the command. It never rejects, because Node's exit code for a crash is 1, which here means "there are steps". */
export async function runCommand(args: readonly string[], given: Terminal): Promise<ExitCode> {
  let terminal = given;
  let code: ExitCode = EXIT.same;
  const program = new Command("kubeplan")
    .description("Plan changes to Kubernetes objects, apply them, and check operators.")
    .version(version)
    .exitOverride()
    .showHelpAfterError("Add --help for the usage.")
    .configureOutput({ writeOut: given.stdout.write, writeErr: (text) => given.stderr.write(printableLines(text)) });
  const action =
    (command: typeof planCommand) =>
    async (files: string[], flags: PlanFlags): Promise<void> => {
      const colored = (output: Output): Output => ({ ...output, color: flags.color ?? output.color });
      terminal = { ...given, stdout: colored(given.stdout), stderr: colored(given.stderr) };
      code = await command(files, flags, terminal);
    };
  declarePlan(program.command("plan")).action(action(planCommand));
  declareApply(program.command("apply")).action(action(applyCommand));
  declareCheck(program.command("check")).action(async (words: string[], flags: CheckFlags) => {
    // The other commands do not load the in-memory cluster and its libraries.
    const { checkCommand } = await import("./check/check.js");
    code = await checkCommand(words, flags, terminal, args);
  });

  try {
    await program.parseAsync(args, { from: "user" });
    return code;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.same : EXIT.error;
    const { stderr } = terminal;
    stderr.write(`${error instanceof ThrownInputError ? explainErrors([error.error], stderr) : crashReport(error)}\n`);
    return EXIT.error;
  }
}

function crashReport(error: unknown): string {
  return printableLines(`error: this is a bug in kubeplan.\n${error instanceof Error ? error.stack : String(error)}`);
}
