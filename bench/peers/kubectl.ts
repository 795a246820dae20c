// A steady-state `reconcile` against `kubectl diff --server-side`, on one real control plane.
import { setTimeout as sleep } from "node:timers/promises";
import type { ApiObject } from "../../src/index.js";
import { messageOf } from "../../src/model/thrown.js";
import { binaries } from "../../test/cluster/support/binaries.js";
import { startControlPlane, type ControlPlane } from "../../test/cluster/support/control-plane.js";
import { median } from "../harness/clock.js";
import { count, progress, rounded, type Measure, type Row, type Settings } from "../harness/measure.js";
import { profile } from "../harness/profile.js";
import { converge, expectInstalled, expectQuiet, OWNER_NAME } from "../harness/reconciling.js";
import { DEFINITIONS, platform } from "../workloads/definitions.js";
import { mixManifests } from "../workloads/mix.js";

const SIZE = 700;
const WARM_UP_PASSES = 5;
const TIME = { measure: `Steady reconcile of ${SIZE} against kubectl diff`, target: { atLeast: 10 }, unit: "× faster" };
const REQUESTS = { measure: "Its requests", target: { atLeast: 20 }, unit: "× fewer" };

/** Gives standard error, where the log goes. `kubectl diff` exits with 0 only if it finds no difference. */
function kubectl(plane: ControlPlane, args: readonly string[], items: readonly ApiObject[]): string {
  const list = JSON.stringify({ apiVersion: "v1", kind: "List", items });
  const { status, stdout, stderr } = plane.exec("kubectl", [...args, "--filename=-"], list);
  if (status !== 0)
    throw new Error(`kubectl ${args[0]} gave ${status}:\n${stdout.slice(0, 2000)}${stderr.slice(-2000)}`);
  return stderr;
}

async function elapsedMs(call: () => unknown): Promise<number> {
  const started = performance.now();
  await call();
  return performance.now() - started;
}

async function compare(plane: ControlPlane, settings: Settings, name: string): Promise<Row[]> {
  kubectl(plane, ["create"], DEFINITIONS);
  kubectl(plane, ["wait", "--for=condition=Established"], DEFINITIONS);
  kubectl(plane, ["create"], [platform(OWNER_NAME)]);
  const objects = mixManifests(SIZE, "default");
  expectInstalled(await converge(objects, plane.send), SIZE);
  progress(`installed ${SIZE} objects`);

  const pass = async (): Promise<void> => expectQuiet(await converge(objects, plane.send));
  const diff = (...flags: string[]): string =>
    kubectl(plane, ["diff", "--server-side", "--force-conflicts", ...flags], objects);
  for (let index = 0; index < WARM_UP_PASSES; index++) await pass();
  const { requests } = await converge(objects, plane.send);
  // The commands above have filled the discovery cache. Logging is slow, so this run is kubectl's warm-up.
  const theirRequests = diff("--v=6").match(/"Response" verb=/g)?.length ?? 0;
  if (theirRequests < SIZE) throw new Error("The log of this kubectl does not show its requests");

  const [ours, theirs]: [number[], number[]] = [[], []];
  for (let index = 1; index <= settings.repetitions; index++) {
    // Lets the server finish with the burst before.
    await sleep(500);
    ours.push(await elapsedMs(pass));
    theirs.push(await elapsedMs(diff));
    progress(`${index} of ${settings.repetitions}`);
  }
  if (settings.profile) await profile(name, pass);
  const [our, their] = [median(ours), median(theirs)];
  return [
    {
      ...TIME,
      value: their / our,
      detail: `elapsed: ${rounded(our)} ms against ${rounded(their)} ms`,
      spent: { amount: our, unit: "ms elapsed" },
    },
    {
      ...REQUESTS,
      value: theirRequests / requests,
      detail: `${requests} against ${count(theirRequests)}`,
      spent: { amount: requests, unit: "requests" },
    },
  ];
}

export const againstKubectl: Measure = async (settings, name) => {
  try {
    binaries();
  } catch (error) {
    const detail = messageOf(error);
    return [TIME, REQUESTS].map((row) => ({ ...row, detail }));
  }
  // With no nodes, the controllers would only compete for the processor.
  const plane = await startControlPlane({ controllers: false });
  try {
    return await compare(plane, settings, name);
  } finally {
    await plane.stop();
  }
};
