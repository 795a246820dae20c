// `Step.restarts` and `maxRestarting` on the laws' stateful applications. A second blueprint stands for new code, or for a new spec.
import { isDeepStrictEqual } from "node:util";
import type { ApiObject, Desired, PlanOptions } from "kubeplan";
import { preview, reconcile, run } from "kubeplan/run";
import { blueprints, blueprintWorld, createCluster, desiredBy, type Blueprint } from "kubeplan/testing";
import { expect, test } from "vitest";
import { withValues } from "../../src/model/json/edit.js";
import { PART_NAMES } from "../../src/testing/arbitraries/blueprints.js";
import { isStateful } from "../../src/testing/arbitraries/stateful/settings.js";
import type { Editable } from "../../src/testing/faults/fault.js";
import { controllerOf } from "../../src/testing/laws/harm/pods.js";
import { PLAN_OPTIONS } from "./plan-options.js";
import fc from "fast-check";

const RUNS = Number(process.env.KUBEPLAN_RUNS ?? 12);
const world = blueprintWorld(PART_NAMES.filter(isStateful));
const pairs = fc.sample(fc.tuple(world.specs, world.specs), { seed: 1, numRuns: 2 * RUNS, unbiased: true }).map(
  // Half of the parts stay, so that most workloads are changed and not replaced by others.
  ([first, other], index): [Blueprint, Blueprint] => [
    first,
    {
      parts: { ...first.parts, ...Object.fromEntries(Object.entries(other.parts).filter((_, at) => (at + index) % 2)) },
    },
  ],
);

/** Few parts, and new code that changes up to three of them, so that each rule about turns is met often. */
const few = blueprints([
  "database",
  "api",
  "rollout",
  "config",
  "restarts",
  "fragment",
  "pause",
]) as Editable<Blueprint>;
const upgrades = fc.sample(fc.tuple(few, few.edits, few.edits), { seed: 1, numRuns: 4 * RUNS, unbiased: true }).map(
  (
    [
      {
        parts: { pause: _, database, ...parts },
      },
      one,
      other,
    ],
    index,
  ): [Blueprint, Blueprint] => {
    // Without a database, the owner has no conditions.
    const first = { parts: index % 3 === 0 ? { api: 0, ...parts } : { ...parts, database } };
    return [first, index % 4 === 0 ? other(one(first)) : { parts: { ...other(one(first)).parts, pause: undefined } }];
  },
);

async function installed(blueprint: Blueprint) {
  const cluster = createCluster({ ...world.cluster, objects: world.objects, log: false });
  const owner = cluster.apply(world.owner(blueprint));
  const options = (turn?: PlanOptions["turn"]) => ({
    ...PLAN_OPTIONS,
    now: cluster.now,
    sleep: cluster.advance,
    maxRestarting: 1,
    turn,
  });
  const renderAs = (code: Blueprint): Desired => {
    const live = cluster.get(owner)!;
    return { ...desiredBy({ ...live, spec: (world.owner(code) as ApiObject).spec }), owner: live };
  };
  /** Gives the codes of all the problems on the way. */
  const settle = async (code: Blueprint, turn?: "granted"): Promise<string[]> => {
    const codes: string[] = [];
    for (let round = 0; round < 8; round++) {
      codes.push(...(await reconcile(renderAs(code), cluster.send, options(turn))).problems.map((each) => each.code));
      cluster.advance(200_000);
    }
    return codes;
  };
  /** The workload of each pod that serves, by the pod's uid. */
  const servers = (): Map<string, string> =>
    new Map(
      cluster.list({ apiVersion: "v1", kind: "Pod" }).flatMap((pod: any) => {
        const parent = controllerOf(cluster, pod);
        const workload = parent?.kind === "ReplicaSet" ? controllerOf(cluster, parent) : parent;
        const serves = workload && pod.spec.restartPolicy === "Always" && !pod.metadata.deletionTimestamp;
        return serves ? [[pod.metadata.uid, workload.metadata.name]] : [];
      }),
    );
  await settle(blueprint);
  const before = servers();
  const stopped = (): string[] => {
    const now = servers();
    return [...new Set([...before].flatMap(([uid, name]) => (now.has(uid) ? [] : name)))].toSorted();
  };
  const isSound = (await reconcile(renderAs(blueprint), cluster.send, options())).unready?.length === 0;
  return { cluster, options, renderAs, settle, stopped, isSound };
}

