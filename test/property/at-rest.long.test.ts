// The shortcuts for members at rest, for Secrets with new values and for large sets must never change a plan, whatever has
// happened to the manifests or the cluster.
import fc from "fast-check";
import { plan, snapshot, type ApiObject, type Desired, type Stamp } from "kubeplan";
import { reconcile } from "kubeplan/run";
import { createCluster } from "kubeplan/testing";
import { expect, test, vi } from "vitest";
import type * as AtRest from "../../src/plan/input/at-rest.js";
import type * as Grouping from "../../src/plan/input/grouping.js";
import type * as SecretUpdate from "../../src/plan/rules/members/secret-update.js";
import { damages, mangled, ODD_JSON, ODD_VALUES, type Damage } from "../support/mangle.js";
import * as make from "../support/manifests.js";
import { arrange, recipes } from "./situations.js";

const shortcut = vi.hoisted(() => ({ isOpen: true, taken: 0 }));

vi.mock("../../src/plan/input/at-rest.js", async (original): Promise<typeof AtRest> => {
  const real = await original<typeof AtRest>();
  return { ...real, isAtRest: (...given) => shortcut.isOpen && real.isAtRest(...given) && ++shortcut.taken > 0 };
});

vi.mock("../../src/plan/rules/members/secret-update.js", async (original): Promise<typeof SecretUpdate> => {
  const real = await original<typeof SecretUpdate>();
  return {
    updateOfValues: (...given) => {
      const update = shortcut.isOpen ? real.updateOfValues(...given) : undefined;
      shortcut.taken += Number(update !== undefined);
      return update;
    },
  };
});

vi.mock("../../src/plan/input/grouping.js", async (original): Promise<typeof Grouping> => {
  const real = await original<typeof Grouping>();
  return { byKindAndNamespace: (manifests) => (shortcut.isOpen ? real.byKindAndNamespace(manifests) : manifests) };
});

/** Returns how many members took the shortcut. */
function expectSamePlan(live: unknown, desired: Desired, options?: object): number {
  const seen = snapshot(live);
  if (seen._tag === "Left") return 0;
  shortcut.isOpen = false;
  const thorough = plan(seen.right, desired, options);
  Object.assign(shortcut, { isOpen: true, taken: 0 });
  expect(plan(seen.right, desired, options)).toEqual(thorough);
  return shortcut.taken;
}

const container = {
  env: [
    { name: "A", value: "1" },
    { name: "B", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } },
  ],
  args: ["--a", "--b"],
  ports: [{ containerPort: 80 }, { containerPort: 80, protocol: "UDP" }],
  resources: { limits: { cpu: 0.5 } },
  volumeMounts: [{ name: "scratch", mountPath: "/tmp", readOnly: false }],
};
const labelled = { labels: { app: "web" }, annotations: { note: "text" } };
const widget = { apiVersion: "example.com/v1", kind: "Widget", metadata: { name: "w" } };
const tags = { type: "array", "x-kubernetes-list-type": "set", items: { type: "string" } };
const DEFINITION = make.crd("example.com", "Widget", { spec: { ...make.OPEN, properties: { tags } } });

const USUAL = {
  "a Deployment": make.deployment("web", { container, pod: { volumes: [{ name: "scratch", emptyDir: {} }] } }),
  "a Service": make.service("web"),
  "a ConfigMap": make.configMap("settings", { a: "1", b: "" }, labelled),
  "a ConfigMap elsewhere": make.configMap("far", { a: "1" }, { namespace: "annex" }),
  "a ConfigMap that needs cleaning": { ...make.configMap("untidy", { a: null }, { labels: {} }), binaryData: {} },
  "a Secret": { ...make.secret("encoded"), stringData: undefined, data: { key: btoa("value") } },
  "a Secret in plain text": make.secret("login"),
  "a kept claim": make.claim("data"),
  "a Role": make.role("reader"),
  "a custom resource": { ...widget, spec: { tags: ["a", "b"], free: { list: [1, {}], none: null, empty: {} } } },
};

