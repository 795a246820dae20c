// Lists and watches that go wrong in each way that client-go's reflector knows, and a store that goes back in time.
import type { Request, Send } from "kubeplan";
import { expect, it } from "vitest";
import { configMap, inNamespace, ref, secret } from "../../support/manifests.js";
import { APP, app, lease, plain, setUp, status } from "./support.js";

const isOwners = ({ path }: Request) => path.includes("/apps?");
const lists = (sent: readonly Request[]) =>
  sent.filter((each) => isOwners(each) && !each.path.includes("fieldSelector"));
const errorEvent = (code: number, more = {}) => ({
  status: 200,
  body: [`{"type":"ERROR","object":${status(code, more).body}}\n`],
});
const refusal = (code: number, headers = {}) => ({ status: code, headers, body: [status(code).body] });

it.each<[string, () => any, number]>([
  ["an ERROR event with 410", () => errorEvent(410), 1],
  ["an ERROR event with 500", () => errorEvent(500), 1],
  ["an ERROR event with 504, for a version that is too new", () => errorEvent(504), 1],
  ["an ERROR event without a code", () => ({ status: 200, body: ['{"type":"ERROR"}\n'] }), 1],
  ["an ERROR event with 429", () => errorEvent(429), 0],
  ["429", () => refusal(429), 0],
  ["401", () => refusal(401), 1],
  ["503", () => refusal(503), 1],
  ["a page of HTML", () => ({ status: 200, body: ["<html>\n"] }), 1],
  ["an end at once", () => ({ status: 200, body: [] }), 1],
  ["no connection", () => Promise.reject(new Error("refused")), 1],
  ["a cut before the headers", () => Promise.reject(Object.assign(new Error("hang up"), { code: "ECONNRESET" })), 0],
])("after %s, it lists again unless it is only throttled or cut", async (_, fault, relists) => {
  const { cluster, clock, start, valueOf } = setUp();
  let faults = 1;
  const replica = await start({}, { mangle: () => (faults-- > 0 ? fault() : undefined) });
  cluster.apply(app("a"));
  await clock.advance(1000);
  expect([valueOf("a"), lists(replica.sent).length - 1]).toEqual(["1", relists]);
  await clock.advance(6000);
  expect(replica.health().problems).toEqual([]);
});

it.each<[string, () => any]>([
  ["a header", () => refusal(503, { "Retry-After": "20" })],
  ["an ERROR event", () => errorEvent(429, { details: { retryAfterSeconds: 20 } })],
])("waits as long as %s asks", async (_, fault) => {
  const { clock, start } = setUp();
  const replica = await start({}, { mangle: fault });
  await clock.advance(19_000);
  expect(replica.watches).toHaveLength(1);
  await clock.advance(2000);
  expect(replica.watches).toHaveLength(2);
});

it("backs off from watches that each bring an event and then fail", async () => {
  const { clock, start } = setUp();
  const bookmark = '{"type":"BOOKMARK","object":{"metadata":{}}}\n';
  const replica = await start({}, { mangle: () => ({ status: 200, body: [bookmark, ...errorEvent(500).body] }) });
  await clock.advance(300_000);
  expect(replica.watches.length).toBeLessThan(25);
});

it("resumes a watch that is cut in the middle of an event, at once and without a list", async () => {
  const { cluster, clock, start, valueOf } = setUp();
  async function* cutAfter(ms: number) {
    await new Promise<void>((resolve) => clock.after(ms, resolve));
    yield '{"type":"ADD';
    throw new Error("socket hang up");
  }
  let cuts = 20;
  const replica = await start(
    {},
    { mangle: (request) => (isOwners(request) && cuts-- > 0 ? { status: 200, body: cutAfter(5000) } : undefined) },
  );
  cluster.apply(app("a"));
  await clock.advance(100_000);
  expect([valueOf("a"), lists(replica.sent).length, replica.log]).toEqual(["1", 1, []]);
});

it("keeps a watch that outlasts its timeout for as long as it brings events", async () => {
  const { clock, start } = setUp();
  async function* behind() {
    for (let event = 0; ; event++) {
      await new Promise<void>((resolve) => event < 30 && clock.after(5000, resolve));
      yield '{"type":"BOOKMARK","object":{"metadata":{}}}\n';
    }
  }
  const replica = await start({}, { mangle: () => ({ status: 200, body: behind() }) });
  await clock.advance(155_000);
  expect([lists(replica.sent).length, replica.log]).toEqual([1, []]);
  await clock.advance(10_000);
  expect(replica.log.join()).toMatch(/gone silent/);
});

it("lists without pages when its continue tokens keep expiring", async () => {
  const { cluster, start, valueOf } = setUp();
  cluster.apply(app("a"));
  const firstPage = { status: 200, body: '{"items":[],"metadata":{"continue":"1","resourceVersion":"1"}}' };
  const answer = (request: Request) =>
    request.path.includes("continue=")
      ? status(410)
      : isOwners(request) && request.path.includes("limit=")
        ? firstPage
        : undefined;
  await start({}, { answer });
  expect(valueOf("a")).toBe("1");
});

