// Damaged input and damaged replies give a result or an error. Nothing throws, hangs or shows a Secret's value.
import { inspect } from "node:util";
import fc from "fast-check";
import * as kubeplan from "kubeplan";
import { applyPlan, explain, explainErrors, explainOutcome, maskPlan, plan, snapshot, toMermaid } from "kubeplan";
import type { Outcome, Send } from "kubeplan";
import { reconcile, run } from "kubeplan/run";
import { afterEach, expect, it } from "vitest";
import { damages, mangled, ODD_JSON, ODD_VALUES } from "../support/mangle.js";
import * as make from "../support/manifests.js";
import { memoryBackend } from "../support/memory.js";
import { World } from "../support/world.js";

// A damage is a few arbitrary indexes, which shrinking makes no clearer.
const SETTINGS = {
  seed: Number(process.env.KUBEPLAN_SEED ?? 1),
  numRuns: Number(process.env.KUBEPLAN_FUZZ_RUNS ?? 200),
  endOnFailure: true,
};
const [OLD, NEW, THEIRS] = ["Zq7old-Xv9passW", "Kj4new-Ty2passM", "Wm3their-Pb8passQ"];
const TRACES = [OLD, NEW, THEIRS].flatMap((value) => [value.slice(2, 12), btoa(value).slice(2, 14)]);

function specOf(password: string, extra: readonly any[]): any {
  const [web, login] = [make.deployment("web"), make.secret("login", { password })];
  web.spec.template.spec.containers[0].env = [{ name: "A", value: String(extra.length) }];
  web.spec.template.spec.containers[0].envFrom = [{ secretRef: { name: "theirs" } }];
  const target = make.ref(make.account("default"));
  return {
    objects: [web, login, make.service("web"), make.certificate("tls", `tls-${extra.length}`), ...extra],
    stamps: [{ from: [make.ref(login), make.ref(make.secret("theirs"))], to: make.ref(web), key: "config" }],
    contributions: [{ target, path: ["imagePullSecrets"], entries: [{ name: `pull-${extra.length}` }] }],
    sweep: [{ apiVersion: "v1", kind: "Secret", matchLabels: { old: "yes" } }],
    status: { phase: `phase-${extra.length}`, names: ["a"], conditions: [{ type: "Synced", status: "True" }] },
    standardConditions: true,
    retire: ["former"],
    policy: { adopt: true, recreate: true },
  };
}

// One upgrade with every kind of step in it.
const backend = memoryBackend();
const world = await World.start(backend);
await world.define(make.CERTIFICATE_CRD);
await world.create(make.secret("theirs", { password: THEIRS }));
await world.converge(specOf(OLD, [make.secret("stale", { password: OLD })]));
await world.create(make.configMap("adopted"), "former");
await world.create(make.secret("swept", { password: OLD }, { labels: { old: "yes" } }));
const DESIRED = await world.desired(specOf(NEW, [make.configMap("adopted"), make.clusterRole("reader")]));
const LIVE = backend.cluster
  .list()
  .filter(({ kind, metadata }) => metadata.namespace === world.ns || kind === "CustomResourceDefinition");
const SNAPSHOT = (snapshot(LIVE) as any).right;
const PLAN = (plan(SNAPSHOT, DESIRED, { now: 0 }) as any).right;

afterEach(() => expect(Object.keys(Object.prototype)).toEqual([]));

function expectDiscreet(...shown: unknown[]): void {
  const text = inspect(shown, { depth: 20, maxArrayLength: null, maxStringLength: null, breakLength: Infinity });
  for (const trace of TRACES) {
    const at = text.indexOf(trace);
    if (at >= 0) expect.fail(`it shows a value: ${text.slice(Math.max(0, at - 300), at + 50)}`);
  }
}

function expectPrintable(text: string): string {
  if (text.includes("\u001b")) expect.fail(`it prints an escape code: ${JSON.stringify(text)}`);
  return text;
}

function check<T>(result: { _tag: "Left"; left: any } | { _tag: "Right"; right: T }): T | undefined {
  if (result._tag === "Right") return result.right;
  expect(result.left).not.toEqual([]);
  expectDiscreet(result.left, expectPrintable(explainErrors(result.left)));
  return undefined;
}

function planAndShow(objects: unknown, desired: any): void {
  const state = check(snapshot(objects));
  const planned = state && check(plan(state, desired, { now: 0 }));
  if (state === undefined || planned === undefined) return;
  const texts = [explain(planned), toMermaid(planned)].map(expectPrintable);
  expectDiscreet(maskPlan(planned), texts);
  expect(kubeplan.objectsOf(applyPlan(state, planned))).toBeInstanceOf(Array);
}

/** Runs a pass on a copy of the cluster, and fails if it goes on and on. */
async function pass(start: (send: Send, options: object) => Promise<Outcome>): Promise<void> {
  const { send } = backend.cluster.fork();
  const events: unknown[] = [];
  let requests = 0;
  const counted: Send = (request) => (++requests > 2000 ? Promise.reject(new Error("enough")) : send(request));
  const outcome = await start(counted, { now: 0, sleep: () => {}, onStep: (event: unknown) => events.push(event) });
  expect(requests).toBeLessThan(2000);
  expectDiscreet(outcome, events, expectPrintable(explainOutcome(outcome)));
}

it("starts from a plan that has much to damage, and holds a Secret", () => {
  expect(new Set(PLAN.steps.map(({ action }: any) => action))).toEqual(
    new Set(["confirm", "create", "update", "patch", "delete", "verify", "status"]),
  );
  expect(() => expectDiscreet(PLAN)).toThrow("it shows");
});

