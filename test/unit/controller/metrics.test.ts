// The metrics, as a dashboard for controller-runtime reads them.
import { AggregatorRegistry } from "prom-client";
import { expect, it } from "vitest";
import { configMap } from "../../support/manifests.js";
import { APP, app, lease, plain, setUp } from "./support.js";

const textOf = ({ metrics }: { metrics: () => any }) => AggregatorRegistry.aggregate([metrics()]).metrics();

it("has controller-runtime's names, labels and buckets, in a form that prom-client serves", async () => {
  const { cluster, start } = setUp();
  cluster.apply(app("a"));
  const replica = await start({ lease });
  const [text, passes] = [await textOf(replica), replica.outcomes.length];
  for (const line of [
    `controller_runtime_reconcile_total{controller="app",result="success"} ${passes}`,
    `controller_runtime_reconcile_time_seconds_bucket{controller="app",le="1.25"} ${passes}`,
    `controller_runtime_reconcile_time_seconds_count{controller="app"} ${passes}`,
    `workqueue_adds_total{controller="app",name="app"} ${passes}`,
    `workqueue_queue_duration_seconds_bucket{controller="app",name="app",le="+Inf"} ${passes}`,
    `workqueue_work_duration_seconds_bucket{controller="app",name="app",le="10"} ${passes}`,
    'rest_client_requests_total{code="201",method="POST"} 2',
    'leader_election_master_status{name="leader"} 1',
  ])
    expect(text).toContain(line);
});

it.each<[string, (owner: any) => any, string]>([
  ["a write that the server refuses", (owner) => ({ ...plain(owner), objects: [configMap("BAD_NAME")] }), "errors"],
  ["an invalid spec", (owner) => ({ ...plain(owner), objects: [{}] }), "errors terminal"],
  ["a render that throws", () => JSON.parse("{"), "errors panics"],
  ["a pause", (owner) => ({ ...plain(owner), paused: true }), ""],
])("counts %s as: %s", async (_, render, expected) => {
  const { cluster, start } = setUp();
  cluster.apply(app("a"));
  const text = await textOf(await start({ render }));
  const names = { errors: "reconcile_errors", terminal: "terminal_reconcile_errors", panics: "reconcile_panics" };
  const counted = Object.entries(names).filter(
    ([, name]) => !text.includes(`runtime_${name}_total{controller="app"} 0`),
  );
  expect(counted.map(([label]) => label).join(" ")).toBe(expected);
});

it("shows a stuck worker and those that wait for it, for each kind apart", async () => {
  const { cluster, clock, start } = setUp();
  for (const name of ["a", "b", "c"]) cluster.apply(app(name));
  const kinds = [APP, { apiVersion: "v1", kind: "Secret" }].map((kind) => ({
    kind,
    render: () => new Promise<never>(() => {}),
  }));
  const replica = await start({ kinds, workers: 1 });
  await clock.advance(3000);
  const text = await textOf(replica);
  for (const line of [
    'controller_runtime_active_workers{controller="app"} 1',
    'controller_runtime_active_workers{controller="secret"} 0',
    'workqueue_depth{controller="app",name="app",priority="-100"} 2',
    'workqueue_unfinished_work_seconds{controller="app",name="app"} 3',
    'workqueue_longest_running_processor_seconds{controller="app",name="app"} 3',
  ])
    expect(text).toContain(line);
});
