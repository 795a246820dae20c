import { parseArgs } from "node:util";
import { KubeConfig } from "@kubernetes/client-node";
import { startController } from "./controller.js";

const { kubeconfig } = parseArgs({ options: { kubeconfig: { type: "string" } } }).values;
if (kubeconfig === undefined) {
  console.error("Usage: main.ts --kubeconfig FILE");
  process.exit(2);
}

const config = new KubeConfig();
config.loadFromFile(kubeconfig);
// It needs no shutdown hook: the next start picks up from whatever is in the cluster.
await startController(config);
