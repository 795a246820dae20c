// Version 1 stamped these workloads with what the server had made of their sources. The fixtures are never regenerated.
import { readFileSync } from "node:fs";
import { snapshot } from "kubeplan";
import { expect, it } from "vitest";
import { idsOf, planOf, rightOf } from "../../support/planning.js";

const fixture = (name: string): any =>
  JSON.parse(readFileSync(new URL(`version-1/stamp-${name}.json`, import.meta.url), "utf8"));
const stampOf = (deployment: any): string => deployment.spec.template.metadata.annotations["example.com/source"];

it.each(["create-only", "ignored"])(
  "does not roll a workload that version 1 stamped from a source that is %s",
  (name) => {
    const { desired, stored } = fixture(name);
    const state = rightOf(snapshot(stored));
    expect(planOf(desired, state)).toMatchObject({ steps: [], blocked: [] });

    desired.objects[1].spec.replicas = 3;
    const scaled = planOf(desired, state);
    const update: any = scaled.steps.find(({ target }) => target.kind === "Deployment");
    expect(idsOf(scaled)).toContain("update:Deployment.apps/default/web");
    expect(stampOf(update.body)).toBe(stampOf(stored.find(({ kind }: any) => kind === "Deployment")));
  },
);
