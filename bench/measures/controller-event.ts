// An event that needs no write, from its line in a watch to the controller's decision.
import { setImmediate as turn } from "node:timers/promises";
import { startController } from "../../src/controller/index.js";
import type { ApiObject } from "../../src/index.js";
import type { Send } from "../../src/run/index.js";
import { cpuMs, median } from "../harness/clock.js";
import { createCluster } from "../harness/library.js";
import { rounded, type Measure } from "../harness/measure.js";
import { profile } from "../harness/profile.js";
import { webService } from "../workloads/applications.js";
import { DEFINITIONS, platform } from "../workloads/definitions.js";
import { Random, times } from "../workloads/random.js";
import { MANAGER } from "../workloads/workload.js";

export const controllerEvent: Measure = async (settings, name) => {
  const objects = webService({ name: "storefront", namespace: "default", random: new Random(3) });
  const owner = platform("small");
  const cluster = createCluster({ objects: [...DEFINITIONS, owner], log: false });
  let feed = (_lines: readonly string[]): void => {};
  async function* fed(): AsyncIterable<string> {
    for (;;) yield* await new Promise<readonly string[]>((resolve) => (feed = resolve));
  }
  let [requests, failures] = [0, 0];
  const send: Send = Object.assign((request: Parameters<Send>[0]) => (requests++, cluster.send(request)), {
    stream: async (request: Parameters<Send>[0]) =>
      request.path.includes("/deployments?") ? { status: 200, body: fed() } : cluster.send.stream!(request),
  });
  const controller = await startController({
    kind: owner,
    render: (live) => ({ manager: MANAGER, owner: live, objects }),
    send,
    onOutcome: ({ state }) => (failures += Number(state !== "converged")),
  });
  for (let seen = -1; seen !== requests; await new Promise((resolve) => setTimeout(resolve, 100))) seen = requests;

  const members = objects.map((each) => cluster.get(each) as ApiObject);
  const text = JSON.stringify([members, objects]);
  const workload = members.find(({ kind }) => kind === "Deployment") as ApiObject;
  const [events, before] = [settings.quick ? 10 : 2000, requests];
  let version = 1e6;
  const lines = (): string[] =>
    times(
      events,
      () =>
        `${JSON.stringify({ type: "MODIFIED", object: { ...workload, metadata: { ...workload.metadata, resourceVersion: String(++version) } } })}\n`,
    );
  const consume = async (all: readonly string[]): Promise<number> => {
    const started = cpuMs();
    // One at a time, so that no pass could serve several.
    for (const line of all) await turn(feed([line]));
    return (cpuMs() - started) / events;
  };
  const parsing = async (): Promise<number> => {
    const started = cpuMs();
    for (let index = 0; index < events; index++) JSON.parse(text);
    return (cpuMs() - started) / events;
  };
  const pairs: [number, number][] = [];
  for (let run = 0; run < 2 * settings.repetitions; run++) pairs.push([await consume(lines()), await parsing()]);
  if (settings.profile) await profile(name, consume.bind(undefined, lines()));
  await controller.stop();
  if (requests > before || failures > 0)
    throw new Error(`There were ${requests - before} requests and ${failures} failed passes`);

  const [event, parse] = [0, 1].map((side) => 1000 * median(pairs.map((pair) => pair[side]!))) as [number, number];
  const measure = `An event that needs no write, through the controller, ${objects.length} members`;
  return [
    {
      measure,
      target: { atMost: 1 },
      value: event / parse,
      unit: "× parse",
      detail: `${rounded(event)} µs against ${rounded(parse)} µs`,
    },
  ];
};