it("starts no pass for a list that shows nothing new", async () => {
  const { cluster, clock, start } = setUp();
  cluster.apply(app("a"));
  const replica = await start();
  await clock.advance(2000);
  const passes = replica.outcomes.length;
  replica.mangle = () => errorEvent(410);
  await clock.advance(120_000);
  expect([lists(replica.sent).length > 1, replica.outcomes.length]).toEqual([true, passes]);
});

it.each([
  ["with a Lease", { lease }, 0, 5000],
  ["with a Lease, when the store has long passed its old version", { lease }, 400, 5000],
  ["without a Lease", {}, 0, 180_000],
])("recovers from a restored etcd %s", async (_, options, laterWrites, ms) => {
  const { cluster, clock, start } = setUp();
  const render = (owner: any) => ({
    ...plain(owner),
    derive: (live: any) => [configMap("copy", live.get(ref(secret("source"))).data)],
  });
  cluster.apply(secret("source", { value: "old" }));
  cluster.apply(app("a"));
  let server = cluster;
  const revision = async () =>
    JSON.parse((await server.send({ method: "GET", path: "/api/v1/pods", headers: {} })).body).metadata.resourceVersion;
  // As on a real server, a watch from the future says nothing until its timeout.
  async function* nothingFor(seconds: number) {
    yield await new Promise<string>((resolve) => clock.after(1000 * seconds, () => resolve("")));
  }
  const stream: Send["stream"] = async (request) => {
    const query = new URLSearchParams(request.path.split("?")[1]);
    return Number(query.get("resourceVersion")) > Number(await revision())
      ? { status: 200, body: nothingFor(Number(query.get("timeoutSeconds"))) }
      : server.send.stream!(request);
  };
  const replica = await start({ ...options, render }, { answer: (request) => server.send(request), mangle: stream });
  await clock.advance(5000);
  const backup = cluster.fork();
  for (let count = 0; count < 200; count++) cluster.apply(configMap("noise", { count: `${count}` }));
  cluster.apply(secret("source", { value: "lost" }));
  cluster.apply(app("a", { value: "lost" }));
  await clock.advance(5000);
  server = backup;
  backup.apply(app("a", { value: "new" }));
  for (let count = 0; count < laterWrites; count++) backup.apply(configMap("noise", { count: `${count}` }));
  await clock.advance(ms);
  expect([configMap("a"), configMap("copy")].map((each) => (backup.get(each) as any).data.value)).toEqual([
    "new",
    btoa("old"),
  ]);
  expect(replica.log.filter((line) => line.includes("restore"))).toHaveLength(1);
});

it("is ready without a namespace in which it has no rights, and serves that once it has", async () => {
  const { cluster, clock, start } = setUp();
  cluster.apply(inNamespace("kube-system", app("a")));
  const answer = ({ path }: Request) => (path.includes("/kube-system/") ? status(403) : undefined);
  const replica = await start({ namespaces: ["default", "kube-system"] }, { answer });
  expect(replica.health()).toMatchObject({
    ready: true,
    problems: [expect.stringMatching(/App in kube-system may not/)],
  });
  replica.answer = undefined;
  await clock.advance(36_000);
  expect([replica.outcomes.at(-1)?.state, replica.health().problems]).toEqual(["converged", []]);
});

it("is not ready while it may list no owner at all", async () => {
  const replica = await setUp().start({}, { answer: (request) => (isOwners(request) ? status(403) : undefined) });
  expect(replica.health().ready).toBe(false);
});

it.each<[string, object]>([
  ["labels that are no text", { labels: { a: 1 } }],
  ["finalizers that are no list", { finalizers: "a" }],
  ["a name with a slash", { name: "a/b" }],
])("leaves out an owner with %s, in a list and in a watch, and says so", async (_, metadata) => {
  const { cluster, clock, start, valueOf } = setUp();
  const bad = { ...APP, metadata: { name: "bad", namespace: "default", ...metadata } };
  const answer = async (request: Request) => {
    const reply = await cluster.send(request);
    return isOwners(request) ? { ...reply, body: reply.body.replace('"items":[', `$&${JSON.stringify(bad)},`) } : reply;
  };
  const mangle = async (request: Request) => {
    const reply = await cluster.send.stream!(request);
    async function* body() {
      if (isOwners(request)) yield `${JSON.stringify({ type: "ADDED", object: bad })}\n`;
      yield* reply.body;
    }
    return { ...reply, body: body() };
  };
  cluster.apply(app("a"));
  const replica = await start({}, { answer, mangle });
  cluster.apply(app("b"));
  await clock.advance();
  expect([valueOf("a"), valueOf("b"), lists(replica.sent).length]).toEqual(["1", "1", 1]);
  expect(replica.log).toEqual([
    expect.stringMatching(/App .* is ignored: metadata/),
    expect.stringMatching(/is ignored/),
  ]);
});
