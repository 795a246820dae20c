// Plans that once depended on more than what their input said.
import { applyPlan, objectsOf, plan, snapshot, withEvent, type Desired } from "kubeplan";
import { reconcile, run } from "kubeplan/run";
import { createCluster } from "kubeplan/testing";
import { describe, expect, test } from "vitest";
import { definition } from "../../property/graph-manifests.js";
import { clusterOf, edited, follows, installed, planOf, rightOf } from "../../support/planning.js";

const object = (apiVersion: string, kind: string, name: string, annotations = {}, content = {}): any => ({
  apiVersion,
  kind,
  metadata: { name, annotations },
  ...content,
});
const dependsOn = (target: string) => ({ "config.kubernetes.io/depends-on": target });

function orders<T>(items: readonly T[]): T[][] {
  if (items.length === 0) return [[]];
  return items.flatMap((item, index) => orders(items.toSpliced(index, 1)).map((rest) => [item, ...rest]));
}

function clusterWithOwner() {
  const cluster = createCluster();
  const owner = cluster.create({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: "owner", namespace: "default" },
  });
  const desire = (spec: Omit<Desired, "manager" | "owner">): Desired => ({
    manager: "tester",
    owner: cluster.get(owner)!,
    ...spec,
  });
  return { cluster, desire, timing: { now: cluster.now, sleep: cluster.advance } };
}

test("a resource waits for its changed CRD in every order of the input", () => {
  const conditions = ["NamesAccepted", "Established"].map((type) => ({ type, status: "True" }));
  const state = edited(installed([definition("Widget")]), (each) =>
    each.kind === "CustomResourceDefinition" ? { ...each, status: { conditions } } : each,
  );
  const plans = orders([
    definition("Widget", 2),
    object("v1", "ConfigMap", "notes", dependsOn("apiextensions.k8s.io/CustomResourceDefinition/widgets.example.com")),
    object("example.com/v1", "Widget", "one", dependsOn("/namespaces/shop/ConfigMap/base")),
    object("v1", "ConfigMap", "base"),
  ]).map((objects) => planOf(objects, state));
  for (const each of plans) expect(each).toEqual(plans[0]);
  expect(plans[0]!.steps).toContainEqual(expect.objectContaining({ action: "wait", until: "established" }));
  expect(follows(plans[0]!, /^create:Widget/, /^wait.*CustomResourceDefinition/)).toBe(true);
});

test("a discarded event does not change the plan for a kind that has no CRD and two versions", () => {
  const gizmos = ["v1", "v2"].map((version) => object(`example.com/${version}`, "Gizmo", `in-${version}`));
  const members = objectsOf(installed(gizmos, clusterOf(definition("Gizmo"))));
  const state = rightOf(snapshot(members.filter(({ kind }) => kind !== "CustomResourceDefinition")));
  const live = objectsOf(state).filter(({ kind }) => kind === "Gizmo");
  expect(live.map(({ apiVersion }) => apiVersion)).toEqual(["example.com/v1", "example.com/v2"]);

  // Before it forgets the kind, the plan lists it in some version.
  const spec = [object("v1", "ConfigMap", "successor")];
  const first = planOf(spec, state);
  for (const each of live) {
    rightOf(withEvent(state, { type: "DELETED", object: each }));
    expect(planOf(spec, state)).toEqual(first);
  }
});

describe.each(["create", "update"])("a manifest that changes after its %s was planned", (action) => {
  const settings = (mode: string) => object("v1", "ConfigMap", "settings", {}, { data: { mode } });

  test("is not stored under another value's digest by run", async () => {
    for (const wanted of ["planned", "changed"]) {
      const { cluster, desire, timing } = clusterWithOwner();
      if (action === "update") await reconcile(desire({ objects: [settings("first")] }), cluster.send, timing);
      const manifest = settings("planned");
      const made = rightOf(plan(rightOf(snapshot(cluster.list())), desire({ objects: [manifest] })));
      manifest.data.mode = "changed";
      await run(made, cluster.send, timing);

      expect((await reconcile(desire({ objects: [settings(wanted)] }), cluster.send, timing)).state).toBe("converged");
      expect(cluster.get(manifest)?.data).toEqual({ mode: wanted });
    }
  });

  test("is not stored under another value's digest by applyPlan", () => {
    for (const wanted of ["planned", "changed"]) {
      const before = action === "update" ? installed([settings("first")]) : clusterOf();
      const manifest = settings("planned");
      const made = planOf([manifest], before);
      manifest.data.mode = "changed";

      const after = installed([settings(wanted)], applyPlan(before, made));
      expect(objectsOf(after).find(({ metadata }) => metadata.name === "settings")?.data).toEqual({ mode: wanted });
    }
  });
});

test.each([
  ["is create-only", "Service", { "kubeplan/create-only": "true" }, { ports: [{ port: 80 }] }],
  [
    "has an ignored field that is respelled",
    "ResourceQuota",
    { "kubeplan/ignore": "spec.hard.cpu" },
    { hard: { cpu: "0.5" } },
  ],
])("an install writes a workload once if its stamp's source %s", async (_, kind, annotations, spec) => {
  const { cluster, desire, timing } = clusterWithOwner();
  const labels = { app: "web" };
  const template = { metadata: { labels }, spec: { containers: [{ name: "main", image: "registry.invalid/app:1" }] } };
  const objects = [
    object("v1", kind, "source", annotations, { spec }),
    object("apps/v1", "Deployment", "web", {}, { spec: { selector: { matchLabels: labels }, template } }),
  ];
  const to = { apiVersion: "apps/v1", kind: "Deployment", name: "web" };
  const stamps = [{ from: [{ apiVersion: "v1", kind, name: "source" }], to, key: "example.com/source" }];
  const pass = () => reconcile(desire({ objects, stamps }), cluster.send, timing);

  const [first, second] = [await pass(), await pass()];
  expect([first.state, second.state, second.writes]).toEqual(["converged", "converged", []]);
  expect(first.writes.filter(({ target }) => target.kind === "Deployment").map(({ action }) => action)).toEqual([
    "create",
  ]);
});
