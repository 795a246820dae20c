import { createCluster, type Cluster } from "kubeplan/testing";
import { serve } from "kubeplan/testing/server";
import { expect, onTestFinished, test } from "vitest";
import { decodeObject, encodeObject } from "../../../src/testing/server/protobuf/codec.js";
import { APP_CRD, deployment } from "../../support/manifests.js";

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
  [MAPS, /YAML/, { headers: { accept: "application/yaml" } }],
  ["/api/v1/namespaces/default/pods/a/log", /log subresource/],
  ["/api/v1/namespaces/default/pods/a/exec?command=ls", /exec subresource/, { method: "POST" }],
])("%s is refused as the harness's limit: %s", async ([path, what, init]) => {
  const reply = await (await start(createCluster()))(path, init);
  const { message } = (await reply.json()) as { message: string };
  expect(reply.status).toBe(501);
  expect(message).toMatch(what);
  expect(message).toContain("limit of the test harness");
});

test("protobuf is for built-in kinds, and keeps a zero only where Go has a pointer", async () => {
  const cluster = createCluster({ objects: [APP_CRD] });
  const call = await start(cluster);
  const post = (body: Buffer | string) =>
    call("/apis/apps/v1/namespaces/default/deployments", {
      method: "POST",
      headers: { "content-type": PROTOBUF, accept: `${PROTOBUF}, */*` },
      body,
    });
  const web = deployment("web");
  const reply = await post(encodeObject({ ...web, spec: { ...web.spec, replicas: 0, paused: false } })!);
  expect(decodeObject(Buffer.from(await reply.arrayBuffer()))).toMatchObject({ spec: { replicas: 0 } });
  expect(cluster.get(web)!.spec).not.toHaveProperty("paused");
  for (const body of ["{}", "k8s\0\x12\x7f"]) expect((await post(body)).status).toBe(400);

  const apps = (accept: string) => call("/apis/kubeplan.test/v1/apps", { headers: { accept } });
  expect(await (await apps(`${PROTOBUF}, */*`)).json()).toMatchObject({ kind: "AppList" });
  expect((await apps(PROTOBUF)).status).toBe(406);
});

test.for([`${MAPS}/a?watch=True`, "/api/v1/watch/namespaces/default/configmaps/a?"])("%s is a watch", async (path) => {
  const call = await start(createCluster({ objects: [settings("a"), settings("b")] }));
  expect(await eventsOf(await call(`${path}&timeoutSeconds=1`))).toMatchObject([{ object: settings("a") }]);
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
  expect(events.map(({ type }) => type).join(" ")).toMatch(/^ADDED( BOOKMARK)+ ADDED( BOOKMARK)+$/);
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