test(
  "new code stops no pod without a turn, and with one just the pods that its plans name",
  { timeout: 900_000 },
  async () => {
    let restarting = 0;
    for (const [before, after] of pairs) {
      const { cluster, options, renderAs, settle, stopped, isSound } = await installed(before);
      if (!isSound) continue;
      const story = JSON.stringify([before, after]);
      await settle(after);
      expect(stopped(), story).toEqual([]);
      const said = new Set<string>();
      for (let round = 0; round < 10; round++) {
        const { plan } = await preview(renderAs(after), cluster.send, options("granted"));
        const { now: _, ...forRun } = options();
        const { writes } = await run(plan!, cluster.send, forRun);
        for (const { id, restarts } of plan!.steps)
          if (restarts && !/Job/.test(restarts.workload.kind) && writes.some(({ step }) => step === id))
            said.add(restarts.workload.name);
        cluster.advance(200_000);
      }
      expect(stopped(), story).toEqual([...said].toSorted());
      restarting += Number(said.size > 0);
    }
    expect(restarting).toBeGreaterThan(1);
  },
);

test("a change to the owner's own spec never waits", { timeout: 900_000 }, async () => {
  for (const [before, after] of [...upgrades, ...pairs]) {
    const { cluster, settle } = await installed(before);
    cluster.apply(world.owner(after));
    expect(await settle(after), JSON.stringify([before, after])).not.toContain("awaiting-turn");
  }
});

test("an owner waits only for a turn that it would use, and keeps that until it is ready", async () => {
  let turns = 0;
  for (const [before, after] of upgrades) {
    const { cluster, options, renderAs, settle, stopped, isSound } = await installed(before);
    if (!isSound) continue;
    const story = JSON.stringify([before, after]);
    const waits = (await settle(after)).includes("awaiting-turn");
    expect(stopped(), story).toEqual([]);
    if (!waits) continue;
    const hasTurn = () =>
      JSON.stringify(cluster.get(world.owner(after))!.metadata.annotations).includes("restart-turn");
    await reconcile(renderAs(after), cluster.send, options("granted"));
    expect(hasTurn(), story).toBe(true);
    for (const hasSettled of [false, true]) {
      if (hasSettled) await settle(after);
      const { state, unready } = await reconcile(renderAs(after), cluster.send, options());
      expect(hasTurn(), story).toBe(state !== "converged" || unready!.length > 0);
    }
    turns++;
  }
  expect(turns).toBeGreaterThan(RUNS / 2);
});

test("drift is repaired without a turn, and the source of a stamp stays as its pods know it", async () => {
  let judged = 0;
  for (const [index, [{ parts }]] of upgrades.slice(0, 2 * RUNS).entries()) {
    const before = { parts: { config: 0, ...parts, restarts: 1 } };
    // New code changes either the source, or the workloads.
    const after = {
      parts: { ...before.parts, ...(index % 2 ? { config: Number(parts.config !== 1) } : { override: 0 }) },
    };
    const { cluster, renderAs, settle, isSound } = await installed(before);
    const [stamp] = renderAs(before).stamps ?? [];
    const source: any = stamp?.value === "content" && cluster.get(stamp.from[0]!);
    if (!isSound || source?.kind !== "ConfigMap" || source.immutable) continue;
    const story = JSON.stringify([before, after]);
    cluster.update(
      withValues(cluster.get(stamp!.to)!, [[["spec", "template", "spec", "containers", 0, "image"], "meddled"]]),
    );
    expect(await settle(before), story).not.toContain("awaiting-turn");
    const template = () => (cluster.get(stamp!.to) as any).spec.template;
    const running = template();
    cluster.patch(source, { data: { mode: "meddled" } });
    const isWaiting = (await settle(after)).includes("awaiting-turn") && isDeepStrictEqual(template(), running);
    if (!isWaiting) continue;
    expect((cluster.get(source) as any).data.mode, story).toMatch(
      new RegExp(`^(?:${source.data.mode}${index % 2 ? "|meddled" : ""})$`),
    );
    judged++;
  }
  expect(judged).toBeGreaterThan(1);
});
