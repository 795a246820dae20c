import type { ApiObject, Desired, Snapshot } from "../../src/index.js";
import { canonical } from "../../src/model/json/json.js";
import { plan, snapshot } from "../harness/library.js";
import { count, rounded, type Measure, type Row } from "../harness/measure.js";
import { profile } from "../harness/profile.js";
import { compareCalls } from "../harness/short-calls.js";
import { webService } from "../workloads/applications.js";
import { checkPlan } from "../workloads/check.js";
import { platform } from "../workloads/definitions.js";
import { FIXTURES, mix } from "../workloads/mix.js";
import { Random } from "../workloads/random.js";
import { Server } from "../workloads/server.js";
import { MANAGER, NOW, orThrow, paginate, parsePages, writeOf } from "../workloads/workload.js";

const SEED = 3;
const PLANS_PER_SAMPLE = 50;
/** Code that runs once per plan needs many plans to get hot. */
const WARM_UP_PLANS = 3000;

/** One application with an owner of its own, in a namespace that it shares with part of the mix. */
export const smallOwner: Measure = async (settings, name) => {
  const server = new Server(SEED);
  const objects = webService({ name: "storefront", namespace: "team-0", random: new Random(SEED) });
  const fixtures = FIXTURES.map((object) => server.create(object));
  const { owner, others } = server.install(
    { manager: MANAGER, owner: server.create(platform("small")), objects },
    fixtures,
  );
  const pages = paginate([owner, ...others.filter((object) => !fixtures.includes(object))], canonical);
  const alone = orThrow(snapshot(parsePages([...paginate(fixtures, canonical), ...pages])));
  const crowded = orThrow(snapshot(parsePages([...mix(settings.size, "unchanged").livePages, ...pages])));

  const situations: Record<string, readonly ApiObject[]> = { unchanged: objects, "one to prune": objects.slice(0, -1) };
  const rows: Row[] = [];
  for (const [situation, wanted] of Object.entries(situations)) {
    const desired: Desired = { manager: MANAGER, owner, objects: parsePages([JSON.stringify(wanted)]) };
    const writes = objects.slice(wanted.length).map((object) => writeOf("delete", object));
    for (const state of [alone, crowded]) checkPlan(orThrow(plan(state, desired, { now: NOW })), { writes });
    const planning = (state: Snapshot, plans: number) => (): void => {
      for (let index = 0; index < plans; index++) plan(state, desired, { now: NOW });
    };
    if (!settings.quick) planning(alone, WARM_UP_PLANS)();
    const [small, large] = compareCalls(
      planning(alone, PLANS_PER_SAMPLE),
      planning(crowded, PLANS_PER_SAMPLE),
      settings,
    );
    if (settings.profile) await profile(`${name}-${situation.replace(/\W+/g, "-")}`, planning(crowded, 2000));
    const each = (ms: number): string => `${rounded((ms * 1000) / PLANS_PER_SAMPLE)} µs`;
    rows.push({
      measure: `An owner of ${objects.length} among ${count(settings.size)} against alone, ${situation}`,
      target: { atMost: 1.5 },
      value: large / small,
      unit: "×",
      detail: `per plan: ${each(large)} against ${each(small)}`,
      spent: { amount: (large * 1000) / PLANS_PER_SAMPLE, unit: "µs" },
    });
  }
  return rows;
};
