import { expect, test } from "vitest";
import { stringAt, valueAt } from "../../../src/model/json/json.js";
import type { ApiObject } from "../../../src/model/object.js";
import { createCluster, type Cluster, type Controller } from "../../../src/testing/index.js";
import { configMap, definition, deployment, manifest, referenceTo } from "./manifests.js";

const HELD = { finalizers: ["a.test/f"] };
const release = (cluster: Cluster, object: ApiObject): unknown =>
  cluster.patch(object, { metadata: { finalizers: null } });
const mapsIn = (cluster: Cluster): string[] =>
  cluster.list({ apiVersion: "v1", kind: "ConfigMap" }).map(({ metadata }) => metadata.name);

function family(): Cluster {
  const cluster = createCluster();
  const owner = cluster.apply(configMap("owner"));
  const child = cluster.apply(
    configMap("child", { ...HELD, ownerReferences: [referenceTo(owner, { blockOwnerDeletion: true })] }),
  );
  cluster.apply(configMap("grandchild", { ownerReferences: [referenceTo(child)] }));
  return cluster;
}

test.for([
  ["Background", ["child", "grandchild"], []],
  ["Foreground", ["child", "owner"], []],
  ["Orphan", ["child", "grandchild"], ["child", "grandchild"]],
] as const)("%s deletion", ([propagationPolicy, whileHeld, afterwards]) => {
  const cluster = family();
  cluster.delete(configMap("owner"), { propagationPolicy });
  expect(mapsIn(cluster)).toEqual(whileHeld);
  release(cluster, configMap("child"));
  expect(mapsIn(cluster)).toEqual(afterwards);
});

test("an owner with another uid, or in another namespace, counts as gone", () => {
  const cluster = createCluster();
  const owner = cluster.apply(configMap("owner"));
  const [right, wrong] = [referenceTo(owner), referenceTo(owner, { uid: "other" })];
  cluster.apply(configMap("wrong-uid", { ownerReferences: [wrong] }));
  cluster.apply(configMap("elsewhere", { namespace: "kube-system", ownerReferences: [right] }));
  cluster.apply(configMap("both", { ownerReferences: [right, wrong] }));
  expect(mapsIn(cluster)).toEqual(["both", "owner"]);
  expect(cluster.get(configMap("both"))?.metadata.ownerReferences).toEqual([right]);
});

test("a cluster-scoped dependent of a namespaced owner is never collected", () => {
  const cluster = createCluster();
  const owner = cluster.apply(configMap("owner"));
  const role = cluster.apply(
    manifest("rbac.authorization.k8s.io/v1 ClusterRole", "r", {}, { ownerReferences: [referenceTo(owner)] }),
  );
  cluster.delete(owner);
  expect(cluster.get(role)).toEqual(role);
});

test("a namespace and a CRD go after their content", () => {
  const [crd, namespace] = [definition("Thing", "example.test"), manifest("v1 Namespace", "n")];
  const thing = manifest("example.test/v1 Thing", "t", {}, { namespace: "n", ...HELD });
  const cluster = createCluster({ objects: [thing, configMap("a", { namespace: "n" }), crd] });
  cluster.delete(namespace);
  cluster.delete(crd);
  expect([mapsIn(cluster), stringAt(cluster.get(namespace), "status", "phase"), cluster.get(crd)?.kind]).toEqual([
    [],
    "Terminating",
    crd.kind,
  ]);
  release(cluster, thing);
  expect(cluster.list()).toEqual(createCluster().list());
});

const account = manifest("v1 ServiceAccount", "robot");
const token = manifest(
  "v1 Secret",
  "token",
  { type: "kubernetes.io/service-account-token" },
  { annotations: { "kubernetes.io/service-account.name": "robot" } },
);

test("a token lives only after, and as long as, its account", () => {
  const cluster = createCluster();
  cluster.apply(token);
  cluster.apply(account);
  expect(cluster.get(token)).toBeUndefined();
  cluster.apply(token);
  expect(cluster.get(token)?.data).toHaveProperty("token");
  cluster.delete(account);
  expect(cluster.get(token)).toBeUndefined();
});

test("with manual settling, a test decides who wins that race", () => {
  const cluster = createCluster({ settle: "manual" });
  cluster.apply(token);
  expect(cluster.pending()).toEqual(["token"]);
  const eager = cluster.fork();
  eager.step("token");
  cluster.apply(account);
  cluster.settle();
  expect([eager.get(token)?.kind, cluster.get(token)?.kind]).toEqual([undefined, "Secret"]);
});

