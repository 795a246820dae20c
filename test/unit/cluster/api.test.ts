import { expect, test } from "vitest";
import { listAt, stringAt, type Json } from "../../../src/model/json/json.js";
import { createCluster } from "../../../src/testing/index.js";
import { call, configMap, definition, deployment, manifest } from "./manifests.js";

const MAPS = "/api/v1/namespaces/default/configmaps";
const namesIn = (list: Json | undefined): unknown[] =>
  listAt(list, "items").map((item) => stringAt(item, "metadata", "name"));
const labelled = [
  configMap("a", { labels: { x: "1", y: "1" } }),
  configMap("b", { labels: { x: "2" } }),
  configMap("c"),
  configMap("d", { namespace: "other", labels: { x: "1" } }),
];

test.for([
  [MAPS, "abc"],
  ["/api/v1/configmaps?labelSelector=x%3D1", "ad"],
  [`${MAPS}?labelSelector=x=1,y==1`, "a"],
  [`${MAPS}?labelSelector=x!=1`, "bc"],
  [`${MAPS}?labelSelector=x in (1, 2),!y`, "b"],
  [`${MAPS}?labelSelector=x,x notin (2)`, "a"],
  [`${MAPS}?fieldSelector=metadata.name=b`, "b"],
  ["/api/v1/configmaps?fieldSelector=metadata.namespace!=default", "d"],
] as const)("GET %s lists %s", ([path, names]) => {
  expect(namesIn(call(createCluster({ objects: labelled }), "GET", path).json).join("")).toBe(names);
});

test("the pages of a list show one moment, until the token expires", () => {
  const cluster = createCluster({ objects: labelled });
  const first = call(cluster, "GET", `${MAPS}?limit=2`).json;
  cluster.delete(configMap("c"));
  const next = `${MAPS}?limit=2&continue=${stringAt(first, "metadata", "continue")}`;
  expect([namesIn(first), namesIn(call(cluster, "GET", next).json)]).toEqual([["a", "b"], ["c"]]);
  cluster.advance(5 * 60_000);
  expect(call(cluster, "GET", next)).toMatchObject({ status: 410, json: { reason: "Expired" } });
});

test("a CRD is served and discovered once it is established, in each version", () => {
  const cluster = createCluster({ settle: "manual" });
  cluster.apply(definition("Thing", "example.test", ["v1beta1", "v1"]));
  expect(call(cluster, "GET", "/apis/example.test/v1/things")).toEqual({ status: 404, json: undefined });
  cluster.settle();
  expect(call(cluster, "GET", "/apis/example.test").json).toMatchObject({ preferredVersion: { version: "v1" } });
  expect(call(cluster, "GET", "/apis/example.test/v1").json).toMatchObject({
    resources: [{ name: "things", kind: "Thing", namespaced: true }, { name: "things/status" }],
  });
  expect(listAt(call(cluster, "GET", "/apis").json, "groups").map((group) => stringAt(group, "name"))).toEqual(
    expect.arrayContaining(["apps", "example.test"]),
  );
  cluster.apply(manifest("example.test/v1beta1 Thing", "t"));
  expect(call(cluster, "GET", "/apis/example.test/v1/namespaces/default/things/t").json).toMatchObject({
    apiVersion: "example.test/v1",
  });
});

test("a namespace must exist, and not be terminating", () => {
  const cluster = createCluster({ objects: [configMap("held", { namespace: "n", finalizers: ["a.test/f"] })] });
  const create = (namespace: string): unknown =>
    call(cluster, "POST", `/api/v1/namespaces/${namespace}/configmaps`, configMap("a"));
  expect(create("absent")).toMatchObject({ status: 404, json: { details: { kind: "namespaces", name: "absent" } } });
  cluster.delete(manifest("v1 Namespace", "n"));
  expect(create("n")).toMatchObject({
    status: 403,
    json: { details: { causes: [{ reason: "NamespaceTerminating" }] } },
  });
});

test.for([
  ["GET", `${MAPS}?watch=true`, undefined, 501],
  ["PUT", `${MAPS}/a`, "application/yaml", 501],
  ["GET", `${MAPS}?resourceVersion=1&resourceVersionMatch=Exact`, undefined, 501],
  ["PATCH", `${MAPS}/a`, "application/apply-patch+yaml", 422],
  ["PATCH", `${MAPS}/a`, "text/plain", 415],
  ["PUT", `${MAPS}/b`, undefined, 400],
  ["GET", `${MAPS}?labelSelector=a>1`, undefined, 400],
  ["GET", `${MAPS}?fieldSelector=data.a=1`, undefined, 400],
  ["GET", `${MAPS}/%zz`, undefined, 400],
  ["GET", `${MAPS}/a/status`, undefined, 404],
  ["DELETE", "/api/v1/namespaces/default", undefined, 403],
] as const)("%s %s as %s is refused with %i", ([method, path, type, status]) => {
  expect(call(createCluster({ objects: labelled }), method, path, configMap("a"), type).status).toBe(status);
});

test("a dry run and a repeated apply leave no trace", () => {
  const cluster = createCluster({ objects: [deployment("i:1")] });
  const before = cluster.checkpoint();
  expect(call(cluster, "POST", `${MAPS}?dryRun=All`, configMap("a")).status).toBe(201);
  cluster.apply(deployment("i:1"));
  expect(cluster.checkpoint()).toBe(before);
});

test("forks, checkpoints and lagging reads are independent of the cluster", async () => {
  const cluster = createCluster();
  const empty = cluster.checkpoint();
  const first = cluster.apply(configMap("a"));
  cluster.fork().delete(configMap("a"));
  const lagging = cluster.sendAt(empty);
  expect((await lagging({ method: "GET", path: `${MAPS}/a`, headers: {} })).status).toBe(404);
  expect(
    (await lagging({ method: "POST", path: MAPS, headers: {}, body: JSON.stringify(configMap("a")) })).status,
  ).toBe(409);
  expect(cluster.log.map(({ reply }) => reply.status)).toEqual([404, 409]);
  cluster.rewind(empty);
  expect(cluster.get(configMap("a"))).toBeUndefined();
  expect(cluster.apply(configMap("a"))).toEqual(first);
});

test("admission changes a field without taking it, or denies the write", () => {
  const cluster = createCluster({
    admission: [
      (object) => {
        if (object.metadata.name === "banned") throw new Error("not here");
        return { ...object, data: { a: "rewritten" } };
      },
    ],
  });
  const stored = cluster.apply(manifest("v1 ConfigMap", "a", { data: { a: "1" } }));
  expect(stored).toMatchObject({
    data: { a: "rewritten" },
    metadata: { managedFields: [{ manager: "test", fieldsV1: { "f:data": { "f:a": {} } } }] },
  });
  expect(() => cluster.apply(configMap("banned"))).toThrow(/403 .*not here/);
});
