// How the runner meets a server that misbehaves. The in-memory cluster answers whatever a test does not.
import { objectsOf, plan, snapshot, type Send } from "kubeplan";
import { lagging, reconcile, run, type StepEvent } from "kubeplan/run";
import { beforeEach, describe, expect, it } from "vitest";
import { annotated, APP_CRD, configMap, deployment, inNamespace, job, secret } from "../../support/manifests.js";
import { memoryBackend } from "../../support/memory.js";
import { rightOf } from "../../support/planning.js";
import { verdict, World } from "../../support/world.js";

type Request = Parameters<Send>[0];

let backend: ReturnType<typeof memoryBackend>;
let world: World;
beforeEach(async () => {
  backend = memoryBackend();
  world = await World.start(backend);
});

/** Answers requests whose "METHOD path" matches, `times` times. A fault that returns nothing lets the request through. */
function faulty(pattern: RegExp, fault: (request: Request) => any, times = Infinity): Send {
  let left = times;
  return async (request) =>
    (pattern.test(`${request.method} ${request.path}`) && left-- > 0 ? await fault(request) : undefined) ??
    backend.send(request);
}

const status = (code: number, message: string) => ({
  status: code,
  body: JSON.stringify({ kind: "Status", code, message }),
});
const many = (count: number) => Array.from({ length: count }, (_, index) => configMap(`c${index}`));
const current = () => rightOf(snapshot(backend.cluster.list()));
const planned = async (spec: any) => rightOf(plan(current(), await world.desired(spec)));

describe("retries and warnings", () => {
  const throttle = (seconds: string) => () => ({
    status: 429,
    body: "Too many requests",
    headers: { "Retry-After": seconds },
  });

  it("waits as long as the server asks", async () => {
    const pauses: number[] = [];
    const outcome = await world.reconcile(
      [configMap("a")],
      { sleep: (ms) => void pauses.push(ms) },
      faulty(/PATCH.*configmaps/, throttle("2"), 2),
    );
    expect([outcome.state, pauses]).toEqual(["converged", [2000, 2000]]);
  });

  const cut = () => Promise.reject(Object.assign(new Error("read ECONNRESET"), { code: "ECONNRESET" }));
  const busy = (code: number) => () => ({ ...throttle("1")(), status: code });
  const inBody = () => ({ status: 500, body: '{"kind":"Status","details":{"retryAfterSeconds":1}}' });
  it.each<[string, RegExp, () => any, number, string]>([
    ["ten 429s", /PATCH.*configmaps/, busy(429), 10, "converged"],
    ["eleven 429s", /PATCH.*configmaps/, busy(429), 11, "retry"],
    ["a 503 with Retry-After", /PATCH.*configmaps/, busy(503), 1, "converged"],
    ["a 500 whose body asks for a pause", /GET.*configmaps/, inBody, 1, "converged"],
    ["a 504 to a read", /GET.*configmaps/, busy(504), 1, "converged"],
    ["a 504 to a write, which may yet be stored", /PATCH.*configmaps/, busy(504), 1, "retry"],
    ["a read whose connection is cut", /GET.*configmaps/, cut, 3, "converged"],
    ["a write whose connection is cut", /PATCH.*configmaps/, cut, 1, "retry"],
  ])("sends again or gives up after %s", async (_, pattern, fault, times, state) => {
    expect((await world.reconcile([configMap("a")], {}, faulty(pattern, fault, times))).state).toBe(state);
  });

  it.each(["wähle – 🐢", Buffer.from("wähle – 🐢").toString("latin1")])("reads the warning %s", async (text) => {
    const warn = async (request: Request) => ({
      ...(await backend.send(request)),
      headers: { warning: `299 - "${text}"` },
    });
    const { notes } = await world.reconcile([configMap("a")], {}, faulty(/PATCH.*configmaps/, warn));
    expect(notes.map(({ cause }) => cause)).toEqual(["the server warns: wähle – 🐢"]);
  });

  it.each([/PATCH.*configmaps/, /GET.*configmaps/])("hands a long pause on %s to the caller", async (pattern) => {
    expect(await world.reconcile([configMap("a")], {}, faulty(pattern, throttle("90")))).toMatchObject({
      state: "retry",
      requeueAfterMs: 90_000,
    });
  });
});

