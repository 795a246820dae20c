// Verdicts on an operator with one bug or one habit, each in a chosen history. `npm run verdicts` searches unaided.
import { fromCrd, type Schedule } from "kubeplan/testing";
import { checkProgram } from "kubeplan/testing/server";
import { assert, test } from "vitest";
import { OutOfTime } from "../../../src/testing/server/program/types.js";
import { crd, OPEN } from "../../support/manifests.js";
import { BUGS, SHOP, SHOP_CRD, startShops, type Trait } from "../../support/shop-operator.js";

const round = (change: any, ...faults: any[]) => ({ change, passes: [faults], recovers: true });
const [CREATE, UPDATE] = [{ spec: SHOP.spec }, { spec: { replicas: 3, greeting: "hi" } }];
const LIFE = [round(CREATE), round(UPDATE), round({ deletion: "Background" })];
const crashAt = (to: string) => [round(CREATE), round(UPDATE, { kind: "crash", on: "write", at: 0, to })];
const FAILED_UPDATE = [
  round(CREATE),
  round(UPDATE, { kind: "server-error", on: "write", at: 0, to: "APPLY default/configmaps/corner" }),
];
const CHECKSUM = "puts its password in a URL, and a checksum of that on its pods";

const options = fromCrd(SHOP_CRD, {}, SHOP);

const check = (trait: Trait, schedule: Schedule<any>, silenceMs?: number, more: object = {}) =>
  checkProgram({
    ...options,
    owner: (spec) => {
      // A CRD may require a spec, and the refusal would hide a finding.
      assert.isDefined(spec);
      return options.owner(spec);
    },
    program: (kubeconfig) => startShops(kubeconfig, trait),
    examples: [schedule],
    runs: 0,
    retryMs: 300,
    silenceMs,
    ...more,
  });

test.concurrent.for<[keyof typeof BUGS, Schedule<any>]>([
  ["never prunes", LIFE],
  ["leaves a former aisle the shop's password", LIFE],
  ["writes its status once", LIFE],
  ["writes the time on every pass", LIFE],
  ["makes a Job on every start", LIFE],
  ["adds to a total on every pass", LIFE],
  ["makes a new password on every pass", LIFE],
  ["never updates a URL that holds its password", LIFE],
  ["draws a new nonce for its pods after a failure", FAILED_UPDATE],
  ["annotates its pods after a failure", FAILED_UPDATE],
  [
    "takes an owner without a status for one without a password",
    [round(CREATE, { kind: "crash", on: "write", at: 0, to: "PATCH default/shops/corner/status" })],
  ],
  ["remembers what to prune in memory", crashAt("DELETE default/configmaps/corner-aisle-fruit")],
  [
    "writes a password to two Secrets, once each",
    [round(CREATE, { kind: "crash", on: "write", at: 0, to: "APPLY default/secrets/corner-login" })],
  ],
])("an operator that %s breaks its law", { timeout: 90_000 }, async ([trait, schedule], { expect }) => {
  await expect(check(trait, schedule, 150)).rejects.toMatchObject({ law: BUGS[trait] });
});

test.concurrent.for<Trait>([
  "debounces",
  "writes a heartbeat",
  "records its start",
  "registers itself under a random name",
  "runs a Job for each generation",
  "keeps a history in its status",
  "keeps the passwords of former aisles",
  "names a child by its owner's uid",
])("an operator that %s passes", { timeout: 90_000 }, async (trait, { expect }) => {
  const { compared, covered } = await check(trait, [...crashAt("APPLY default/deployments/corner"), ...LIFE.slice(2)]);
  expect(compared).toBeGreaterThanOrEqual(3);
  expect(covered.faults).toEqual({ crash: 1 });
});

test.concurrent(
  "a checksum of a password may follow the spec after a failure",
  { timeout: 90_000 },
  async ({ expect }) => {
    const { covered } = await check(CHECKSUM, FAILED_UPDATE, 150);
    expect(covered.unconfirmed).toBe(0);
    expect(covered.varying).toContain("the generated part of Secret/default/corner-url data.url");
  },
);

test.concurrent("a generated password does not break pure", { timeout: 90_000 }, async ({ expect }) => {
  const { covered } = await check(CHECKSUM, [round(CREATE)], 150, { laws: ["converges", "pure"] });
  expect(covered.lawsLeft).toHaveProperty("pure");
});

test.concurrent(
  "an install may delete a given object only if that is exempt",
  { timeout: 90_000 },
  async ({ expect }) => {
    const theirs = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "map", labels: { aisle: "a" } } };
    const install = (more: object) =>
      check("prunes other owners' children", [round(CREATE)], 150, { objects: [SHOP_CRD, theirs], ...more });
    await expect(install({})).rejects.toMatchObject({ law: "harmless" });
    await install({ exempt: ({ metadata }: any) => metadata.name === "map" });
  },
);

/** A search whose time runs out just as `isLate` first holds. */
const cutShort = (trait: Trait, isLate: (doing: string, histories: number) => boolean, more: object = {}) =>
  check(trait, [], 150, {
    examples: [],
    runs: undefined,
    onProgress: (doing: string, { histories }: { histories: number }) => {
      if (isLate(doing, histories)) throw new OutOfTime();
    },
    ...more,
  });

test.concurrent("a search that is cut short before any fault is no pass", { timeout: 90_000 }, async ({ expect }) => {
  await expect(cutShort("records its start", (_, histories) => histories === 2)).rejects.toThrow("The time ran out");
});

test.concurrent("a field's replay that is cut short is no pass", { timeout: 90_000 }, async ({ expect }) => {
  const replay = {
    onlyField: "greeting",
    isReplay: true,
    faults: [],
    budgetMs: 80_000,
    examples: [LIFE.slice(0, 1), LIFE.slice(0, 1)],
  };
  await expect(cutShort("ignores a field", (doing) => doing.includes("an effect"), replay)).rejects.toThrow(
    "before the replay had ended",
  );
});

test.concurrent(
  "a switch is turned on first, and a doubt that is left open is told",
  { timeout: 90_000 },
  async ({ expect }) => {
    const properties = { replicas: { type: "integer", enum: [1] }, lit: { type: "boolean" } };
    const definition = crd("kubeplan.test", "Shop", {
      spec: { type: "object", required: ["replicas"], properties },
      status: OPEN,
    });
    const given = fromCrd(definition, {}, { ...SHOP, spec: { replicas: 1 } });
    const tried = new Set<unknown>();
    const owner = (spec: any) => (tried.add(spec.lit), given.owner(spec));
    const { covered } = await cutShort("records its start", (doing) => doing.includes("an effect"), {
      ...given,
      owner,
    });
    expect(tried).toEqual(new Set([undefined, true]));
    expect(covered.lawsLeft.effective).toMatch(/before lit had been judged/);
  },
);

test.concurrent(
  "a program that only writes a status is no pass, even without effective",
  { timeout: 90_000 },
  async ({ expect }) => {
    const program = (kubeconfig: string) => startShops(kubeconfig, "only reports");
    await expect(checkProgram({ ...options, program, laws: ["converges"], budgetMs: 25_000 })).rejects.toThrow(
      "made no object",
    );
  },
);
