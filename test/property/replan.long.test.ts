// The law of `replan`: whatever came before, it gives what `plan` gives. REPLAN_RUNS makes a longer run.
import * as fc from "fast-check";
import {
  applyPlan,
  hold,
  objectsOf,
  plan,
  prepare,
  replan,
  snapshot,
  withEvent,
  type Desired,
  type Snapshot,
} from "kubeplan";
import { reconcile } from "kubeplan/run";
import { createCluster, desiredBy, type Cluster } from "kubeplan/testing";
import { expect, test } from "vitest";
import { render } from "../../examples/database/render.js";
import { unlessRefused } from "../../src/testing/cluster/client.js";
import { drift } from "../../src/testing/faults/drift.js";
import { APP_CRD, configMap, crd, deployment, ref, secret } from "../support/manifests.js";
import { databaseWorld } from "./database.js";
import { arrange, recipes } from "./situations.js";
import { right } from "./subject.js";

const RUNS = Number(process.env.REPLAN_RUNS ?? 0);
const timeout = 180_000 + RUNS * 1000;

const patching = (patch: any, subresource?: "status") => (cluster: Cluster, object: any) =>
  cluster.patch(object, patch, { subresource });
const CHANGES: Record<string, (cluster: Cluster, object: any, field: number) => unknown> = {
  status: patching({ status: { readyReplicas: 0, availableReplicas: 0 } }, "status"),
  ready: patching({ status: { readyReplicas: 1, availableReplicas: 1 } }, "status"),
  annotate: patching({ metadata: { annotations: { note: "x" } } }),
  keep: patching({ metadata: { annotations: { "kubeplan/keep": "true" } } }),
  finalizer: patching({ metadata: { finalizers: ["example.com/hold"] } }),
  release: patching({ metadata: { finalizers: null } }),
  unlabel: patching({ metadata: { labels: { "applyset.kubernetes.io/part-of": null } } }),
  delete: (cluster, object) => cluster.delete(object),
  drift: (cluster, object, field) =>
    drift(cluster, object, { kind: "drift", edit: "change", object: 0, field }, () => true),
  copy: (cluster, { metadata: { uid: _, resourceVersion: __, ...metadata }, ...rest }, field) =>
    cluster.create({ ...rest, metadata: { ...metadata, name: `copy-${field}` } }),
  time: (cluster, _, field) => cluster.advance(field * 120_000),
};

const steps = fc.array(
  fc.record({
    act: fc.constantFrom(
      ...Object.keys(CHANGES),
      "annotate",
      "delete",
      "reconcile",
      "reconcile",
      "applyPlan",
      "older",
      "older state",
      "relist",
    ),
    object: fc.nat(200),
    field: fc.nat(11),
  }),
  { minLength: 6, maxLength: 14 },
);
type Steps = typeof steps extends fc.Arbitrary<infer T> ? T : never;

const ways = { planned: 0, reused: 0 };

