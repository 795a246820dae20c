// Each odd value, in each place where a caller can put one, gives a right result or a clear error.
import { applyPlan, explain, maskPlan, plan, snapshot, type Desired, type InputError, type Plan } from "kubeplan";
import { describe, expect, it } from "vitest";
import { APP_CRD, configMap, crd, deployment, OPEN, role } from "../../support/manifests.js";
import { memoryBackend } from "../../support/memory.js";
import { World } from "../../support/world.js";
import { app, errorsOf, valid } from "../informers/support.js";

const THING = crd("odd.test", "Thing", { spec: OPEN, status: OPEN });
const TYPE = { apiVersion: "odd.test/v1", kind: "Thing" };
const thing = (name: string, spec: object = {}): any => ({ ...TYPE, metadata: { name }, spec });
const liveThing = (name: string, spec?: object): any => ({ ...thing(name, spec), metadata: app(name).metadata });

function attempt(parts: Partial<Desired>, objects: unknown[] = []): ReturnType<typeof plan> {
  const state = snapshot([APP_CRD, THING, ...objects]);
  const desired = { manager: "m", owner: liveThing("owner"), objects: [], ...parts };
  return state._tag === "Left" ? state : plan(state.right, desired, { now: 0 });
}

const contributing = (entry: object): Partial<Desired> => ({
  contributions: [{ target: { ...TYPE, name: "target" }, path: ["spec", "list"], entries: [entry] }],
});

/** Each puts a map somewhere from which it reaches the plan. */
const PLACES: Record<string, (map: object) => ReturnType<typeof plan>> = {
  "objects[0]": (map) => attempt({ objects: [thing("a", map)] }),
  owner: (map) => attempt({ owner: liveThing("owner", map), objects: [thing("a")] }),
  status: (map) => attempt({ status: { map } }),
  "contributions[0].entries": (map) => attempt(contributing(map), [liveThing("target")]),
  "snapshot[2]": (map) => attempt(contributing({ ours: 1 }), [liveThing("target", { list: [map] })]),
};

function cyclic(): object {
  const value: any = {};
  return Object.assign(value, { left: value, right: [value] });
}

/** Small in memory, and 2^60 values as JSON. */
const exploding = (): unknown => Array.from({ length: 60 }).reduce((inner) => [inner, inner], 1);
const nested = (depth: number): unknown => Array.from({ length: depth }).reduce((inner) => ({ inner }), 1);

describe.for(Object.entries(PLACES))("in %s", ([at, place]) => {
  const textOf = (map: object): string => JSON.stringify(valid(place(map)));

  it.for<[string, unknown, InputError["code"]]>([
    ["a cycle", cyclic(), "limit"],
    ["endless nesting", nested(50_000), "limit"],
    ["an explosion", exploding(), "limit"],
    ["NaN", NaN, "invalid"],
    ["Infinity", -Infinity, "invalid"],
    ["a bigint beyond 2^53", 2n ** 53n + 1n, "limit"],
    ["an invalid date", new Date(NaN), "invalid"],
    ["a Map", new Map([["a", 1]]), "invalid"],
    ["a RegExp", /a/, "invalid"],
    ["a Promise", Promise.resolve(), "invalid"],
    ["a Buffer", Buffer.from("a"), "invalid"],
  ])("%s is an error that names the field", ([, odd, code]) => {
    expect(errorsOf(place({ odd }))).toMatchObject([{ code, at: [at], field: expect.stringContaining("odd") }]);
  });

  it("undefined is an absent key, a small bigint a number, and a date its text", () => {
    expect(textOf({ gone: undefined, count: 7n, at: new Date(0) })).toBe(
      textOf({ count: 7, at: "1970-01-01T00:00:00Z" }),
    );
  });

  it("deep nesting within the limit, and keys that objects inherit, are carried", () => {
    const json = `{"__proto__":{"polluted":1},"constructor":2,"toJSON":3,"deep":${JSON.stringify(nested(150))}}`;
    expect(textOf(JSON.parse(json))).toContain(json);
    expect({}).not.toHaveProperty("polluted");
  });
});

