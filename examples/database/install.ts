import { printInstall } from "../cluster.js";
import { DATABASE, DATABASE_CRD } from "./crd.js";
import { render } from "./render.js";

const metadata = { name: "any", namespace: "any", uid: "any" };
printInstall(
  "database-operator",
  DATABASE_CRD,
  render({ ...DATABASE, metadata, spec: { version: "1", instances: 1, storage: "1Gi" } }),
);
