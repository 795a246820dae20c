// The loop that the first release's example had, as a peer of `startController`.
import { KubeConfig } from "@kubernetes/client-node";
import { startController } from "./controller.js";

const config = new KubeConfig();
config.loadFromFile(process.argv.at(-1) ?? "");
await startController(config);