describe("failures", () => {
  it.each<[string, () => any, string[]]>([
    ["a send that throws", () => Promise.reject(new Error("socket hang up")), ["retry", "unanswered a"]],
    ["a proxy's page", () => ({ status: 502, body: "<html>Bad gateway</html>" }), ["retry", "unanswered a"]],
    ["a success that is no object", () => ({ status: 200, body: "<html>Sign in</html>" }), ["retry", "unanswered a"]],
    ["a passing 500", () => status(500, "etcdserver: leader changed"), ["retry", "unanswered a"]],
    ["a permanent 500", () => status(500, "etcdserver: request is too large"), ["blocked", "refused a"]],
    [
      "a missing permission",
      () => status(403, 'configmaps "a" is forbidden: User "u" cannot patch resource "configmaps"'),
      ["blocked", "forbidden a"],
    ],
    [
      "an admission denial",
      () => status(403, 'admission webhook "w" denied the request: no'),
      ["blocked", "refused a"],
    ],
    ["a 422 that was not foreseen", () => status(422, "data: Invalid value: not on Fridays"), ["blocked", "refused a"]],
  ])("%s is tried once, and holds only its own object", async (_, fault, expected) => {
    let tries = 0;
    const outcome = await world.reconcile(
      [configMap("a"), secret("b")],
      {},
      faulty(/PATCH.*configmaps/, () => (tries++, fault())),
    );
    expect([verdict(outcome), tries, (await world.get(secret("b"))).kind]).toEqual([expected, 1, "Secret"]);
  });

  it("recreates after a refusal of an immutable change that it did not foresee", async () => {
    await world.converge([configMap("a")]);
    const refusing = () => faulty(/PATCH.*configmaps/, () => status(422, "data: field is immutable"), 1);
    expect(verdict(await world.reconcile([configMap("a", { b: "c" })], {}, refusing()))).toEqual([
      "blocked",
      "immutable a",
    ]);
    const outcome = await world.reconcile(
      { objects: [configMap("a", { b: "c" })], status: { phase: "Done" }, policy: { recreate: true } },
      {},
      refusing(),
    );
    expect([outcome.state, ...outcome.writes.map(({ action }) => action)]).toEqual([
      "converged",
      "delete",
      "create",
      "status",
    ]);
  });

  it.each([/\/apis\/(apps|broken)/, /PATCH \/apis\/apps|broken/])(
    "a broken API group (%s) does not stop the others",
    async (pattern) => {
      const stray = { apiVersion: "broken.test/v1", kind: "Stray", metadata: { name: "s" } };
      const workloads = Array.from({ length: 20 }, (_, index) => deployment(`d${index}`));
      const outcome = await world.reconcile(
        [stray, ...workloads, job("j")],
        { concurrency: 1 },
        faulty(pattern, () => ({ status: 503, body: "service unavailable" })),
      );
      expect([outcome.state, (await world.get(job("j"))).kind]).toEqual(["retry", "Job"]);
      expect(world.writes.filter((write) => write.status === 503).length).toBeLessThan(workloads.length);
    },
  );

  it("gives up on a send that never answers", async () => {
    const outcome = await world.reconcile(
      [configMap("a")],
      { requestTimeoutMs: 200 },
      faulty(/PATCH.*configmaps/, () => new Promise(() => {})),
    );
    expect(verdict(outcome)).toEqual(["retry", "unanswered a"]);
  });

  it("stops at an abort, even if send ignores the signal", async () => {
    const controller = new AbortController();
    const hanging = faulty(/PATCH.*c1\?/, () => new Promise(() => controller.abort()));
    expect(await world.reconcile(many(5), { signal: controller.signal, concurrency: 1 }, hanging)).toMatchObject({
      state: "retry",
      cause: "it was aborted",
    });
    expect((await world.list(configMap(""))).filter(({ metadata }) => metadata.labels)).toHaveLength(1);
  });

  it.each([(body: string) => body, (body: string) => `value ${atob(JSON.parse(body).data.password).slice(2, 11)}...`])(
    "keeps an echoed Secret out of the outcome",
    async (echo) => {
      const events: StepEvent[] = [];
      const echoing = faulty(/PATCH.*secrets/, ({ body }) => status(422, `denied: ${echo(body!)}`));
      const outcome = await world.reconcile(
        [secret("s", { password: "correct-horse" })],
        { onStep: (event) => events.push(event) },
        echoing,
      );
      expect(outcome.problems[0]?.cause).toMatch(/denied: .*\*\*\*/);
      expect(JSON.stringify([outcome, events])).not.toMatch(/rect-h|Y29ycm/);
    },
  );

  it("keeps a stored Secret that a refusal quotes out of the outcome", async () => {
    await world.converge([configMap("a"), secret("s", { password: "correct-horse" })]);
    const outcome = await world.reconcile(
      [configMap("a")],
      {},
      faulty(/DELETE/, () => status(400, "denied: it holds correct-horse")),
    );
    expect(outcome.problems[0]?.cause).toMatch(/denied: it holds \*\*\*$/);
  });

  it("resolves whatever the caller's functions do", async () => {
    const boom = () => {
      throw new Error("boom");
    };
    expect((await world.reconcile([], { now: boom })).state).toBe("invalid");
    expect((await world.reconcile([], { previous: { writes: [{}] } as any })).state).toBe("invalid");
    const onStep: any = async () => boom();
    expect((await world.reconcile([configMap("a")], { onStep, readiness: [() => null as any] })).state).toBe(
      "converged",
    );
    const dependent = annotated(secret("b"), {
      "config.kubernetes.io/depends-on": `apps/namespaces/${world.ns}/Deployment/web`,
    });
    expect(
      verdict(await run(await planned([deployment("web"), dependent]), backend.send, { readiness: [boom] })),
    ).toEqual(["waiting", "not-ready web"]);
  });

  it("answers bad input with invalid, before any request", async () => {
    const unreachable = () => expect.unreachable();
    expect(await reconcile({ ...(await world.desired([])), objects: [{}] }, unreachable)).toMatchObject({
      state: "invalid",
    });
    expect(await reconcile(await world.desired([]), unreachable, { concurrency: 0 })).toMatchObject({
      errors: [{ field: "concurrency" }],
    });
    const whole = await planned([configMap("a")]);
    expect(await run({ ...whole, steps: whole.steps.slice(1) }, unreachable)).toMatchObject({
      errors: [{ field: "steps[0]" }],
    });
    expect(await run({ ...whole, version: 2 } as any, unreachable)).toMatchObject({ errors: [{ field: "version" }] });
  });
});