async function play(cluster: Cluster, desired: Desired<any, any>, given: any, history: Steps): Promise<void> {
  const { now: _, sleep, ...fixed } = given;
  const first = prepare(desired, fixed);
  if (first._tag === "Left") return expect(plan(right(snapshot(cluster.list())), desired, given)._tag).toBe("Left");
  let [held, latest] = [cluster.list(), right(snapshot(cluster.list()))];
  const [snapshots, states] = [[latest], [first.right]];
  let last: unknown;
  const catchUp = (): Snapshot => {
    const [before, after] = [held, (held = cluster.list())];
    const gone = before.filter(({ metadata }) => !after.some((each) => each.metadata.uid === metadata.uid));
    for (const object of gone) latest = right(withEvent(latest, { type: "DELETED", object }));
    for (const object of after)
      if (!before.includes(object)) latest = right(withEvent(latest, { type: "MODIFIED", object }));
    return latest;
  };
  for (const { act, object, field } of [{ act: "annotate", object: 0, field: 0 }, ...history]) {
    const options = { now: cluster.now() };
    // Most changes are to members, and few to the CRDs and namespaces around them.
    const all = cluster
      .list()
      .filter(
        ({ kind, metadata }) =>
          object > 180 ||
          metadata.labels?.["applyset.kubernetes.io/part-of"] ||
          /^(Secret|ConfigMap|ServiceAccount)$/.test(kind),
      );
    if (all.length > 0) unlessRefused(() => CHANGES[act]?.(cluster, all[object % all.length], field));
    if (act === "reconcile") {
      const outcome = await reconcile(states.at(-1)!, cluster.send, {
        ...options,
        sleep,
        waitMs: 0,
        snapshot: catchUp(),
      });
      states.push(outcome.prepared!);
      cluster.advance(10_000);
    }
    let state = act === "older" ? snapshots[object % snapshots.length]! : catchUp();
    if (act === "relist") state = latest = right(snapshot(structuredClone(objectsOf(state))));
    const own = act === "applyPlan" ? plan(state, desired, { ...fixed, ...options }) : undefined;
    if (own?._tag === "Right") state = applyPlan(state, own.right, options);

    const prepared = act === "older state" ? states[object % states.length]! : states.at(-1)!;
    const [expected, actual] = [plan(state, desired, { ...fixed, ...options }), replan(prepared, state, options)];
    expect(actual._tag === "Left" ? actual : { _tag: "Right", right: actual.right.plan }).toEqual(expected);
    if (actual._tag === "Left") continue;
    if (actual.right.plan === last) ways.reused++;
    else ways.planned++;
    last = actual.right.plan;
    snapshots.push(state);
    states.push(actual.right.prepared);
  }
}

test("replan equals plan for blueprints, over events, older snapshots and older states", { timeout }, async () => {
  const property = fc.asyncProperty(
    recipes,
    fc.integer({ min: 0, max: 3 }),
    steps,
    async (recipe, settles, history) => {
      const { cluster, desired, options } = await arrange(recipe);
      if (settles > 0) await reconcile(desired, cluster.send, { ...options, waitMs: 0 });
      cluster.advance(10_000);
      const owner = cluster.get(desired.owner);
      await play(cluster, owner && settles > 0 ? desiredBy(owner) : desired, options, history);
    },
  );
  await fc.assert(property, { numRuns: RUNS || 100, seed: 1 });
  for (const count of Object.values(ways)) expect(count).toBeGreaterThan(50);
});

test("and for the database, with derive, rollouts and finalize", { timeout }, async () => {
  const world = databaseWorld("caching");
  const property = fc.asyncProperty(world.specs, steps, async (spec, history) => {
    const cluster = createCluster({ ...world.cluster, objects: world.objects, log: false });
    const options = { now: cluster.now(), sleep: cluster.advance, entropy: "a test's entropy" };
    const owner = cluster.apply(world.owner(spec));
    for (let pass = 0; pass < 4; pass++, cluster.advance(30_000))
      await reconcile(render(cluster.get(owner) as any), cluster.send, { ...options, waitMs: 0 });
    await play(cluster, render(cluster.get(owner) as any), options, history);
  });
  await fc.assert(property, { numRuns: Math.ceil(RUNS / 8) || 8, seed: 1 });
});

test("a change to one member is judged without looking at the others, and time alone calls nothing", async () => {
  const cluster = createCluster({ objects: [APP_CRD] });
  const owner = cluster.apply({ apiVersion: "kubeplan.test/v1", kind: "App", metadata: { name: "a" } });
  const objects = [deployment("web"), ...Array.from({ length: 20 }, (_, index) => configMap(`c-${index}`))];
  const desired = { manager: "m", owner, objects, standardConditions: true };
  const judged: string[] = [];
  const readiness = [({ metadata }: any) => void judged.push(metadata.name)];
  await reconcile(desired, cluster.send, { now: cluster.now });
  const state = right(snapshot(cluster.list()));
  const { prepared } = right(replan(right(prepare(desired, { readiness })), state, { now: 0 }));

  judged.length = 0;
  expect(right(replan(prepared, state, { now: 1e9 })).plan.steps).toEqual([]);
  expect(judged).toEqual([]);
  const object = cluster.patch(configMap("c-3"), { data: { key: "edited" } });
  const { steps: repair } = right(
    replan(prepared, right(withEvent(state, { type: "MODIFIED", object })), { now: 0 }),
  ).plan;
  expect(repair.map(({ id }) => id)).toEqual(
    right(plan(right(snapshot(cluster.list())), desired, { now: 0 })).steps.map(({ id }) => id),
  );
  expect(new Set(judged)).toEqual(new Set(["c-3"]));
});

