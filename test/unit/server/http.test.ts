import { createCluster, type Cluster } from "kubeplan/testing";
import { serve } from "kubeplan/testing/server";
import { expect, onTestFinished, test } from "vitest";

const MAPS = "/api/v1/namespaces/default/configmaps";
const PROTOBUF = "application/vnd.kubernetes.protobuf";
const settings = (name: string) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name } });

async function start(cluster: Cluster): Promise<(path: string, init?: RequestInit) => Promise<Response>> {
  const { url, close } = await serve(cluster);
  onTestFinished(close);
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  return (path, init) => fetch(url + path, init);
}

const eventsOf = async (reply: Response): Promise<any[]> =>
  (await reply.text()).split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));

test.for([
  ["POST", MAPS, "application/yaml"],
  ["PATCH", `${MAPS}/a?fieldManager=m`, "application/apply-patch+yaml"],
] as const)("%s %s reads YAML as the server does", async ([method, path, type]) => {
  const cluster = createCluster();
  const call = await start(cluster);
  const send = (body: string) => call(path, { method, headers: { "content-type": type }, body });
  expect((await send("data: [")).status).toBe(400);
  await send("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\nimmutable: yes\ndata: {day: 2020-01-01, at: 1:30}");
  expect(cluster.get(settings("a"))).toMatchObject({ immutable: true, data: { day: "2020-01-01", at: "1:30" } });
});

test.for<[string, RegExp, RequestInit?]>([
  [MAPS, /speak JSON/, { method: "POST", headers: { "content-type": PROTOBUF }, body: "k8s\0" }],
  [MAPS, /speak JSON/, { headers: { accept: PROTOBUF } }],
  [MAPS, /YAML/, { headers: { accept: "application/yaml" } }],
  ["/openapi/v3", /OpenAPI/],
  ["/api/v1/namespaces/default/pods/a/log", /log subresource/],
  ["/api/v1/watch/configmaps", /watch=true/],
  [`${MAPS}/a?watch=true`, /metadata\.name/],
])("%s is refused as the harness's limit: %s", async ([path, what, init]) => {
  const reply = await (await start(createCluster()))(path, init);
  const { message } = (await reply.json()) as { message: string };
  expect(reply.status).toBe(501);
  expect(message).toMatch(what);
  expect(message).toContain("limit of the test harness");
});

test("a client that prefers protobuf and accepts JSON gets JSON", async () => {
  const reply = await (await start(createCluster()))(MAPS, { headers: { accept: `${PROTOBUF}, */*` } });
  expect(await reply.json()).toMatchObject({ kind: "ConfigMapList" });
});

test("a watch sends what exists, changes and bookmarks, and ends at its timeout", async () => {
  const cluster = createCluster({ objects: [settings("a")] });
  const query = "watch=1&timeoutSeconds=100&allowWatchBookmarks=true&sendInitialEvents=true&resourceVersion=100";
  const accept = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
  const reply = await (await start(cluster))(`${MAPS}?${query}`, { headers: { accept } });
  const { resourceVersion } = cluster.create(settings("b")).metadata;
  cluster.advance(60_000);
  await new Promise(setImmediate);
  cluster.advance(40_000);
  const events = await eventsOf(reply);
  expect(events.map(({ type }) => type)).toEqual(["ADDED", "BOOKMARK", "ADDED", "BOOKMARK"]);
  expect(events.at(-1).object).toMatchObject({ kind: "PartialObjectMetadata", metadata: { resourceVersion } });
});

test("a watch ends in real time too, and one from before a compaction gets 410", async () => {
  const cluster = createCluster({ objects: [settings("a")] });
  const call = await start(cluster);
  expect(await eventsOf(await call(`${MAPS}?watch=true&timeoutSeconds=1`))).toMatchObject([{ type: "ADDED" }]);
  cluster.compact();
  expect(await eventsOf(await call(`${MAPS}?watch=true&resourceVersion=100`))).toMatchObject([
    { type: "ERROR", object: { code: 410, reason: "Expired" } },
  ]);
});

test("close ends open watches", async () => {
  const { url, close } = await serve(createCluster());
  const reply = await fetch(`${url}${MAPS}?watch=true`);
  await close();
  await expect(reply.text()).rejects.toThrow("terminated");
});
