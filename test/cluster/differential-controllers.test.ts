// The simulated controllers against the real ones: garbage collection, Jobs and StatefulSets.
import { setTimeout as sleep } from "node:timers/promises";
import { createCluster } from "kubeplan/testing";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Dice } from "./differential/dice.js";
import { Api, playKubelet, WORKLOADS, type Workload } from "./differential/workloads.js";
import { startControlPlane, type ControlPlane } from "./support/control-plane.js";

const COUNT = Number(process.env.DIFFERENTIAL_HISTORIES ?? 24);
const FIRST_SEED = Number(process.env.DIFFERENTIAL_SEED ?? 1);
const [AT_ONCE, STEPS] = [12, 5];
/** The real controllers have agreed once they show the same for this many looks in a row. */
const [STEADY_LOOKS, LOOK_MS, PATIENCE_MS] = [4, 100, 40_000];

let plane: ControlPlane;
beforeAll(async () => {
  plane = await startControlPlane();
});
afterAll(() => plane.stop());

async function disagreement(seed: number, { step, show }: Workload): Promise<string | undefined> {
  const twin = createCluster({
    log: false,
    pods: { startMs: 0, fate: (each) => (JSON.stringify(each.spec).includes("fails") ? "fails" : "succeeds") },
  });
  const [real, model] = [new Api(plane.send, `h${seed}`), new Api(twin.send, `h${seed}`)];
  const [dice, story] = [new Dice(seed), [`seed ${seed}`]];
  for (let index = 0; index < STEPS; index++) {
    const stepSeed = dice.below(2 ** 31);
    story.push(await step(real, new Dice(stepSeed), index));
    await step(model, new Dice(stepSeed), index);
    const expected = JSON.stringify(await show(model));
    const deadline = Date.now() + PATIENCE_MS;
    for (let steady = 0; steady < STEADY_LOOKS; await sleep(LOOK_MS)) {
      await playKubelet(real);
      const actual = JSON.stringify(await show(real));
      steady = actual === expected ? steady + 1 : 0;
      if (steady === 0 && Date.now() > deadline) return [...story, `real  ${actual}`, `model ${expected}`].join("\n");
    }
  }
  return undefined;
}

test(
  `${COUNT} random histories end the same under real and simulated controllers`,
  { timeout: 180_000 + COUNT * 5000 },
  async () => {
    const seeds = Array.from({ length: COUNT }, (_, index) => FIRST_SEED + index).values();
    const found: (string | undefined)[] = [];
    const work = async (): Promise<void> => {
      for (const seed of seeds) found.push(await disagreement(seed, WORKLOADS[seed % WORKLOADS.length]!));
    };
    await Promise.all(Array.from({ length: AT_ONCE }, work));
    expect(found.filter(Boolean).join("\n\n")).toBe("");
    expect(found).toHaveLength(COUNT);
  },
);
