import { startController } from "kubeplan/controller";
import { fromFlags } from "../cluster.js";
import { render, SITE, type Site } from "./site.js";

const controller = await startController<Site>({
  ...fromFlags("site-operator"),
  kind: SITE,
  render,
  onOutcome: ({ state, writes }, { metadata }) =>
    console.log(`${metadata.namespace}/${metadata.name}: ${state}, ${writes.length} written`),
});
process.once("SIGTERM", () => void controller.stop());
