// What an event costs once a spec is prepared, beside a fresh plan.
import type { ApiObject, WatchEvent } from "../../src/index.js";
import { cpuMs, median, timed } from "../harness/clock.js";
import { plan, prepare, reconcile, replan, snapshot, withEvent, withInterests } from "../harness/library.js";
import { count, rounded, type Measure, type Row, type Settings } from "../harness/measure.js";
import { profile } from "../harness/profile.js";
import { descendantsOf } from "../workloads/descendants.js";
import { mix, SMALLEST_MIX } from "../workloads/mix.js";
import { times } from "../workloads/random.js";
import { NOW, orThrow, parse } from "../workloads/workload.js";

const OPTIONS = { now: NOW };

type Change = (live: ApiObject, resourceVersion: string) => WatchEvent;

const modified = (live: ApiObject, metadata: object, rest: object = {}): WatchEvent => ({
  type: "MODIFIED",
  object: { ...live, ...rest, metadata: { ...live.metadata, ...metadata } },
});

const newStatus: Change = (live, resourceVersion) =>
  modified(live, { resourceVersion }, { status: { observedGeneration: 1, replicas: 9 } });

/** Each with the kind that it befalls, the events to time, the steps that its plan must have, and its target in percent. */
const CHANGES: Record<string, readonly [Change, kind: string, events: number, steps: number, atMost: number]> = {
  "a status event": [newStatus, "Deployment", 2000, 0, 0.1],
  "an EndpointSlice's event": [
    (live, resourceVersion) => modified(live, { resourceVersion }),
    "EndpointSlice",
    2000,
    0,
    0.1,
  ],
  "a deletion": [(live) => ({ type: "DELETED", object: live }), "Deployment", 100, 2, 1],
  "a drift": [
    (live, resourceVersion) => {
      const managedFields = live.metadata.managedFields?.map((entry) => ({
        ...entry,
        fieldsV1: { ...entry.fieldsV1, "f:spec": undefined },
      }));
      return modified(live, { resourceVersion, managedFields }, { spec: { ...(live.spec as object), replicas: 9 } });
    },
    "Deployment",
    100,
    2,
    2,
  ],
};

/** CPU milliseconds: of a fresh plan, and of `withEvent` and `replan` for each change. */
async function costsAt(size: number, settings: Settings, name: string): Promise<Record<string, number>> {
  const { live, desired } = parse(mix(size, "unchanged"));
  const descendants = descendantsOf(live);
  const state = orThrow(snapshot([...live, ...descendants]));
  const costs: Record<string, number> = {
    fresh: median(times(settings.repetitions, () => timed(() => plan(state, desired, OPTIONS))[1].cpuMs)),
  };

  let [latest, version] = [state, 1e7];
  let { prepared } = orThrow(replan(orThrow(prepare(desired)), state, OPTIONS));
  const take = (event: WatchEvent): number => {
    latest = orThrow(withEvent(latest, event));
    const next = orThrow(replan(prepared, latest, OPTIONS));
    prepared = next.prepared;
    return next.plan.steps.length;
  };
  for (const [what, [change, kind, events, steps]] of Object.entries(CHANGES)) {
    const subjects = [...live, ...descendants].filter((each) => each.kind === kind);
    const sample = (): number => {
      const chosen = times(
        settings.quick ? 3 : events,
        () => subjects[(++version * 7919) % subjects.length] as ApiObject,
      );
      let spent = 0;
      for (const object of chosen) {
        const current = modified(object, { resourceVersion: String(++version) }).object as ApiObject;
        const [event, started] = [change(current, String(version)), cpuMs()];
        if (take(event) !== steps) throw new Error(`The plan after ${what} does not have ${steps} steps`);
        spent += cpuMs() - started;
        if (steps > 0) take(modified(object, { resourceVersion: String(++version) }));
      }
      return spent / chosen.length;
    };
    costs[what] = median(times(settings.repetitions, sample));
    if (settings.profile) await profile(`${name}-${what.replaceAll(" ", "-")}`, sample);
  }
  return costs;
}

export const replanning: Measure = async (settings, name) => {
  const { size } = settings;
  if (prepare === undefined) return [{ measure: "replan", unit: "", detail: "this commit has no `prepare`" }];
  const tenth = Math.max(SMALLEST_MIX, size / 10);
  const [small, large] = [
    await costsAt(tenth, { ...settings, profile: false }, name),
    await costsAt(size, settings, name),
  ];
  const micros = (ms = NaN): string => `${rounded(ms * 1000)} µs`;
  const rows = Object.entries(CHANGES).map(([what, [, , , , atMost]]): Row => ({
    measure: `replan after ${what} on one of ${count(size)}`,
    target: { atMost },
    value: (100 * large[what]!) / large.fresh!,
    unit: "% of a plan",
    detail: `${micros(large[what])} against ${rounded(large.fresh!)} ms`,
    spent: { amount: large[what]! * 1000, unit: "µs" },
  }));
  const [few, many] = [small["a status event"]!, large["a status event"]!];
  const measure = `replan after a status event, ${count(size)} against ${count(tenth)}`;
  return [
    ...rows,
    {
      measure,
      target: { atMost: 1.5 },
      value: many / few,
      unit: "×",
      detail: `${micros(many)} against ${micros(few)}`,
    },
  ];
};

/** A pass of somebody's own loop, without `prepare`. */
export const quietPass: Measure = async ({ size: largest, repetitions }) => {
  const size = Math.max(SMALLEST_MIX, largest / 10);
  const { live, desired } = parse(mix(size, "unchanged"));
  const state = orThrow(snapshot(live));
  const send = (): never => {
    throw new Error("A quiet pass sent a request");
  };
  const spentOn = async (call: () => unknown): Promise<number> => {
    const started = cpuMs();
    await call();
    return cpuMs() - started;
  };
  const pass = async (): Promise<void> => {
    const outcome = await reconcile(desired, send, {
      snapshot: orThrow(withInterests(state, desired, OPTIONS)),
      ...OPTIONS,
    });
    if (outcome.state !== "converged") throw new Error(`A quiet pass ended as ${outcome.state}`);
  };
  const pairs: [number, number][] = [];
  for (let run = 0; run < 4 * repetitions; run++)
    pairs.push([await spentOn(pass), await spentOn(() => plan(state, desired, OPTIONS))]);
  const spent = { amount: median(pairs.map(([each]) => each)), unit: "ms" };
  const measure = `withInterests and a quiet reconcile of ${count(size)}`;
  return [
    {
      measure,
      target: { atMost: 2 },
      value: median(pairs.map(([both, one]) => both / one)),
      unit: "plans",
      detail: `${rounded(spent.amount)} ms`,
      spent,
    },
  ];
};
