import { startController } from "kubeplan/controller";
import { fromFlags } from "../cluster.js";
import { DATABASE, type Database } from "./crd.js";
import { render } from "./render.js";

const controller = await startController<Database>({
  ...fromFlags("database-operator"),
  kind: DATABASE,
  render,
  calls: {
    deregister: ({ metadata }) => console.log(`A real operator would take ${metadata.name} out of its catalogue here.`),
  },
});
process.once("SIGTERM", () => void controller.stop());
