// The records that came after the first release. The fixture is never regenerated.
import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { configMap } from "../../support/manifests.js";
import { codesOf, edited, installed, planOf } from "../../support/planning.js";
import { reading } from "../../support/situations.js";

const records = JSON.parse(readFileSync(new URL("later-records.json", import.meta.url), "utf8"));

it("reads a pending write and a use by older pods, and writes them back unchanged", () => {
  const spec = [configMap("two"), reading("web", "two")];
  const state = edited(installed([configMap("one"), ...spec]), (object) => {
    if (object.metadata.name === "owner") Object.assign(object.metadata.annotations, records);
    if (object.kind === "Deployment") object.status = { observedGeneration: 1, replicas: 2, updatedReplicas: 1 };
    return object;
  });
  const made = planOf(spec, state, { now: 0 });
  expect([codesOf(made), made.steps]).toEqual([["write-pending late", "still-needed one"], []]);
});