async function installedAlone(
  manifest: object,
  stamps?: Stamp[],
): Promise<{ desired: Desired; others: ApiObject[]; live: ApiObject }> {
  const cluster = createCluster({ objects: [DEFINITION, make.namespace("annex")] });
  const owner = cluster.create(make.configMap("owner"));
  const objects = [JSON.parse(JSON.stringify(manifest))];
  await reconcile({ manager: "tester", owner, objects, stamps }, cluster.send);
  const desired = { manager: "tester", owner: cluster.get(owner)!, objects, stamps };
  return { desired, others: [desired.owner, cluster.get(DEFINITION)!], live: cluster.get(manifest)! };
}

/** Besides odd values, those that a real edit or a change of ownership leaves. */
const PLAUSIBLE = [...ODD_JSON, ...["A", "web", "500m", 80, false, "true"].map((value) => () => value)];

function expectNoMistakes(desired: Desired, others: ApiObject[], live: ApiObject): void {
  const property = fc.property(damages, fc.boolean(), (all: Damage[], hitsManifest) => {
    const some = all.slice(0, 1);
    if (hitsManifest)
      expectSamePlan([...others, live], { ...desired, objects: mangled(desired.objects, some, ODD_VALUES) });
    else expectSamePlan([...others, mangled(live, some, PLAUSIBLE)], desired);
  });
  fc.assert(property, { numRuns: 300, seed: 1 });
}

test.each(Object.entries(USUAL))("%s takes the shortcut, and no damage makes that a mistake", async (_, manifest) => {
  const { desired, others, live } = await installedAlone(manifest);
  expect(expectSamePlan([...others, live], desired)).toBe(1);
  expectNoMistakes(desired, others, live);
});

test("a Secret with new values takes a shortcut too, and no damage makes that a mistake", async () => {
  const login = (password: string) => make.secret("login", { user: "admin", password, "a.b": password }, labelled);
  const { desired, others, live } = await installedAlone(login("old"));
  const rotated = { ...desired, objects: [login("new")] };
  expect(expectSamePlan([...others, live], rotated)).toBe(1);
  expectNoMistakes(rotated, others, live);
});

const stampOn = (at: Stamp["at"], key = "config"): Stamp => ({
  from: [{ apiVersion: "v1", kind: "ConfigMap", name: "absent" }],
  to: { apiVersion: "apps/v1", kind: "Deployment", name: "web" },
  key,
  at,
});

test.each<[Stamp["at"]]>([[["podAnnotation"]], [["annotation", "podLabel"]]])(
  "a Deployment with a stamp at %j takes it too, and no damage makes that a mistake",
  async (at) => {
    const { desired, others, live } = await installedAlone(USUAL["a Deployment"], [stampOn(at)]);
    expect(expectSamePlan([...others, live], desired)).toBe(1);
    const changed = [
      [],
      [stampOn(["podLabel"])],
      [stampOn(at), stampOn(at, "more")],
      [{ ...stampOn(at), from: [{ ...stampOn(at).to, name: "other" }] }],
    ];
    for (const stamps of changed) expectSamePlan([...others, live], { ...desired, stamps });
    for (const annotations of [{}, null, undefined, "text", { config: 1 }, new Map()]) {
      const [manifest]: any = structuredClone(desired.objects);
      manifest.spec.template.metadata.annotations = annotations;
      expectSamePlan([...others, live], { ...desired, objects: [manifest] });
    }
    expectNoMistakes(desired, others, live);
  },
);

test("a keyed list in another order is not at rest", async () => {
  const { desired, others, live } = await installedAlone(USUAL["a Deployment"]);
  const reordered: any = structuredClone(live);
  reordered.spec.template.spec.containers[0].env.reverse();
  expect(expectSamePlan([...others, reordered], desired)).toBe(0);
});

