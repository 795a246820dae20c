import { plan, snapshot } from "kubeplan";
import { expect, it } from "vitest";
import { annotated, clusterRole, configMap, deployment, ref, secret, service } from "../../support/manifests.js";
import { clusterOf, desire, leftOf, OWNER, planOf } from "../../support/planning.js";

const errorsOf = (spec: any, options?: any) => leftOf(plan(clusterOf(), desire(spec), options));
const places = (spec: any, options?: any) =>
  errorsOf(spec, options).map(({ at, object, field }) => [at.join(" and "), object, field].filter(Boolean).join(" | "));

it("reports every error at once, each with its object and field", () => {
  const objects = [
    { apiVersion: "v1", kind: "ConfigMap", metadata: {} },
    configMap("labels", {}, { labels: { version: 2 } }),
    { apiVersion: "v1", kind: "List", items: [configMap("fine"), { kind: "Secret", metadata: { name: "a/b" } }] },
    "text",
    configMap("nan", { a: NaN }),
    annotated(configMap("choices"), {
      "kubeplan/keep": "yes",
      "kubeplan/kepe": "true",
      "kubeplan/ignore": "metadata.name",
    }),
  ];
  expect(places(objects)).toEqual([
    "objects[0] | ConfigMap | metadata.name",
    "objects[1] | ConfigMap labels | metadata.labels.version",
    "objects[2].items[1] | Secret a/b | apiVersion",
    "objects[2].items[1] | Secret a/b | metadata.name",
    "objects[3]",
    "objects[4] | ConfigMap nan | data.a",
    'objects[5] | ConfigMap choices | metadata.annotations["kubeplan/keep"]',
    'objects[5] | ConfigMap choices | metadata.annotations["kubeplan/kepe"]',
    'objects[5] | ConfigMap choices | metadata.annotations["kubeplan/ignore"]',
  ]);
  expect(errorsOf(objects)[1]?.remedy).toBe("Put it in quotes.");
});

it("refuses a misspelt or mistyped part of the spec", () => {
  const spec = {
    manager: "",
    polcy: {},
    policy: { adpot: true, whenMissing: "stop" },
    sweep: [{ apiVersion: "v1", kind: "Secret", matchLabels: {} }],
  };
  expect(places(spec, { now: "soon" }).toSorted()).toEqual([
    "desired | manager",
    "desired | polcy",
    "desired | policy.adpot",
    "desired | policy.whenMissing",
    "desired | sweep[0].matchLabels",
    "options | now",
  ]);
});

it("refuses a selector that would change the meaning of a query", () => {
  expect(places({ sweep: [{ apiVersion: "v1", kind: "Secret", matchLabels: { app: "a,b!=c" } }] })).toEqual([
    "desired | sweep[0].matchLabels.app",
  ]);
});

it("merges the fragments of one object, whatever their order", () => {
  const parts = [
    deployment("web", { container: { env: [{ name: "A", value: "1" }] } }),
    deployment("web", { container: { env: [{ name: "B", value: "2" }] }, spec: { replicas: 2 } }),
  ];
  const create: any = planOf(parts).steps.at(-1);
  expect(create.body.spec.replicas).toBe(2);
  expect(create.body.spec.template.spec.containers).toMatchObject([{ env: { length: 2 } }]);
  expect(planOf(parts.toReversed())).toEqual(planOf(parts));
});

it("names both places of two values for one field, and neither value of a Secret", () => {
  const objects = [
    deployment("web"),
    secret("s", { key: "first-value" }),
    deployment("web", { container: { image: "other" } }),
    secret("s", { key: "second-value" }),
  ];
  expect(places(objects)).toEqual([
    "objects[0] and objects[2] | Deployment shop/web | spec.template.spec.containers[name=main].image",
    "objects[1] and objects[3] | Secret shop/s | data.key",
  ]);
  expect(JSON.stringify(errorsOf(objects))).not.toMatch(/-value|Zmlyc3Q|c2Vjb25k/);
});

it("takes a cluster-scoped object with and without a namespace for the same one", () => {
  const { steps } = planOf([clusterRole("r"), { ...clusterRole("r"), metadata: { name: "r", namespace: "stray" } }]);
  expect(steps.filter(({ action }) => action === "create").map(({ target }) => target)).toEqual([
    ref(clusterRole("r")),
  ]);
});

it("needs a namespace under a cluster-scoped owner", () => {
  const owner = { ...clusterRole("owner"), metadata: { name: "owner", uid: "u" } };
  expect(places({ owner, objects: [configMap("a")] })).toEqual(["objects[0] | ConfigMap a | metadata.namespace"]);
});

it("refuses an ownerReference that garbage collection would misread", () => {
  const ownerReferences = [{ ...ref(OWNER), namespace: undefined, uid: OWNER.metadata.uid }];
  const objects = [
    configMap("far", {}, { namespace: "far", ownerReferences }),
    { ...clusterRole("r"), metadata: { name: "r", ownerReferences } },
  ];
  expect(errorsOf(objects).map(({ field }) => field)).toEqual([
    "metadata.ownerReferences[0]",
    "metadata.ownerReferences[0]",
  ]);
});

it("refuses stamps and contributions that cannot work", () => {
  const stamp = { from: [ref(secret("s"))], key: "a.test/b" };
  const spec = {
    objects: [configMap("c", {}, { finalizers: ["a.test/b"] })],
    stamps: [
      { ...stamp, to: ref(deployment("absent")) },
      { ...stamp, to: ref(configMap("c")) },
    ],
    contributions: [{ target: ref(configMap("c")), path: ["metadata", "finalizers"], entries: ["c.test/d"] }],
  };
  expect(places(spec)).toEqual([
    "stamps[0] | Deployment absent | to",
    "stamps[1] | ConfigMap c | at",
    "contributions[0] | ConfigMap shop/c | path",
  ]);
});

it("refuses a version stamp of the owner, and two values for one contributed entry", () => {
  const stamps = [{ from: [ref(OWNER)], to: ref(deployment("web")), key: "a.test/b", value: "resourceVersion" }];
  const ports = (name: string) => ({
    target: ref(service("s")),
    path: ["spec", "ports"],
    entries: [{ port: 80, name }],
  });
  expect(places({ objects: [deployment("web")], stamps, contributions: [ports("a"), ports("b")] })).toEqual([
    "stamps[0] | Deployment web | from",
    "contributions[1] | Service shop/s | entries",
  ]);
});

it("turns a caller's function that throws into an error", () => {
  const boom = () => {
    throw new Error("boom");
  };
  expect(errorsOf([configMap("a")], { dependencies: [boom] })).toMatchObject([
    { code: "callback", at: ["options.dependencies[0]"], cause: "the function threw: boom" },
  ]);
});

it("says so when it is handed the Either instead of the snapshot", () => {
  expect(leftOf(plan(snapshot([]) as any, desire([])))).toMatchObject([{ cause: "it is not a snapshot" }]);
});