test("bad arguments are errors that say what to pass", () => {
  const [state, owner] = [right(snapshot([])), configMap("owner")];
  expect(replan({} as any, state)).toMatchObject({ left: [{ at: ["prepared"] }] });
  expect(prepare({ manager: "m", owner, objects: [{ kind: "ConfigMap" } as any] })).toMatchObject({
    left: expect.any(Array),
  });
  const prepared = right(prepare({ manager: "m", owner, objects: [], standardConditions: true }));
  expect(replan(prepared, state)).toMatchObject({ left: [{ field: "now" }] });
});

async function installed(rest: any, others: any[]) {
  const cluster = createCluster({ objects: [APP_CRD, ...others] });
  const owner = cluster.apply({ apiVersion: "kubeplan.test/v1", kind: "App", metadata: { name: "a" } });
  const desired = { manager: "m", owner, objects: [], ...rest };
  await reconcile(desired, cluster.send, { now: cluster.now });
  return { cluster, desired };
}

const reused: any = configMap("out", {});
test.for<[string, (value: string) => any]>([
  ["a date", (value) => configMap("out", { at: new Date(Number(value) * 1e9) } as any)],
  ["one object again and again", (value) => Object.assign(reused, { data: { value } })],
])("a change shows when derive returns %s", async ([, make]) => {
  const source = configMap("source", { value: "1" });
  const { cluster, desired } = await installed({ derive: (live: any) => [make(live.get(ref(source)).data.value)] }, [
    source,
  ]);
  const before = right(snapshot(cluster.list()));
  const { prepared } = right(replan(right(prepare(desired)), before));
  const after = right(withEvent(before, { type: "MODIFIED", object: cluster.patch(source, { data: { value: "2" } }) }));
  expect(right(replan(prepared, after)).plan.steps.map(({ id }) => id)).toContain("update:ConfigMap/default/out");
});

test("an error that waited for a read is still reported", async () => {
  const web = deployment("web", { container: { envFrom: [{ secretRef: { name: "outside" } }] } });
  const { cluster, desired } = await installed({ objects: [web, configMap("c")] }, [secret("outside")]);
  const dependencies = [({ metadata }: any) => (metadata.name === "c" ? JSON.parse("{") : [])];
  const cold = right(snapshot([cluster.get(APP_CRD)], { listed: [] }));
  const outcome = await reconcile(right(prepare(desired, { dependencies })), cluster.send, {
    now: cluster.now,
    snapshot: cold,
  });
  expect(outcome.state).toBe("invalid");
});

test("a member whose scope is guessed follows the objects that it is guessed from", async () => {
  const definition: any = crd("x.test", "Widget", { spec: { type: "object" } });
  definition.spec.scope = "Cluster";
  const widget = { apiVersion: "x.test/v1", kind: "Widget", metadata: { name: "w" } };
  const { cluster, desired } = await installed({ objects: [widget, configMap("c")] }, [definition]);
  const before = right(snapshot(cluster.list().filter(({ metadata }) => metadata.name !== definition.metadata.name)));
  const { prepared } = right(replan(right(prepare(desired)), before));
  const after = right(
    withEvent(before, { type: "ADDED", object: { ...widget, metadata: { name: "z", namespace: "q" } } }),
  );
  expect(right(replan(prepared, after)).plan).toEqual(right(plan(after, desired)));
});

test("a hold that also keeps a generated value is one problem, in every plan", async () => {
  let isHolding = false;
  const derive = (live: any) =>
    isHolding
      ? [hold(ref(configMap("out")), "later")]
      : [secret("url", { url: live.generated({ secret: "g", key: "k" }) })];
  const { cluster, desired } = await installed({ objects: [configMap("c")], derive }, []);
  isHolding = true;
  const state = right(snapshot(cluster.list()));
  const { prepared } = right(replan(right(prepare(desired)), state));
  const again = right(replan(prepared, state)).plan;
  expect(again).toEqual(right(plan(state, desired)));
  expect(again.blocked.map(({ code }) => code)).toEqual(["held"]);
});
