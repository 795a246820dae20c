import { InvalidArgumentError, Option, type Command } from "commander";
import { collect } from "../flags.js";

export interface CheckFlags {
  readonly crd: string;
  readonly sample?: string;
  readonly manifest?: readonly string[];
  readonly env?: readonly string[];
  readonly cwd?: string;
  /** The three durations are in milliseconds. */
  readonly budget?: number;
  readonly silence?: number;
  readonly retry?: number;
  readonly preset?: "essential" | "thorough" | "hostile";
  readonly inert?: readonly string[];
  readonly immutable?: readonly string[];
  readonly exempt?: readonly string[];
  readonly tolerate?: readonly string[];
  readonly ignoreReadiness?: boolean;
  readonly seed?: number;
  readonly replay?: string;
  readonly junit?: string;
  readonly log?: string;
}

const EPILOGUE = `
The program gets a kubeconfig in KUBECONFIG, and that file's path in place of {kubeconfig}.

Examples:
  kubeplan check --crd config/crd/bases --sample config/samples/app.yaml -- bin/manager
  kubeplan check --crd crd.yaml --env LOG_LEVEL=debug -- kopf run -A handlers.py
  kubeplan check --crd crd.yaml -- ./controller --kubeconfig {kubeconfig}

Exit codes: 0 no bug was found, 1 a bug was found, 2 the check could not be done.`;

export function declareCheck(command: Command): Command {
  return command
    .summary("search for bugs in an operator")
    .description("Run an operator against an in-memory cluster, change its owner, inject faults, and report a bug.")
    .usage("--crd <file> [options] -- <program...>")
    .argument("<program...>", "the operator's command and its arguments; no shell reads them")
    .optionsGroup("Cluster:")
    .requiredOption("--crd <file>", "the owner's CustomResourceDefinition: a file or a folder, which may hold others")
    .option("--sample <file>", "an owner that works; specs differ from it in one field (default: made from the CRD)")
    .option("-f, --manifest <file>", "objects that are there first; may be repeated", collect)
    .optionsGroup("Program:")
    .option("-e, --env <name=value>", "an environment variable; may be repeated", collect)
    .option("--cwd <folder>", "its working folder (default: this one)")
    .option("--silence <duration>", "the longest that it is silent while it has work (default: learnt)", duration)
    .option("--retry <duration>", "how long a wrong state may last before a replay (default: 6s)", duration)
    .optionsGroup("Search:")
    .option("--budget <duration>", "the limit for the whole run (default: 2m, or 4m to replay a suspicion)", duration)
    .addOption(new Option("--preset <name>", "other laws and faults").choices(["essential", "thorough", "hostile"]))
    .option("--seed <number>", "for the random histories (default: a new one)", wholeNumber)
    .option("--replay <history>", "play only the history that a failure printed")
    .optionsGroup("By design (each may be repeated):")
    .option("--inert <field>", "a field of the spec that need have no effect", collect)
    .option("--immutable <field>", 'a field that is read only when the owner is created, or "spec" for all', collect)
    .option("--exempt <kind[/name][:field]>", "what may differ from a fresh install", collect)
    .option("--tolerate <reason>", "a reason of the Ready condition that a history may end with", collect)
    .option("--ignore-readiness", "do not expect the owner's status to become ready")
    .optionsGroup("Output:")
    .option("--junit <file>", "write the result as JUnit XML")
    .option("--log <file>", "write all of the program's output, with Secrets unmasked")
    .addHelpText("after", EPILOGUE);
}

const UNITS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

function duration(text: string): number {
  const parts = [...text.matchAll(/(\d+(?:\.\d+)?)(ms|s|m|h)/g)];
  const total = parts.reduce((sum, [, count, unit = ""]) => sum + Number(count) * (UNITS[unit] ?? 0), 0);
  if (total > 0 && parts.map(([part]) => part).join("") === text) return total;
  throw new InvalidArgumentError("Write it with a unit, as 500ms, 90s or 2m30s.");
}

function wholeNumber(text: string): number {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Write a whole number.");
}
