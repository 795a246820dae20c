import type { StepEvent } from "../../src/run/index.js";
import { createCluster } from "../harness/library.js";
import { collectGarbage, cpuMs } from "../harness/clock.js";
import { count, progress, rounded, type Measure } from "../harness/measure.js";
import { profile } from "../harness/profile.js";
import { converge, expectInstalled, expectQuiet, OWNER_NAME, type Traffic } from "../harness/reconciling.js";
import { platform } from "../workloads/definitions.js";
import { FIXTURES, mixManifests, SMALLEST_MIX } from "../workloads/mix.js";

const STEPS_PER_REPORT = 20_000;

function onStep({ ended, total }: StepEvent): void {
  if (ended % STEPS_PER_REPORT === 0) progress(`step ${count(ended)} of ${count(total)}`);
}

/** Gives the call that reconciles the mix on a new cluster, whose controllers are running. */
function prepare(size: number): () => Promise<Traffic> {
  const cluster = createCluster({ objects: [...FIXTURES, platform(OWNER_NAME)], log: false });
  const objects = mixManifests(size);
  return () => converge(objects, cluster.send, { sleep: cluster.advance, onStep });
}

async function seconds(pass: () => Promise<Traffic>): Promise<readonly [Traffic, number]> {
  collectGarbage();
  const started = cpuMs();
  const traffic = await pass();
  return [traffic, (cpuMs() - started) / 1000];
}

async function installAndRepeat(size: number): Promise<{ install: number; detail: string }> {
  const pass = prepare(size);
  const [first, install] = await seconds(pass);
  expectInstalled(first, size);
  const [second, steady] = await seconds(pass);
  expectQuiet(second);
  const detail = `${count(first.requests)} requests; the next pass takes ${rounded(steady)} s and ${count(second.requests)}`;
  return { install, detail };
}

export const inMemory: Measure = async (settings, name) => {
  const { size } = settings;
  const tenth = Math.round(size / 10);
  if (!settings.quick) await prepare(2 * SMALLEST_MIX)();
  const small = await installAndRepeat(tenth);
  const large = await installAndRepeat(size);
  if (settings.profile) await profile(name, prepare(size));
  const [smallEach, largeEach] = [(small.install * 1e6) / tenth, (large.install * 1e6) / size];
  return [
    {
      measure: `Install ${count(size)} objects on the in-memory cluster`,
      target: { atMost: 60 },
      value: large.install,
      unit: "s",
      detail: large.detail,
      spent: { amount: large.install, unit: "s" },
    },
    {
      measure: `Its cost per object, against ${count(tenth)}`,
      target: { atMost: 1.5 },
      value: largeEach / smallEach,
      unit: "×",
      detail: `${rounded(largeEach)} µs against ${rounded(smallEach)} µs`,
      spent: { amount: smallEach, unit: "µs" },
    },
  ];
};
