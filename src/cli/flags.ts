import { InvalidArgumentError, Option, type Command } from "commander";

export const DEFAULT_NAMESPACE = "default";
export const DEFAULT_MANAGER = "kubeplan";

export interface PlanFlags {
  readonly owner?: string;
  readonly namespace?: string;
  readonly manager?: string;
  readonly recursive?: boolean;
  readonly snapshot?: readonly string[];
  readonly saveSnapshot?: string;
  readonly now?: Date;
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly yes?: boolean;
  readonly adopt?: boolean;
  readonly recreate?: boolean;
  readonly allowEmpty?: boolean;
  readonly output: "text" | "json" | "mermaid";
  readonly showBodies?: boolean;
  readonly showSecrets?: boolean;
  readonly color?: boolean;
}

const EPILOGUE = `
Examples:
  kubeplan plan manifests/ --owner shop --save-snapshot after.json
  kubeplan plan manifests/ --owner shop --snapshot after.json
  helm template shop ./chart | kubeplan plan - --owner shop -n shop
  kubeplan plan desired.yaml --snapshot live.json --output json
  kubeplan plan manifests/ --owner shop --kubeconfig ~/.kube/config

Exit codes: 0 nothing to do, 1 steps or problems, 2 an error.`;

export function declarePlan(command: Command): Command {
  const offline = (option: Option): Option => option.conflicts("kubeconfig");
  command
    .summary("show the steps from a snapshot or a cluster to the desired state")
    .description("Show the steps that lead to the desired state. Without --kubeconfig, no cluster is contacted.");
  withInput(command)
    .optionsGroup("Cluster:")
    .addOption(
      offline(
        new Option("--snapshot <file>", "the live objects; may be repeated (default: an empty cluster)").argParser(
          collect,
        ),
      ),
    )
    .addOption(
      offline(new Option("--save-snapshot <file>", "save the cluster as the plan would leave it, Secrets included")),
    )
    .option("--kubeconfig <file>", "read the live objects from this cluster; nothing is written")
    .option("--context <name>", CONTEXT)
    .option("--now <time>", "the time of the plan, in RFC 3339 (default: the clock's)", parseTime);
  return withPolicyAndOutput(command)
    .addOption(
      new Option("-o, --output <format>", "how to print the plan").choices(["text", "json", "mermaid"]).default("text"),
    )
    .addHelpText("after", EPILOGUE);
}

export function declareApply(command: Command): Command {
  command
    .summary("show the plan for a cluster, and carry it out")
    .description("Show the plan for a cluster, ask, and carry it out.");
  withInput(command)
    .optionsGroup("Cluster:")
    .requiredOption("--kubeconfig <file>", "the cluster; no default file is ever read")
    .option("--context <name>", CONTEXT)
    .option("-y, --yes", "do not ask");
  return withPolicyAndOutput(command).addHelpText(
    "after",
    "\nExit codes: 0 converged, 1 declined or not finished, 2 an error.",
  );
}

const CONTEXT = "the context in the kubeconfig (default: its current one)";

function withInput(command: Command): Command {
  return command
    .argument("<file...>", 'one Desired document, or manifests with --owner: files, folders or "-"')
    .optionsGroup("Desired state:")
    .option("--owner <name>", "the ConfigMap that owns plain manifests; created if absent")
    .option(
      "-n, --namespace <name>",
      `for that owner, and objects that name none (default: the context's, or "${DEFAULT_NAMESPACE}")`,
    )
    .option("--manager <name>", `the field manager (default: "${DEFAULT_MANAGER}")`)
    .option("-R, --recursive", "read subfolders too");
}

function withPolicyAndOutput(command: Command): Command {
  return command
    .optionsGroup("Policy:")
    .option("--adopt", "take over objects that exist and belong to no other set")
    .option("--recreate", "delete and create objects whose immutable fields change")
    .option("--allow-empty", "let an empty input prune everything")
    .optionsGroup("Output:")
    .option("--show-bodies", "show the whole of each new object")
    .option("--show-secrets", "do not mask the values of Secrets")
    .option("--color", "use colour even when not on a terminal")
    .option("--no-color", "never use colour");
}

export function collect(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

/** A time without a zone would give different plans on different machines. */
function parseTime(text: string): Date {
  const time = new Date(text);
  if (/^\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[-+]\d\d:\d\d)$/i.test(text) && !Number.isNaN(time.getTime())) return time;
  throw new InvalidArgumentError("Write it as 2025-01-31T09:00:00Z.");
}
