// The nine laws, for kubeplan's `reconcile` on the in-memory cluster. `npm run laws` tries many more schedules.
import fc from "fast-check";
import { checkLaws, type Blueprint, type LawOptions, type Schedule } from "kubeplan/testing";
import { describe, expect, test } from "vitest";
import { ownerFor } from "../../src/testing/arbitraries/blueprints.js";
import { account } from "../support/manifests.js";
import { lawOptions, THEMES, type Subject } from "./subject.js";

/** Drawing on a few blueprints saves fresh installs, which cost as much as the faults. */
async function holds(subject: Subject, more: Partial<LawOptions<Blueprint>>): Promise<void> {
  const options = lawOptions(subject);
  const specs = fc.constantFrom(...fc.sample(options.specs, { seed: 1, numRuns: 4, unbiased: true }));
  const { compared } = await checkLaws({ ...options, specs, seed: 1, ...more });
  expect(compared).toBeGreaterThan(0);
}

const among = (...all: Blueprint["parts"][]): fc.Arbitrary<Blueprint> =>
  fc.constantFrom(...all.map((parts) => ({ parts })));

type Round = Schedule<Blueprint>[number];

const SOME_APP: Subject = { parts: ["remote"], kind: "App", mode: "caching" };
const to = (parts: Blueprint["parts"], ...passes: Round["passes"]): Round => ({
  change: { spec: { parts } },
  passes,
  recovers: true,
});

describe("under every fault", () => {
  const kinds = ["App", "Fleet", "App", "ConfigMap"] as const;
  Object.entries(THEMES).forEach(([theme, parts], index) => {
    const subject: Subject = { parts, kind: kinds[(index * 3) % 4]!, mode: index % 3 === 0 ? "reading" : "caching" };
    test(`${theme}, for ${subject.kind}, ${subject.mode}`, () => holds(subject, { runs: 10 }));
  });
});

describe("at every crash point and in every order", () => {
  const history = (parts: Subject["parts"], ...all: Blueprint["parts"][]): Promise<void> => {
    const succeeds = parts.includes("legacy") || undefined;
    const rounds = all.map((each) => ({ change: { spec: { parts: each, succeeds } }, passes: [], recovers: true }));
    return holds({ parts, kind: "App", mode: "caching" }, { exhaustive: true, runs: 0, examples: [rounds] });
  };
  test("members come and go", () => history(["remote"], { remote: 0, settings: 0 }, { remote: 2 }, {}));
  test("by-products", () => history(["remote"], { certificates: 0 }, { certificates: 1 }, {}));
  test("contributions", () => history(["remote"], { contribution: 1 }, { contribution: 2 }, {}));
  test("the owner is deleted", () => {
    const deletion: Round = { change: { deletion: "Background" }, passes: [], recovers: true };
    return holds(SOME_APP, { exhaustive: true, runs: 0, examples: [[to({ remote: 0 }), deletion]] });
  });
  test("former managers", () => history(["legacy"], { legacy: 1, fragment: 0, status: 0 }));
});

describe("with a cache that lags", () => {
  const specs = among({}, { remote: 0 }, { certificates: 0 }, { contribution: 0 });
  test("as the snapshot", () => holds(SOME_APP, { specs, faults: ["lagging-cache", "stale-owner"], runs: 40 }));
  test("it forgets nothing that the cache has yet to show, however far behind that is", () => {
    const examples = [{ remote: 0 }, { certificates: 0 }, { contribution: 0 }].flatMap((parts) =>
      [0, 1, 2, 3, 4, 5].map((behind) => [to(parts), to({}, [{ kind: "lagging-cache", behind }])]),
    );
    return holds(SOME_APP, { examples, runs: 0 });
  });
  test("behind send", () =>
    holds({ ...SOME_APP, mode: "reading" }, { specs, faults: ["lagging-reads", "stale-owner"], runs: 12 }));
});

test("with others about", () =>
  holds(SOME_APP, {
    specs: among({ contribution: 0, remote: 0 }, { contribution: 1 }, { settings: 0 }),
    faults: ["look-alike", "second-owner", "owner-deleted"],
    runs: 20,
  }));

test("an entry that two owners want stays when one lets go", () => {
  const second = {
    kind: "second-owner",
    spec: { parts: { contribution: 0 } },
    leaves: false,
    on: "write",
    at: 0,
  } as const;
  return holds(SOME_APP, {
    examples: [[to({ contribution: 1 }), to({}, [second])]],
    runs: 0,
    always: {
      "it is never missing": (cluster, { parts }) =>
        parts.contribution !== undefined ||
        cluster.get(ownerFor({ parts: {} }, "App", "two")) === undefined ||
        JSON.stringify(cluster.get(account("visitor"))?.imagePullSecrets).includes("shared"),
    },
  });
});

test("an object that two owners want stays with the first", async () => {
  const spec = { parts: { found: 0 }, policy: { adopt: true } };
  const second = { kind: "second-owner", spec, leaves: false, on: "write", at: 9 } as const;
  const examples = [[{ change: { spec }, passes: [[second]], recovers: true }]];
  await expect(checkLaws({ ...lawOptions(SOME_APP), examples, runs: 0 })).resolves.toMatchObject({ compared: 0 });
});

test("a member stays until one with a finalizer that depends on it is gone", () =>
  holds(
    { ...SOME_APP, parts: ["follower", "secret"] },
    { examples: [[to({ follower: 2, secret: 0 }), to({ settings: 0 })]], runs: 0 },
  ));