test("the default account comes back", () => {
  const cluster = createCluster();
  const first = cluster.get(manifest("v1 ServiceAccount", "default")) as ApiObject;
  cluster.delete(first);
  expect(cluster.get(first)?.metadata.uid).toMatch(new RegExp(`^(?!${first.metadata.uid})`));
});

test("Endpoints inherit a Service's labels, have no owner, and go with it", () => {
  const service = manifest(
    "v1 Service",
    "s",
    { spec: { selector: { a: "1" }, ports: [{ port: 80 }] } },
    { labels: { ours: "yes" } },
  );
  const cluster = createCluster({ objects: [service] });
  const copies = (): unknown[] =>
    cluster
      .list()
      .filter(({ metadata }) => metadata.labels?.ours)
      .map(({ kind, metadata }) => [kind, metadata.ownerReferences?.length]);
  expect(copies()).toEqual([
    ["EndpointSlice", 1],
    ["Endpoints", undefined],
    ["Service", undefined],
  ]);
  cluster.delete(service);
  expect(copies()).toEqual([]);
});

test("an aggregated role follows the roles that it selects", () => {
  const type = "rbac.authorization.k8s.io/v1 ClusterRole";
  const rules = [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }];
  const whole = manifest(type, "whole", {
    aggregationRule: { clusterRoleSelectors: [{ matchLabels: { a: "1" } }] },
    rules: [],
  });
  const part = manifest(type, "part", { rules }, { labels: { a: "1" } });
  const cluster = createCluster({ objects: [whole, part] });
  expect([cluster.apply(whole).rules, cluster.get(whole)?.rules]).toEqual([null, rules]);
  cluster.delete(part);
  expect(cluster.get(whole)?.rules).toBeNull();
});

test("a claim is held while a Pod uses it", () => {
  const claim = manifest("v1 PersistentVolumeClaim", "c", {
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
  });
  const pod = manifest("v1 Pod", "p", {
    spec: {
      containers: [{ name: "c", image: "i" }],
      volumes: [{ name: "v", persistentVolumeClaim: { claimName: "c" } }],
    },
  });
  const cluster = createCluster({ objects: [pod, claim] });
  cluster.delete(claim);
  expect(cluster.get(claim)).toMatchObject({
    metadata: { deletionTimestamp: cluster.now() },
    status: { phase: "Bound" },
  });
  cluster.delete(pod);
  expect(cluster.get(claim)).toBeUndefined();
});

test("a workload becomes ready a delay after its last change", () => {
  const cluster = createCluster({ delaysMs: { workloads: 10_000 } });
  const status = (): unknown => cluster.get(deployment(""))?.status;
  cluster.apply(deployment("i:1"));
  cluster.advance(6000);
  cluster.apply(deployment("i:2"));
  cluster.advance(6000);
  expect(status()).toEqual({});
  cluster.advance(6000);
  expect(status()).toMatchObject({ observedGeneration: 2, readyReplicas: 1 });
});

test("cert-manager issues a Secret again while the Certificate lives, and then leaves it behind", () => {
  const certificate = manifest("cert-manager.io/v1 Certificate", "c", { spec: { secretName: "s" } });
  const cluster = createCluster({ objects: [definition("Certificate", "cert-manager.io"), certificate] });
  const secret = manifest("v1 Secret", "s");
  expect(valueAt(cluster.get(certificate), ["status", "conditions", 0])).toMatchObject({
    type: "Ready",
    status: "True",
  });
  cluster.delete(secret);
  cluster.delete(certificate);
  expect(cluster.get(secret)?.metadata.annotations).toEqual({ "cert-manager.io/certificate-name": "c" });
  cluster.delete(secret);
  expect(cluster.get(secret)).toBeUndefined();
});

test("a caller's controller writes under its own name, and one that never rests is named", () => {
  const countTo = (limit: number): Controller => ({
    name: "counter",
    watches: ({ after }) => after?.kind === "ConfigMap",
    react: ({ object }, client) =>
      void client.patch(object, {
        data: { n: String(Math.min(limit, Number(stringAt(object, "data", "n") ?? 0) + 1)) },
      }),
  });
  const cluster = createCluster({ controllers: [countTo(3)], objects: [configMap("a", { labels: { a: "1" } })] });
  expect(cluster.get(configMap("a"))).toMatchObject({
    data: { n: "3" },
    metadata: { managedFields: [{ manager: "test" }, { manager: "counter" }] },
  });
  expect(() =>
    createCluster({ controllers: [countTo(Infinity)] }).apply(configMap("a", { labels: { a: "1" } })),
  ).toThrow('"counter" keeps reacting to ConfigMap default/a');
});
