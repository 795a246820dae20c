// A plan depends on what its input says: not on its order, not on the snapshot's history, and not on later changes.
import fc from "fast-check";
import * as kubeplan from "kubeplan";
import { applyPlan, objectsOf, plan, snapshot, type ApiObject, type Desired, type Snapshot } from "kubeplan";
import { reconcile, run } from "kubeplan/run";
import { expect, test } from "vitest";
import { arrangeGraph, departuresOf, FAMILIES, graphs, graphsOf, type Graph, type GraphSituation } from "./graphs.js";
import { histories, shuffled, snapshotAfter, type History } from "./histories.js";
import { right } from "./subject.js";

const SEED = Number(process.env.KUBEPLAN_SEED ?? 1);

function forAll(
  from: fc.Arbitrary<Graph>,
  numRuns: number,
  check: (situation: GraphSituation, history: History) => unknown,
): Promise<void> {
  const property = fc.asyncProperty(from, histories, async (graph, history) => {
    await check(await arrangeGraph(graph), history);
  });
  // Shrinking takes far longer than the search, so it is done only when a seed is asked for.
  const endOnFailure = process.env.KUBEPLAN_SEED === undefined;
  return fc.assert(property, { numRuns, seed: SEED, unbiased: true, endOnFailure });
}

const seenIn = ({ objects, coverage }: GraphSituation): Snapshot => right(snapshot(objects, coverage));

/** Errors point into the input by index, and come in its order. */
function resultOf(seen: Snapshot, desired: Desired, { options }: GraphSituation): unknown {
  const result = plan(seen, desired, options);
  return result._tag === "Right"
    ? result.right
    : result.left.map((each) => JSON.stringify({ ...each, at: [] })).toSorted();
}

function reordered(desired: Desired, dice: number): Desired {
  const { objects, contributions = [], stamps = [] } = desired;
  return {
    ...desired,
    objects: shuffled(objects, dice),
    contributions: shuffled(contributions, dice),
    stamps: shuffled(stamps, dice).map((stamp) => ({ ...stamp, from: shuffled(stamp.from, dice) })),
  };
}

/** Every object and array in a value. */
function containersOf(value: unknown): any[] {
  return typeof value === "object" && value !== null ? [value, ...Object.values(value).flatMap(containersOf)] : [];
}

test("pure: the order of objects, contributions and stamps does not matter", () =>
  forAll(fc.oneof(graphs, graphsOf(FAMILIES.definitions)), 250, (situation, { dice }) => {
    const [seen, { desired }] = [seenIn(situation), situation];
    const expected = resultOf(seen, desired, situation);
    for (const other of [{ ...desired, objects: desired.objects.toReversed() }, reordered(desired, dice)])
      expect(resultOf(seen, other, situation)).toEqual(expected);
  }));

test("pure: the order of sweeps does not matter", () =>
  forAll(
    graphs.filter(({ sweeps }) => sweeps.length > 1),
    100,
    (situation) => {
      const [seen, { desired }] = [seenIn(situation), situation];
      const reversed = { ...desired, sweep: desired.sweep?.toReversed() };
      expect(resultOf(seen, reversed, situation)).toEqual(resultOf(seen, desired, situation));
    },
  ));

test("pure: the order and the history of a snapshot do not matter", () =>
  forAll(fc.oneof(graphs, departuresOf(FAMILIES.versions)), 150, (situation, history) => {
    const { objects, coverage, desired } = situation;
    const seen = snapshotAfter(history, objects, coverage, kubeplan);
    expect(objectsOf(seen)).toEqual(objectsOf(seenIn(situation)));
    expect(resultOf(seen, desired, situation)).toEqual(resultOf(seenIn(situation), desired, situation));
  }));

test("pure: planning, simulating and running neither change nor freeze their input", () =>
  forAll(graphs, 60, async ({ cluster, options, ...situation }, history) => {
    const { status, ...plain } = situation.desired;
    const input = structuredClone({ objects: situation.objects, coverage: situation.coverage, desired: plain });
    const text = JSON.stringify(input);
    const seen = snapshotAfter(history, input.objects, input.coverage, kubeplan);
    const made = plan(seen, { ...input.desired, status }, options);
    const planText = JSON.stringify(made);
    if (made._tag === "Right") {
      applyPlan(seen, made.right);
      await run(made.right, cluster.send, { sleep: cluster.advance });
    }
    expect([JSON.stringify(input), JSON.stringify(made)]).toEqual([text, planText]);
    expect(containersOf(input).filter(Object.isFrozen)).toEqual([]);
  }));

/** Nothing but the graph's own links can hold these back. */
function undisturbed(graph: Graph): Graph {
  return {
    ...graph,
    ownerFate: "alive",
    sight: "complete",
    nodes: graph.nodes.map((node) => ({ ...node, mishap: undefined })),
  };
}

const withoutChoices = (graph: Graph): Graph => ({
  ...graph,
  nodes: graph.nodes.map((node) => ({ ...node, choice: undefined })),
});

/** Changes one value, in place, in each manifest that has such a value. */
function tamperWith(manifests: readonly ApiObject[]): void {
  for (const each of containersOf(manifests)) {
    if ("mode" in each) each.mode = "tampered";
    if ("size" in each) each.size = 99;
    if ("image" in each) each.image = "registry.invalid/tampered:1";
  }
}

test("pure: a manifest that changes between plan and run leaves nothing that a reconcile misses", () =>
  forAll(
    graphsOf(["ConfigMap", "Widget", "Deployment"]).map(undisturbed).map(withoutChoices),
    30,
    async (situation) => {
      const { cluster, desired, options } = situation;
      const objects = structuredClone(desired.objects);
      const made = plan(seenIn(situation), { ...desired, objects }, options);
      if (made._tag === "Left") return;
      tamperWith(objects);
      await run(made.right, cluster.send, { sleep: cluster.advance });

      const owner = cluster.get(desired.owner)!;
      const timing = { now: cluster.now, sleep: cluster.advance, waitMs: 10_000 };
      const { state } = await reconcile({ ...desired, owner }, cluster.send, { ...options, ...timing });
      if (state === "converged") expect(JSON.stringify(cluster.list())).not.toMatch(/tampered|"size":99/);
    },
  ));

const installs = graphsOf(FAMILIES.stamps)
  .map(undisturbed)
  .map((graph): Graph => ({
    ...graph,
    past: "nothing",
    nodes: graph.nodes.map((node) => ({ ...node, fate: "new" })),
    stamps: graph.stamps.map((stamp) => ({ ...stamp, value: "content", only: undefined })),
  }))
  .filter(({ stamps, nodes }) => stamps.length > 0 && nodes.some(({ shape }) => shape === "Deployment"));

async function expectOneWriteEach({ cluster, desired, options }: GraphSituation): Promise<void> {
  const timing = { now: cluster.now, sleep: cluster.advance, waitMs: 10_000 };
  const { writes } = await reconcile(desired, cluster.send, { ...options, ...timing });
  const written = writes.flatMap(({ target }) => (target.kind === "Deployment" ? target.name : []));
  expect(written).toEqual([...new Set(written)]);
}

test("an install writes each stamped workload once", () => forAll(installs, 160, expectOneWriteEach));
