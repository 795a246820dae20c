// The full model of pods against kube-controller-manager. The test plays the kubelet on both sides, one Pod at a time,
// so every stage of a rollout is compared, and not only its end.
import { setTimeout as sleep } from "node:timers/promises";
import { createCluster } from "kubeplan/testing";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Dice } from "./differential/dice.js";
import { daemonSets, deployments, scaleDowns, statefulSets } from "./differential/stories/apps.js";
import { cronJobs, jobs } from "./differential/stories/batch.js";
import { namespaces, services, volumes } from "./differential/stories/core.js";
import { NODE, Stage, type Story } from "./differential/stories/stage.js";
import { startControlPlane, type ControlPlane } from "./support/control-plane.js";

const COUNT = Number(process.env.DIFFERENTIAL_HISTORIES ?? 4);
const FIRST_SEED = Number(process.env.DIFFERENTIAL_SEED ?? 1);
const AT_ONCE = 5;
/** The real controllers have agreed once they show the same for this many looks in a row. */
const [STEADY_LOOKS, LOOK_MS, PATIENCE_MS] = [3, 120, 40_000];

let plane: ControlPlane;
let heartbeats: NodeJS.Timeout;

/** Without a live Node, the real controllers would mark its Pods unready and then delete them. */
beforeAll(async () => {
  plane = await startControlPlane();
  const stage = new Stage(plane.send, "default");
  const beat = (): Promise<number> => {
    const conditions = [{ type: "Ready", status: "True", lastHeartbeatTime: stage.ago(0) }];
    return stage.patch("nodes", `${NODE}/status`, { status: { conditions } });
  };
  await stage.apply("nodes", { apiVersion: "v1", kind: "Node", metadata: { name: NODE } });
  await beat();
  await stage.patch("nodes", NODE, { spec: { taints: null } });
  heartbeats = setInterval(() => void beat().catch(() => undefined), 5000);
});
afterAll(() => {
  clearInterval(heartbeats);
  return plane.stop();
});

async function open(stage: Stage): Promise<void> {
  await stage.apply("namespaces", { apiVersion: "v1", kind: "Namespace", metadata: { name: stage.namespace } });
  while ((await stage.list("serviceaccounts")).length === 0) await sleep(LOOK_MS);
}

/** What the real cluster shows, if it does not come to show what is expected. */
async function differing(show: () => Promise<unknown>, expected: string): Promise<string | undefined> {
  const deadline = Date.now() + PATIENCE_MS;
  for (let steady = 0, misses = 0; steady < STEADY_LOOKS;) {
    await sleep(LOOK_MS * Math.min(1 + misses, 8));
    const actual = JSON.stringify(await show());
    [steady, misses] = actual === expected ? [steady + 1, 0] : [0, misses + 1];
    if (steady === 0 && Date.now() > deadline) return actual;
  }
  return undefined;
}

async function disagreement(
  seed: number,
  { name, steps, stepMs = 0, step, show }: Story,
  attempt: number,
): Promise<string | undefined> {
  const twin = createCluster({ log: false, pods: { model: "full" }, without: ["kubelet"] });
  twin.advance(Math.max(0, Date.now() - Date.parse(twin.now())));
  const namespace = `${name.toLowerCase()}-${seed}-${attempt}`;
  const [real, model] = [
    new Stage(plane.send, namespace),
    new Stage(twin.send, namespace, () => Date.parse(twin.now())),
  ];
  await Promise.all([open(real), open(model)]);
  const [dice, told] = [new Dice(seed), [`${name}, seed ${seed}`]];
  for (let index = 0, before = ""; index < steps; index++) {
    const stepSeed = dice.below(2 ** 31);
    const play = (stage: Stage): Promise<string> => step(stage, new Dice(stepSeed), index, new Dice(seed));
    const [done, modelled] = [await play(real), await play(model)];
    told.push(done);
    if (done !== modelled) return [...told, `model ${modelled}`].join("\n");
    // Within one second, the real controllers would order what they create by its random name.
    if (done.startsWith("apply")) await sleep(1000 - STEADY_LOOKS * LOOK_MS);
    twin.advance(stepMs);
    const expected = JSON.stringify(await show(model));
    const actual = await differing(() => show(real), expected);
    if (actual !== undefined) return [...told, `was   ${before}`, `real  ${actual}`, `model ${expected}`].join("\n");
    before = expected;
  }
  return undefined;
}

/** A real controller that reads a stale cache now and then takes another path, so a history gets a second attempt. */
async function repeatedDisagreement(seed: number, story: Story): Promise<string | undefined> {
  if ((await disagreement(seed, story, 1)) === undefined) return undefined;
  console.warn(`${story.name}, seed ${seed}, needs a second attempt.`);
  return disagreement(seed, story, 2);
}

test.concurrent.for([deployments, statefulSets, scaleDowns, daemonSets, jobs, cronJobs, volumes, services, namespaces])(
  `${COUNT} histories of a $name agree after every step`,
  { timeout: 180_000 + COUNT * 20_000 },
  async (story) => {
    const seeds = Array.from({ length: COUNT }, (_, index) => FIRST_SEED + index).values();
    const found: (string | undefined)[] = [];
    const work = async (): Promise<void> => {
      for (const seed of seeds) found.push(await repeatedDisagreement(seed, story));
    };
    await Promise.all(Array.from({ length: AT_ONCE }, work));
    expect(found.filter(Boolean).join("\n\n")).toBe("");
    expect(found).toHaveLength(COUNT);
  },
);