it("damaged live objects", () => {
  const withoutOwnership = (copy: any[]): unknown[] =>
    copy.flatMap(({ metadata: { managedFields: _, ...metadata }, ...rest }) => Object.values({ ...metadata, ...rest }));
  fc.assert(
    fc.property(damages, fc.boolean(), (all, anywhere) =>
      planAndShow(mangled(LIVE, all, ODD_VALUES, anywhere ? undefined : withoutOwnership), DESIRED),
    ),
    SETTINGS,
  );
});

it("damaged managedFields", () => {
  const ownership = (copy: any[]): unknown[] => copy.map(({ metadata }) => metadata.managedFields);
  fc.assert(
    fc.property(damages, (all) => {
      const objects = mangled(LIVE, all, ODD_JSON, ownership);
      planAndShow(objects, DESIRED);
      for (const object of objects) kubeplan.ownedFields(object, DESIRED.manager);
    }),
    SETTINGS,
  );
});

it("damaged records and ledgers", () => {
  const records = LIVE.flatMap(({ metadata }, index) =>
    Object.entries(metadata.annotations ?? {}).flatMap(([key, text]) =>
      /^[[{]/.test(text) ? { index, key, text } : [],
    ),
  );
  expect(records.length).toBeGreaterThan(2);
  fc.assert(
    fc.property(fc.constantFrom(...records), damages, ({ index, key, text }, all) => {
      const objects: any[] = structuredClone(LIVE);
      objects[index].metadata.annotations[key] = JSON.stringify(mangled(JSON.parse(text), all, ODD_JSON));
      planAndShow(objects, DESIRED);
    }),
    SETTINGS,
  );
});

it("a damaged desired state", () => {
  const withoutOwner = ({ owner: _, ...rest }: any): unknown[] => Object.values(rest);
  fc.assert(
    fc.property(damages, fc.boolean(), (all, anywhere) => {
      const desired = mangled(DESIRED, all, ODD_VALUES, anywhere ? undefined : withoutOwner);
      planAndShow(LIVE, desired);
      check(kubeplan.watchesFor(desired, { snapshot: SNAPSHOT }));
      check(kubeplan.withInterests(SNAPSHOT, desired));
      check(kubeplan.permissions(desired, { snapshot: SNAPSHOT }));
    }),
    SETTINGS,
  );
});

it("damaged lists and events", () => {
  const blank = (snapshot([], { listed: [] }) as any).right;
  const items = LIVE.filter(({ kind }) => kind === "Secret").map((each) => ({ ...each, kind: undefined }));
  const watch = { apiVersion: "v1", kind: "Secret", namespace: world.ns, labelSelector: "a=b,c" };
  const sound = { watch, list: { items: items.slice(0, 1) }, event: { type: "DELETED", object: items[1] } };
  fc.assert(
    fc.property(damages, (all) => {
      const given = mangled(sound, all, ODD_VALUES, (copy) => [copy]);
      check(kubeplan.withList(blank, given.watch, given.list));
      check(kubeplan.withEvent(blank, given.event, given.watch));
      kubeplan.ownersFor(blank, { apiVersion: "kubeplan.test/v1", kind: "App" }, given.event, given.watch);
    }),
    SETTINGS,
  );
});

it("a damaged plan", async () => {
  await fc.assert(
    fc.asyncProperty(damages, (all) => pass((send, options) => run(mangled(PLAN, all), send, options))),
    SETTINGS,
  );
});

it.each(["create", "update"])("a plan whose %s has lost its metadata is refused before any write", async (action) => {
  const damaged = structuredClone(PLAN);
  delete damaged.steps.find((step: any) => step.action === action).body.metadata;
  expect(await run(damaged, backend.cluster.fork().send)).toMatchObject({
    state: "invalid",
    writes: [],
    errors: [{ field: expect.stringMatching(/body\.metadata$/) }],
  });
});

type Reply = Awaited<ReturnType<Send>>;
type Garble = (reply: Reply, sent: string) => Reply;

const failing = fc.constantFrom(0, 204, 302, 400, 401, 403, 404, 409, 410, 422, 429, 500, 503);
const garbles = fc.oneof(
  {
    weight: 4,
    arbitrary: damages.map((all): Garble => (reply) => ({
      ...reply,
      body: reply.body.startsWith("{") ? (JSON.stringify(mangled(JSON.parse(reply.body), all, ODD_JSON)) ?? "") : "",
    })),
  },
  failing.map((status): Garble => (reply) => ({ ...reply, status })),
  fc.tuple(failing, fc.nat(3000)).map(([status, at]): Garble => ({ body }) => ({ status, body: body.slice(0, at) })),
  failing.map((status): Garble => (_, sent) => ({ status, body: `\u001b[31mcannot handle ${sent}` })),
  failing.map((status): Garble => (_, sent) => ({ status, body: JSON.stringify({ kind: "Status", message: sent }) })),
  fc.constant<Garble>((_, sent) => {
    throw new Error(`could not send ${sent}`);
  }),
  damages.map(
    (all): Garble =>
      (reply) =>
        mangled({ ...reply, status: 429, headers: { "retry-after": "1" } }, all),
  ),
);

it("damaged replies", async () => {
  const every = fc.record({ first: fc.noBias(fc.nat(45)), period: fc.constantFrom(1, 2, 3, 7, 1000) });
  await fc.assert(
    fc.asyncProperty(every, garbles, ({ first, period }, garble) =>
      pass((send, options) => {
        let count = -first;
        const garbling: Send = async (request) => {
          const [reply, turn] = [await send(request), count++];
          return turn >= 0 && turn % period === 0 ? garble(reply, request.body ?? "") : reply;
        };
        return reconcile(DESIRED, garbling, options);
      }),
    ),
    SETTINGS,
  );
});