test("an instance that holds what was applied, and stands for something else, is not at rest", async () => {
  const { desired, others, live } = await installedAlone(USUAL["a ConfigMap"]);
  class Masked {
    a = "1";
    b = "";
    toJSON(): object {
      return { a: "2" };
    }
  }
  const objects = [{ ...USUAL["a ConfigMap"], data: new Masked() }];
  expect(expectSamePlan([...others, live], { ...desired, objects })).toBe(0);
});

test("an instance whose key is a getter does not mislead a later plan", async () => {
  const ports = [{ containerPort: 53 }, { containerPort: 53, protocol: "UDP" }];
  const { desired, others, live } = await installedAlone(make.deployment("dns", { container: { ports } }));
  class Udp {
    containerPort = 5353;
    get protocol(): string {
      return "UDP";
    }
  }
  const withPorts = (list: object[]) => make.deployment("dns", { container: { ports: list } });
  expectSamePlan([...others, live], { ...desired, objects: [withPorts([new Udp(), {}])] });
  const later = await installedAlone(withPorts([{ containerPort: 5353, protocol: "UDP" }]));
  expect(expectSamePlan([...later.others, later.live], later.desired)).toBe(1);
});

test.each([
  ["3", { type: "integer" }],
  [null, { type: "string" }],
])("a custom resource that holds %j is judged by its CRD as that is now", async (size, schema) => {
  const { desired, live } = await installedAlone({ ...widget, spec: { size } });
  const stricter = make.crd("example.com", "Widget", { spec: { type: "object", properties: { size: schema } } });
  expect(expectSamePlan([desired.owner, stricter, live], desired)).toBe(0);
});

test("keys count towards the size of a manifest, so a huge one is refused without being hashed", async () => {
  const { desired, others, live } = await installedAlone(USUAL["a Role"]);
  let reads = 0;
  const rule = Object.defineProperty({}, "k".repeat(1e6), { enumerable: true, get: () => ++reads });
  const objects = [{ ...USUAL["a Role"], rules: Array.from({ length: 100 }, () => rule) }];
  expectSamePlan([...others, live], { ...desired, objects });
  expect(reads).toBeLessThan(20);
});

test("in any situation, the plan is the same without it", async () => {
  let taken = 0;
  const unchanged = recipes.map((recipe) => ({ ...recipe, after: recipe.before }));
  const property = fc.asyncProperty(fc.oneof(recipes, unchanged), async (recipe) => {
    const { objects, desired, options } = await arrange(recipe);
    taken += expectSamePlan(objects, desired, options);
  });
  await fc.assert(property, { numRuns: 60, seed: 1, unbiased: true });
  expect(taken).toBeGreaterThan(30);
});

test("a large set has the same plan when its manifests are taken by kind and namespace", async () => {
  const application = (name: string, namespace: string | undefined, round: string) =>
    [
      make.deployment(name, { container: { envFrom: [{ secretRef: { name } }] } }),
      make.secret(name, { round }),
      make.configMap(name, { round }),
      // A second fragment, which names the namespace where the first may not.
      make.configMap(name, { more: "1" }, { namespace: namespace ?? "default" }),
    ].map((each: any) => ({ ...each, metadata: { namespace, ...each.metadata } }));
  const objects = (from: number, round: string) =>
    Array.from({ length: 80 }, (_, index) => from + index).flatMap((number) =>
      application(`app-${number}`, [undefined, "annex", "default"][number % 3], number % 2 ? round : "0"),
    );
  const cluster = createCluster({ objects: [make.namespace("annex")] });
  const owner = cluster.create(make.configMap("owner"));
  await reconcile({ manager: "tester", owner, objects: objects(0, "1") }, cluster.send);
  const desired = { manager: "tester", owner: cluster.get(owner)!, objects: objects(10, "2") };
  expect(expectSamePlan(cluster.list(), desired)).toBeGreaterThan(100);
});
