// Each of these is a bug that the laws found, as the smallest schedule that showed it.
import { plan } from "kubeplan";
import { checkLaws, type Blueprint, type Schedule } from "kubeplan/testing";
import { expect, test } from "vitest";
import { databaseWorld, type Spec } from "../../property/database.js";
import { arrange } from "../../property/situations.js";
import { lawOptions, right } from "../../property/subject.js";

type Round = Schedule<Blueprint>[number];

const to = (parts: Blueprint["parts"], more: Partial<Round> = {}): Round => ({
  change: { spec: { parts } },
  passes: [],
  recovers: true,
  ...more,
});

async function holds(...schedule: Round[]): Promise<void> {
  const options = lawOptions({ parts: ["web"], kind: "App", mode: "caching" });
  expect((await checkLaws({ ...options, examples: [schedule], runs: 0 })).compared).toBeGreaterThan(0);
}

test("a workload that drops serviceAccountName does not get it back from serviceAccount", () =>
  holds(to({ web: 1 }), to({ web: 3 })));

test("a Secret that passes to another Certificate is cleaned up before cert-manager has marked it anew", () =>
  holds(
    to({ certificates: 0 }),
    to({ certificates: 3 }, { passes: [[{ kind: "slow-controllers" }]], recovers: false }),
    to({}, { passes: [[{ kind: "slow-controllers" }]] }),
  ));

test("a by-product stays while older pods of a workload mount it", async () => {
  const { seen, desired, options } = await arrange({
    kind: "App",
    before: { parts: { certificates: 0, web: 3 } },
    after: { parts: { web: 0 } },
    installer: "one",
  });
  const { steps, blocked } = right(plan(seen, desired, options));
  expect(steps.map(({ id }) => id)).not.toContain("delete:Secret/default/one-key");
  expect(blocked).toMatchObject([{ code: "still-needed", target: { name: "one-key" } }]);
});

test("a port that somebody renumbered is put back, although its name is taken", async () => {
  // One of the Service's four fields is the port's number.
  for (const field of [0, 1, 2, 3])
    await holds(
      to({ service: 0 }, { passes: [[{ kind: "drift", edit: "change", object: 0, field, on: "write", at: 9 }]] }),
    );
});

test("a kept Certificate keeps its Secret when another one that named it comes and goes", () => {
  const kept: Round = { ...to({}), change: { spec: { parts: { certificates: 0 }, choice: ["certificates", "keep"] } } };
  return holds(kept, to({ certificates: 3 }), to({}));
});

test("a Secret that has just passed to another Certificate is cleaned up when garbage collection takes both", () =>
  holds(to({ certificates: 3 }), to({ certificates: 2 }, { passes: [[]], recovers: false }), {
    ...to({}),
    change: { deletion: "Foreground" },
  }));

test("a dry run for a Job that has gone does not make its new template count as run", async () => {
  const install: Spec = { version: "2", instances: 2, storage: "2Gi" };
  const schedule: Schedule<Spec> = [
    { change: { spec: install }, passes: [], recovers: true },
    {
      change: { spec: { ...install, version: "1" } },
      passes: [[{ kind: "lagging-cache", behind: 9 }]],
      recovers: true,
    },
  ];
  const { schedules } = await checkLaws({ ...databaseWorld("caching"), examples: [schedule], runs: 0 });
  expect(schedules).toBe(1);
});

test("a cache that shows ready instances as unready does not let them go out of turn", async () => {
  const schedule: Schedule<Spec> = [
    { change: { spec: { version: "fails", instances: 2, storage: "1Gi" } }, passes: [], recovers: true },
    {
      change: { spec: { version: "2", instances: 3, storage: "2Gi" } },
      passes: [[{ kind: "lagging-cache", behind: 16 }]],
      recovers: true,
    },
  ];
  const { schedules } = await checkLaws({ ...databaseWorld("caching"), examples: [schedule], runs: 0 });
  expect(schedules).toBe(1);
});
