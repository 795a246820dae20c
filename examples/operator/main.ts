import { runOperator } from "kubeplan/operator";
import { render, Site } from "./site.js";

await runOperator({ name: "site-operator", kinds: [{ kind: Site, render }] });
