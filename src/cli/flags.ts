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

Exit codes: 0 nothing to do, 1 steps or problems, 2 an error.`;

export function declarePlan(command: Command): Command {
  const formats = ["text", "json", "mermaid"];
  return command
    .summary("show the steps from a snapshot to the desired state")
    .description("Show the steps that lead from a snapshot to the desired state. No cluster is contacted.")
    .argument("<file...>", 'one Desired document, or manifests with --owner: files, folders or "-"')
    .optionsGroup("Desired state:")
    .option("--owner <name>", "the ConfigMap that owns plain manifests; created if absent")
    .option("-n, --namespace <name>", `for that owner, and objects that name none (default: "${DEFAULT_NAMESPACE}")`)
    .option("--manager <name>", `the field manager (default: "${DEFAULT_MANAGER}")`)
    .option("-R, --recursive", "read subfolders too")
    .optionsGroup("Cluster:")
    .option("--snapshot <file>", "the live objects; may be repeated (default: an empty cluster)", collect)
    .option("--save-snapshot <file>", "save the cluster as the plan would leave it, Secrets included")
    .option("--now <time>", "the time of the plan, in RFC 3339 (default: the clock's)", parseTime)
    .optionsGroup("Policy:")
    .option("--adopt", "take over objects that exist and belong to no other set")
    .option("--recreate", "delete and create objects whose immutable fields change")
    .option("--allow-empty", "let an empty input prune everything")
    .optionsGroup("Output:")
    .addOption(new Option("-o, --output <format>", "how to print the plan").choices(formats).default("text"))
    .option("--show-bodies", "show the whole of each new object")
    .option("--show-secrets", "do not mask the values of Secrets")
    .option("--color", "use colour even when not on a terminal")
    .option("--no-color", "never use colour")
    .addHelpText("after", EPILOGUE);
}

function collect(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

/** A time without a zone would give different plans on different machines. */
function parseTime(text: string): Date {
  const time = new Date(text);
  if (/^\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[-+]\d\d:\d\d)$/i.test(text) && !Number.isNaN(time.getTime())) return time;
  throw new InvalidArgumentError("Write it as 2025-01-31T09:00:00Z.");
}
