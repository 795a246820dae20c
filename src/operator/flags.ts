// The flags of the three subcommands.
import { InvalidArgumentError, Option } from "commander";
import { SECTION_NAMES, type Finding } from "../explain/preview.js";
import { LABEL } from "./options.js";

interface ConnectionFlags {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly watch?: readonly string[];
}

export interface Address {
  readonly host: string | undefined;
  readonly port: number;
}

export interface RunFlags extends ConnectionFlags {
  readonly namespace?: string;
  readonly listen: Address;
  readonly maxRestarting?: number;
  readonly identity?: string;
  readonly shard?: { readonly index: number; readonly count: number };
}

export interface ManifestsFlags extends Pick<RunFlags, "namespace" | "watch" | "maxRestarting"> {
  readonly image?: string;
  readonly replicas: number;
  readonly output: "yaml" | "json";
}

export interface PreviewFlags extends ConnectionFlags {
  readonly allow?: readonly Finding["section"][];
  readonly output: "text" | "json";
}

/** A parser that gives the groups of `pattern` to `read`. */
const matching =
  <T>(pattern: RegExp, expected: string, read: (groups: readonly string[]) => T) =>
  (text: string): T => {
    const groups = pattern.exec(text);
    if (groups === null) throw new InvalidArgumentError(`Expected ${expected}.`);
    return read(groups);
  };

const namespaceOf = matching(LABEL, "the name of a namespace", ([name = ""]) => name);
const addressOf = matching(
  /^(?:\[(.+)\]|([^:]*)):(\d{1,5})$/,
  "HOST:PORT, or :PORT for all interfaces",
  ([, v6, host, port]) => ({
    host: v6 ?? (host || undefined),
    port: Number(port),
  }),
);
const shardOf = matching(/^(\d+)\/(\d+)$/, "INDEX/COUNT, such as 0/3", ([, index, count]) => ({
  index: Number(index),
  count: Number(count),
}));

const kubeconfig = new Option("--kubeconfig <file>", "default: $KUBECONFIG, the pod's account, or ~/.kube/config");
const context = new Option("--context <name>", "a context of the kubeconfig");
const namespace = new Option("--namespace <name>", "the operator's own, which has its Lease").argParser(namespaceOf);
const watch = new Option("--watch <namespaces>", "serve only these, with commas between (default: all)").argParser(
  (text, earlier?: readonly string[]) => [...(earlier ?? []), ...text.split(",").map(namespaceOf)],
);
const maxRestarting = new Option("--max-restarting <count>", "owners that new code may restart at a time").argParser(
  matching(/^[1-9]\d{0,8}$/, "a whole number from 1 up", ([digits]) => Number(digits)),
);
const output = (first: string): Option => new Option("-o, --output <format>").choices([first, "json"]).default(first);

export const RUN_FLAGS = [
  kubeconfig,
  context,
  namespace,
  watch,
  maxRestarting,
  new Option("--listen <address>", "where to serve /healthz, /readyz and /metrics")
    .argParser(addressOf)
    .default({ host: "127.0.0.1", port: 0 }, "a free port on 127.0.0.1"),
  new Option("--identity <name>", "in the Lease (default: the host's name and a random text)"),
  new Option("--shard <index/count>", "serve one share of the owners").argParser(shardOf),
];

export const MANIFESTS_FLAGS = [
  new Option("--image <name>", "an image whose entry point is this program"),
  namespace,
  watch,
  maxRestarting,
  new Option("--replicas <count>", "of the Deployment")
    .argParser(matching(/^\d{1,3}$/, "a whole number", ([digits]) => Number(digits)))
    .default(2),
  output("yaml"),
];

export const PREVIEW_FLAGS = [
  kubeconfig,
  context,
  watch,
  new Option("--allow <findings...>", "exit with 0 in spite of these").choices(SECTION_NAMES),
  output("text"),
];
