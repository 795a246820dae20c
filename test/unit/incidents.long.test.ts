import { LawError } from "kubeplan/testing";
import { describe, expect, it } from "vitest";
import { INCIDENTS } from "../../examples/incidents/all.js";
import { checkByHand, checkController } from "../../examples/incidents/incident.js";

const BROKEN: Record<keyof typeof INCIDENTS, string> = {
  "token-secret": "every account has its token",
  "pull-secrets": "the status names only what a component uses",
  "one-manager": "one-manager",
  "version-stamp": "the Deployment records the ConfigMap's version",
  certificates: "no key outlives its node",
};

describe.each(Object.entries(INCIDENTS))("%s", (name, incident) => {
  it("is found in the hand-written reconciler, and shrunk", async () => {
    const error = await checkByHand(incident, { runs: 500, seed: 1 }).catch((thrown: unknown) => thrown);
    expect(error).toBeInstanceOf(LawError);
    expect((error as LawError).law).toBe(BROKEN[name as keyof typeof INCIDENTS]);
    expect((error as LawError).schedule.length).toBeLessThanOrEqual(3);
  });

  it("cannot happen to the controller on kubeplan", { timeout: 180_000 }, async () => {
    expect((await checkController(incident, { runs: 25, seed: 1 })).compared).toBeGreaterThan(12);
  });
});
