// Each law and fault can fail: a small hand-written reconciler with one bug at a time.
import { readFileSync } from "node:fs";
import fc from "fast-check";
import type { Send } from "kubeplan";
import { reconcile } from "kubeplan/run";
import { checkLaws, LawError, type FaultName, type LawOptions, type Reconciler } from "kubeplan/testing";
import { describe, expect, test } from "vitest";
import { configMap, crd, secret } from "../../support/manifests.js";
import { after, client, createsOnce, hasty, racing, sound } from "./hand-written.js";

const SURVIVED: FaultName[] = [
  "crash",
  "lost-reply",
  "duplicate",
  "forbidden",
  "throttled",
  "server-error",
  "reorder",
  "drift",
  "spec-change",
  "lagging-reads",
];

const base: LawOptions<string[]> = {
  specs: fc.subarray(["a", "b", "c"]),
  owner: (names) => configMap("owner", { names: names.join(",") }),
  reconcile: sound,
  faults: [],
  seed: 1,
};

async function failureOf(more: Partial<LawOptions<string[]>>): Promise<LawError> {
  const error: unknown = await checkLaws({ ...base, ...more }).catch((thrown: unknown) => thrown);
  expect(error).toBeInstanceOf(LawError);
  return error as LawError;
}

const one = fc.constant<string[]>(["a"]);

describe("each law can fail", () => {
  let installs = 0;
  const cases: [string, RegExp, Partial<LawOptions<string[]>>][] = [
    [
      "converges",
      /still writing/,
      {
        reconcile: (_, send, { now }) =>
          client(send)
            .apply("a", { at: now() })
            .then(() => {}),
      },
    ],
    ["converges", /throws: broken/, { reconcile: () => Promise.reject(new Error("broken")) }],
    [
      "converges",
      /5000 requests/,
      {
        runs: 1,
        specs: one,
        reconcile: after(async (api) => {
          for (;;) await api.get("a");
        }),
      },
    ],
    ["quiet", /sent a write/, { reconcile: after((api, names) => Promise.all(names.map((name) => api.apply(name)))) }],
    [
      "idempotent",
      /a second time/,
      {
        faults: ["duplicate"],
        specs: one,
        reconcile: async (_, send) => {
          const api = client(send);
          if ((await api.list()).length === 0) await api.post({ generateName: "run-", labels: { set: "mine" } });
        },
      },
    ],
    ["crash-safe", /ConfigMap default\/a is missing/, { faults: ["crash"], specs: one, reconcile: hasty }],
    ["crash-safe", /is left over/, { faults: ["owner-deleted"] }],
    [
      "crash-safe",
      /has "yesx" at data.on/,
      {
        faults: ["drift"],
        specs: one,
        reconcile: createsOnce(() => ({ on: "yes" })),
        examples: [
          [
            {
              change: { spec: ["a"] },
              recovers: true,
              passes: [[{ kind: "drift", edit: "change", object: 0, field: 0, on: "write", at: 1 }]],
            },
          ],
        ],
      },
    ],
    ["stale-safe", /an owner that had changed/, { faults: ["stale-owner", "crash"] }],
    ["ordered", /has "x" at data.on, where a fresh install has "y"/, { faults: ["reorder"], reconcile: racing }],
    ["harmless", /-copy was deleted, and no spec has a claim/, { faults: ["look-alike"] }],
    [
      "harmless",
      /wanted before and after/,
      {
        reconcile: after(async (api, names) => {
          const live = await api.list();
          if (live.length > names.length) for (const { metadata } of live) await api.remove(metadata.name);
        }),
      },
    ],
    [
      "one-manager",
      /writes as mine and as other/,
      {
        specs: fc.constant<string[]>(["a", "b"]),
        reconcile: after(async (api, _, send) => (await api.get("a")) ?? client(send, "other").apply("a")),
      },
    ],
    [
      "one-manager",
      /former still manages fields of ConfigMap default\/a/,
      {
        specs: one,
        retired: ["former"],
        setup: (cluster) => void cluster.apply(configMap("a"), { manager: "former" }),
      },
    ],
    [
      "pure",
      /done twice, differs/,
      {
        reconcile: createsOnce(() => ({ n: `#${installs++}` })),
      },
    ],
  ];
  test.each(cases)("%s: %s", async (law, detail, more) => {
    const error = await failureOf(more);
    expect(error.message).toMatch(detail);
    expect(error.law).toBe(law);
  });
});

test("a sound reconciler passes, and the tally says how much was tried", async () => {
  const tally = await checkLaws({ ...base, faults: SURVIVED, runs: 60 });
  expect(tally).toMatchObject({ seed: 1, schedules: 60 });
  expect(tally.compared).toBeGreaterThanOrEqual(60);
});

test("a law that is left out is not checked", async () => {
  await expect(checkLaws({ ...base, faults: ["owner-deleted"], laws: ["converges"], runs: 20 })).resolves.toBeDefined();
});