it("an integer field refuses a number that has lost its last digits", () => {
  const web = deployment("web");
  web.spec.template.spec.terminationGracePeriodSeconds = 2 ** 53 + 2;
  expect(errorsOf(attempt({ objects: [web] }))).toMatchObject([{ code: "limit" }]);
});

describe("an object from the server that a program has changed since", () => {
  it.for([cyclic(), 7n, NaN, new Map()])("is refused once %s would matter", (odd) => {
    const target = liveThing("target", { list: [{ odd }] });
    Object.assign(target.metadata, { creationTimestamp: "2001-01-01T00:00:00Z", managedFields: [] });
    expect(errorsOf(attempt(contributing({ ours: 1 }), [target]))).toMatchObject([{ object: "Thing shop/target" }]);
  });
});

it("a Secret's values stay hidden under a misspelt field", () => {
  const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "login" }, stringdata: { password: "hunter2" } };
  const planned = valid(attempt({ objects: [secret] }));
  expect(JSON.stringify(planned)).toContain("hunter2");
  expect(explain(planned) + JSON.stringify(maskPlan(planned))).not.toContain("hunter2");
});

it.for(["__proto__", "constructor"])("a contribution's path may lead through %s", (key) => {
  const schemaless = { apiVersion: "schemaless.test/v1", kind: "Thing" };
  const contributions = [{ target: { ...schemaless, name: "target" }, path: [key, key, "list"], entries: ["ours"] }];
  expect(JSON.stringify(valid(attempt({ contributions }, [{ ...liveThing("target"), ...schemaless }])))).toContain(
    `"${key}":{"${key}":{"list":["ours"]}}`,
  );
  expect([{}, Object].filter((each) => "list" in each)).toEqual([]);
});

it("a list that holds itself is an error", () => {
  const objects: any[] = [];
  for (let count = 0; count < 20; count++) objects.push(objects);
  expect(errorsOf(snapshot(objects))).toHaveLength(20);
  expect(errorsOf(attempt({ objects }))).toHaveLength(20);
});

describe("names", () => {
  it.for(["a/b", "../secrets/a", "..", ".", "a%2Fb", "", "\ud800"])("%j is refused wherever it stands", (name) => {
    const target = { ...TYPE, name };
    for (const result of [
      attempt({ objects: [role(name)] }),
      attempt({ owner: liveThing(name) }),
      attempt({}, [liveThing(name)]),
      attempt({ contributions: [{ target, path: ["spec", "list"], entries: [1] }] }),
    ])
      expect(errorsOf(result)).toMatchObject([{ code: "invalid", field: expect.stringMatching(/name$/) }]);
  });

  const ODD = ["a?watch=true", "a#b", `"a'`, "a b,c=d", "\u001b[2J", "a\nb", "__proto__", "constructor"];

  it("others are created, left alone and pruned under exactly that name", async () => {
    const world = await World.start(memoryBackend());
    const names = async (): Promise<string[]> => (await world.list(role("any"))).map(({ metadata }) => metadata.name);
    await world.converge([configMap("stays"), ...ODD.map((name) => role(name))]);
    expect((await names()).toSorted()).toEqual(ODD.toSorted());
    await world.converge([configMap("stays")]);
    expect(await names()).toEqual([]);
  });

  it("reach no terminal as escape codes", () => {
    expect(explain(valid(attempt({ objects: ODD.map((name) => role(name)) })))).not.toContain("\u001b");
  });
});

it("a key called __proto__ is added, changed and removed like any other", () => {
  let state = valid(snapshot([APP_CRD, app()]));
  for (const json of ['{"__proto__":"a","b":"c"}', '{"__proto__":"d","b":"c"}', '{"b":"c"}']) {
    const planned = (): Plan =>
      valid(plan(state, { manager: "m", owner: app(), objects: [configMap("page", JSON.parse(json))] }));
    expect(JSON.stringify(planned().steps.at(-1))).toContain(`"data":${json}`);
    state = applyPlan(state, planned());
    expect(planned().steps).toEqual([]);
  }
});
