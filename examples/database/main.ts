import { runOperator } from "kubeplan/operator";
import { Database } from "./crd.js";
import { postgresCalls } from "./postgres.js";
import { render } from "./render.js";

await runOperator({ name: "database-operator", kinds: [{ kind: Database, render, calls: postgresCalls() }] });