test("a failure shrinks, and comes again from its seed or from its schedule", async () => {
  const options = { faults: ["look-alike"] as const, seed: undefined, runs: 1000 };
  const error = await failureOf(options);
  expect(error.message).toContain(`{ seed: ${error.seed} }`);
  expect((await failureOf({ ...options, seed: error.seed })).message).toBe(error.message);
  const examples = [error.schedule] as LawOptions<string[]>["examples"];
  expect((await failureOf({ ...options, examples, runs: 0 })).transcript).toEqual(error.transcript);
  expect((await failureOf({ ...options, seed: 1 })).specs.flat()).toHaveLength(1);
});

describe("invariants", () => {
  const hasAll: NonNullable<LawOptions<string[]>["always"]>[string] = (cluster, names) =>
    names.every((name) => cluster.get(configMap(name)) !== undefined);

  test("one that holds at rest can break in between", async () => {
    await checkLaws({ ...base, invariants: { hasAll }, runs: 10 });
    expect(await failureOf({ always: { hasAll } })).toMatchObject({ law: "hasAll", specs: [{ length: 2 }] });
  });

  test("an event breaks one, and the report hides what a Secret held", async () => {
    const login = secret("login", { password: "correct-horse" });
    const error = await failureOf({
      objects: [login],
      events: { "the Secret is deleted": (cluster) => cluster.delete(login) },
      invariants: {
        "can log in": (cluster) => {
          if (cluster.get(login) === undefined) throw new Error(`lost correct-horse, ${btoa("correct-horse")}`);
        },
      },
    });
    expect(error.message).toContain("lost (secret), (secret)");
    expect(error.transcript).toContain("meanwhile, the Secret is deleted");
  });

  test("one that is asynchronous is refused, since it could never fail", async () => {
    const invariants = { late: (() => Promise.resolve(false)) as any };
    await expect(checkLaws({ ...base, invariants, runs: 1 })).rejects.toThrow(/must be synchronous/);
  });
});

test("a second owner shows a reconciler that takes every labelled object for its own", async () => {
  const secondOwner = (names: string[]) => configMap("second", { names: names.join(",") });
  expect((await failureOf({ faults: ["second-owner"], secondOwner })).message).toContain("a second owner wants");
});

describe("exhaustive", () => {
  const install = {
    exhaustive: true,
    runs: 0,
    examples: [[{ change: { spec: ["a", "b", "c"] }, passes: [], recovers: true }]],
  };

  test("tries each of the six orders of three writes once", async () => {
    const orders: string[] = [];
    const reconcile: Reconciler = async (owner, send, environment) => {
      let order = "";
      const watched: Send = (request) =>
        send(request).finally(() => (order += /\/(\w)\?/.exec(request.path)?.[1] ?? ""));
      await sound(owner, watched, environment);
      if (order !== "") orders.push(order);
    };
    await checkLaws({ ...base, ...install, reconcile, faults: ["reorder"], laws: ["ordered"] });
    expect(orders.slice(1)).toEqual(["abc", "acb", "bac", "bca", "cab", "cba"]);
  });

  test("finds the one crash point that matters", async () => {
    const { transcript } = await failureOf({ ...install, reconcile: hasty, faults: ["crash"] });
    expect(transcript.slice(2, 4)).toEqual(["  APPLY default/configmaps/done -> 201", "  crashes"]);
  });
});

test("a spec may empty a map of its owner, which an apply cannot do", async () => {
  const nodes = { type: "object", additionalProperties: { type: "string" } };
  const seen: unknown[] = [];
  await checkLaws<object>({
    specs: fc.constant({}),
    objects: [crd("example.com", "App", { spec: { type: "object", properties: { nodes } } })],
    owner: (spec) => ({ apiVersion: "example.com/v1", kind: "App", metadata: { name: "a" }, spec: { nodes: spec } }),
    reconcile: (owner) => Promise.resolve(void (owner.metadata.generation === 2 && seen.push(owner.spec))),
    runs: 0,
    examples: [[{ a: "1" }, {}].map((spec) => ({ change: { spec }, passes: [], recovers: true }))],
  });
  expect(seen).toContainEqual({ nodes: {} });
});

const unknownKind = { apiVersion: "example.com/v1", kind: "Widget", metadata: { name: "a" } };

test.each([
  [{ laws: ["convergence"] }, /no law "convergence"/],
  [{ faults: ["crashes"] }, /no fault "crashes"/],
  [{ faults: ["second-owner"] }, /needs the option/],
  [{ runs: 0 }, /runs is 0/],
  [
    { owner: () => ({ apiVersion: "example.com/v1", kind: "App", metadata: { name: "a" } }) },
    /App is not served.*\n.*to `objects`/,
  ],
  [
    { reconcile: (owner: any, send: Send) => reconcile({ manager: "m", owner, objects: [unknownKind] }, send) },
    /No spec converged.*unknown-kind/,
  ],
])("a mistake in the options is named: %j", async (more, message) => {
  await expect(checkLaws({ ...base, ...(more as object) })).rejects.toThrow(message);
});

test("the manual shows a check of under 30 lines, and what it prints", async () => {
  const read = (path: string): string => readFileSync(new URL(path, import.meta.url), "utf8");
  const [manual, snippet] = [read("../../../docs/testing.md"), read("first-check.ts")];
  const error = (await import("./first-check.js").catch((thrown: unknown) => thrown)) as LawError;
  expect(snippet.split("\n").length).toBeLessThan(30);
  expect(manual).toContain(error.message);
  expect(manual).toContain(snippet);
});
