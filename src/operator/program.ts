import { Command, CommanderError, type Option } from "commander";
import { printableLines } from "../explain/printable.js";
import { decode, orThrow } from "../model/decode/input-error.js";
import { messageOf } from "../model/thrown.js";
import { ConnectionError } from "./connection/connect.js";
import { MANIFESTS_FLAGS, PREVIEW_FLAGS, RUN_FLAGS } from "./flags.js";
import { manifestsCommand } from "./manifests.js";
import { OperatorCodec, type OperatorOptions } from "./options.js";
import { previewCommand } from "./preview.js";
import { runCommand } from "./run.js";

const FAILED = 2;

/**
 * The entry point of an operator's process, with the subcommands `run`, `manifests` and `preview`. It resolves when the
 * subcommand has ended, and sets `process.exitCode`. It rejects only for bad options.
 */
export async function runOperator<Owners extends readonly unknown[]>(given: OperatorOptions<Owners>): Promise<void> {
  const options = orThrow("runOperator", decode(OperatorCodec, given, "options")) as OperatorOptions;
  const program = new Command(options.name).exitOverride();
  const add = <Flags>(
    name: string,
    description: string,
    flags: readonly Option[],
    act: (options: OperatorOptions, flags: Flags) => Promise<number>,
  ): void => {
    const command = program.command(name).description(description);
    for (const flag of flags) command.addOption(flag);
    command.action(async (parsed: Flags) => void (process.exitCode = await act(options, parsed)));
  };
  add("run", "keep the owners reconciled, until SIGTERM or SIGINT", RUN_FLAGS, runCommand);
  add("manifests", "print what installs this operator", MANIFESTS_FLAGS, manifestsCommand);
  add("preview", "show what this version would change, and write nothing", PREVIEW_FLAGS, previewCommand);
  process.stdout.off("error", onOutputError).on("error", onOutputError);
  try {
    await program.parseAsync(options.args ?? process.argv.slice(2), { from: "user" });
  } catch (error) {
    const remedy = error instanceof ConnectionError ? `\n  → ${error.remedy}` : "";
    // Commander has printed its own message.
    if (!(error instanceof CommanderError))
      process.stderr.write(`${printableLines(`error: ${messageOf(error).replace(/^error: /, "")}${remedy}`)}\n`);
    process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : FAILED;
  }
}

/** A reader such as `head` may close the pipe early. */
function onOutputError({ code }: NodeJS.ErrnoException): void {
  if (code !== "EPIPE") process.exitCode = FAILED;
}