describe("conflicts", () => {
  const changed = deployment("web", { spec: { replicas: 3 } });
  const meddling = (patch: any, subresource?: string) =>
    faulty(/PATCH.*deployments/, async () => void (await world.patch(changed, patch, "other", subresource)), 1);
  beforeEach(() => world.converge([deployment("web")]).then(() => {}));

  it("resends when only the status moved", async () => {
    expect((await run(await planned([changed]), meddling({ status: { replicas: 1 } }, "status"))).state).toBe(
      "converged",
    );
  });

  it("plans again when anything else did", async () => {
    expect(await run(await planned([changed]), meddling({ spec: { paused: true } }))).toMatchObject({
      state: "retry",
      writes: [],
    });
    expect((await world.reconcile([changed], {}, meddling({ spec: { paused: false } }))).state).toBe("converged");
  });

  it("plans again only so often", async () => {
    let round = 0;
    const restless = faulty(
      /PATCH.*deployments/,
      async () => void (await world.patch(changed, { spec: { minReadySeconds: ++round } })),
    );
    expect([(await world.reconcile([changed], { maxPlans: 3 }, restless)).state, round]).toEqual(["retry", 3]);
  });

  it("does not overwrite what appeared after the plan", async () => {
    const racing = faulty(
      /PATCH.*configmaps/,
      async () => void (await world.create(configMap("a", { key: "theirs" }))),
      1,
    );
    expect(verdict(await world.reconcile([changed, configMap("a")], {}, racing))).toEqual(["blocked", "not-ours a"]);
  });
});

