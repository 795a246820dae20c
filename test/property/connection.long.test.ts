// The controller under trouble with its lists and watches. WHOLE_RUNS and WHOLE_SEED make a longer run.
import type { Request, Send } from "kubeplan/run";
import { checkController, LAWS } from "kubeplan/testing";
import { expect, test } from "vitest";
import { CONNECTION_FAULTS } from "../../src/testing/faults/connection.js";
import { siteWorld } from "./whole.js";

const [runs, seed] = [Number(process.env.WHOLE_RUNS ?? 0), Number(process.env.WHOLE_SEED ?? 1)];
const laws = [...LAWS, "wakes"] as const;
const site = { html: "a", replicas: 1, port: 80 };
const history = (kind: (typeof CONNECTION_FAULTS)[number]) => [
  { change: { spec: site }, passes: [], recovers: true },
  { change: { spec: { ...site, html: "b" } }, passes: [[{ kind, after: 1 }]], recovers: true },
  { change: { spec: { ...site, html: "c" } }, passes: [], recovers: true },
];

test("the site operator keeps every law", { timeout: 180_000 + runs * 5000 }, async () => {
  const faults = [...CONNECTION_FAULTS, "spec-change", "drift", "owner-deleted", "crash"] as const;
  const examples = CONNECTION_FAULTS.map(history);
  expect((await checkController({ ...siteWorld(), laws, faults, examples, runs, seed })).compared).toBeGreaterThan(0);
});

/** It answers each list from the first reply, as a client does that never lists again. */
function listingOnce(send: Send): Send {
  const first = new Map<string, ReturnType<Send>>();
  const once = (request: Request) => {
    const key = `${request.path} ${request.headers.accept}`;
    if (!request.path.includes("limit=500")) return send(request);
    if (!first.has(key)) first.set(key, send(request));
    return first.get(key)!;
  };
  return Object.assign(once, { stream: send.stream });
}

/** Each of its lists seems to come from a store that is as far on as can be. */
function neverGoingBack(send: Send): Send {
  const flattering = async (request: Request) => {
    const reply = await send(request);
    const isCheck = request.path.includes("limit=1&") || request.path.endsWith("limit=1");
    return isCheck ? { ...reply, body: '{"items":[],"metadata":{"resourceVersion":"9999999999"}}' } : reply;
  };
  return Object.assign(flattering, { stream: send.stream });
}

test.for([
  ["watch-error", listingOnce],
  ["etcd-restored", neverGoingBack],
] as const)("a controller that cannot get round %s breaks a law", async ([kind, wrap]) => {
  const found = await checkController({ ...siteWorld(wrap), laws, runs: 0, examples: [history(kind)] }).catch(
    (error) => error,
  );
  expect(found.law, found.message).toMatch(/wakes|converges/);
});
