// Verdicts on an operator with one bug or one habit, each in a chosen history. `npm run verdicts` searches unaided.
import { fromCrd, type Schedule } from "kubeplan/testing";
import { checkProgram } from "kubeplan/testing/server";
import { assert, test } from "vitest";
import { BUGS, SHOP, SHOP_CRD, startShops, type Trait } from "../../support/shop-operator.js";

const round = (change: any, ...faults: any[]) => ({ change, passes: [faults], recovers: true });
const [CREATE, UPDATE] = [{ spec: SHOP.spec }, { spec: { replicas: 3, greeting: "hi" } }];
const LIFE = [round(CREATE), round(UPDATE), round({ deletion: "Background" })];
const crashAt = (to: string) => [round(CREATE), round(UPDATE, { kind: "crash", on: "write", at: 0, to })];

const options = fromCrd(SHOP_CRD, {}, SHOP);

const check = (trait: Trait, schedule: Schedule<any>, silenceMs?: number) =>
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
  });

test.concurrent.for<[keyof typeof BUGS, Schedule<any>]>([
  ["never prunes", LIFE],
  ["leaves a former aisle the shop's password", LIFE],
  ["writes its status once", LIFE],
  ["writes the time on every pass", LIFE],
  ["makes a Job on every start", LIFE],
  ["adds to a total on every pass", LIFE],
  ["makes a new password on every pass", LIFE],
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