describe("reads", () => {
  const reads = () => world.sent.filter(({ method, path }) => method === "GET" && path.includes("configmaps"));

  it("follows pages, and starts over after a 410", async () => {
    await world.converge(many(1100));
    expect(reads()).toHaveLength(1);
    const outcome = await world.reconcile(
      many(1099),
      {},
      faulty(/continue=/, () => backend.cluster.compact(), 1),
    );
    expect(reads().map((read) => read.status)).toEqual([200, 410, 200, 200, 200]);
    expect(outcome.writes.map(({ step }) => step)).toEqual([`delete:ConfigMap/${world.ns}/c1099`]);
  });

  it("lists many namespaces at once, or one by one where that is forbidden", async () => {
    const spread = await Promise.all(
      [1, 2, 3, 4, 5].map(async (index) => inNamespace(await world.addNamespace(`n${index}`), configMap("a"))),
    );
    await world.converge(spread);
    await world.converge(spread);
    expect(reads()).toHaveLength(1);
    expect(
      (
        await world.reconcile(
          spread,
          {},
          faulty(/GET \/api\/v1\/configmaps/, () => status(403, "no")),
        )
      ).state,
    ).toBe("converged");
    expect(reads()).toHaveLength(7);
  });

  it("asks discovery for a plural that the plan lacks", async () => {
    const withoutDefinition = rightOf(
      snapshot(objectsOf(current()).filter(({ metadata }) => metadata.name !== APP_CRD.metadata.name)),
    );
    const blind = rightOf(plan(withoutDefinition, await world.desired({ status: { phase: "Done" } })));
    expect([blind.steps[0]?.resource, (await run(blind, backend.send)).state]).toEqual([undefined, "converged"]);
  });

  it("recognises a cache that still shows what the last pass replaced", async () => {
    await world.converge([configMap("a"), configMap("stale")]);
    const [cache, spec] = [current(), [configMap("a", { key: "new" }), configMap("b")]];
    let previous = await world.reconcile(spec, { snapshot: cache });
    expect([
      lagging(cache, previous)
        .map(({ name }) => name)
        .toSorted(),
      lagging(current(), previous),
    ]).toEqual([["a", "b", "stale"], []]);
    for (const _ of [1, 2]) {
      previous = await world.reconcile(spec, { snapshot: cache, previous });
      expect([previous.state, world.writes]).toEqual(["converged", []]);
    }
    await world.reconcile(spec, { snapshot: current(), previous });
    expect(world.sent).toEqual([]);
  });
});

describe("scheduling", () => {
  it.each([1, 3])("has at most %i requests in flight, and uses them", async (concurrency) => {
    let [inFlight, peak] = [0, 0];
    const counting = faulty(/./, async () => {
      peak = Math.max(peak, ++inFlight);
      await new Promise(setImmediate);
      inFlight--;
    });
    await world.reconcile(many(12), { concurrency }, counting);
    expect(peak).toBe(concurrency);
  });

  it("tells of every step once, and a listener that throws stops nothing", async () => {
    const events: StepEvent[] = [];
    const dependent = annotated(secret("b"), {
      "config.kubernetes.io/depends-on": `/namespaces/${world.ns}/ConfigMap/a`,
    });
    const onStep = (event: StepEvent) => {
      events.push(event);
      throw new Error("a broken trace");
    };
    await run(
      await planned([configMap("a"), dependent]),
      faulty(/PATCH.*configmaps/, () => status(422, "no")),
      { onStep },
    );
    expect(events.map(({ action, result, ended, total }) => `${ended}/${total} ${action} ${result}`)).toEqual([
      "1/5 confirm done",
      "2/5 patch done",
      "3/5 patch done",
      "4/5 create failed",
      "5/5 create skipped",
    ]);
  });

  it("bounds a wait, and lets other steps run meanwhile", async () => {
    let slept = 0;
    const dependent = annotated(secret("b"), {
      "config.kubernetes.io/depends-on": `apps/namespaces/${world.ns}/Deployment/web`,
    });
    const outcome = await run(await planned([deployment("web"), dependent, configMap("a")]), backend.send, {
      waitMs: 700,
      concurrency: 1,
      sleep: (ms) => void (slept += ms),
    });
    expect([verdict(outcome), slept, outcome.writes.length]).toEqual([["waiting", "not-ready web"], 700, 4]);
  });
});
