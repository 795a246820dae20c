// What somebody who cannot read a Secret gets to see.
import { expect } from "vitest";
import { explain, explainOutcome, maskPlan, type Live } from "kubeplan";
import { preview } from "kubeplan/run";
import { configMap, crd, deployment, job, OPEN, ref, secret } from "../support/manifests.js";
import { BRIEFLY, dependingOn, endJob, recreating, runOnce, valuesOf } from "../support/situations.js";
import type { World } from "../support/world.js";
import type { Scenario } from "./scenario.js";

const TOKEN = "s3cr3t-t0k3n-0f-the-bank";
const bank = secret("bank", { token: TOKEN, user: "postgres", customer: "acmeholdings" });
const read = (live: Live, key: string): string => valuesOf(live.get(ref(bank)))[key] ?? "";
const worker = (container: object) => deployment("worker", { container });

/** The next plan, in both forms that are meant for people. */
async function shown(world: World, spec: object): Promise<string> {
  const { plan } = await preview(await world.desired(spec), world.backend.send);
  return explain(plan!) + JSON.stringify(maskPlan(plan!));
}

const KEY = "example.com/pin";
const stamps = [{ from: [ref(configMap("base")), ref(secret("pin"))], to: ref(worker({})), key: KEY }];
const stampOf = async (world: World) => (await world.get(worker({}))).spec.template.metadata.annotations[KEY];

export function secretValues(scenario: Scenario): void {
  scenario("a word is masked where it came from a Secret, and readable where it did not", async (world) => {
    await world.create(bank);
    const spec = (version: string) => ({
      derive: (live: Live) => [
        configMap("settings", { driver: `postgres-${version}`, login: `${read(live, "user")}@host-${version}` }),
      ],
    });
    await world.converge(spec("16"));
    const text = await shown(world, spec("17"));
    expect(text).toContain("postgres-17");
    expect(text).not.toContain("postgres@");
  });

  for (const [name, next] of [
    ["changes it", [worker({ env: [{ name: "TOKEN", value: "none" }] })]],
    ["removes it", [worker({})]],
    ["prunes its object", [configMap("base")]],
  ] as const) {
    scenario(`a copied value stays masked in a plan without derive that ${name}`, async (world) => {
      await world.create(bank);
      const derive = (live: Live) => [worker({ env: [{ name: "TOKEN", value: `Bearer ${read(live, "token")}` }] })];
      await world.converge({ derive });
      await world.delete(bank);
      const text = await shown(world, next);
      expect(text).toContain("worker");
      expect(text).not.toContain(TOKEN);
      await world.converge(next);
      expect((await world.get(world.owner)).metadata.annotations).not.toHaveProperty(["kubeplan/secret-fields"]);
    });
  }

  for (const [name, spec] of [
    [
      "that derive copied",
      (live: Live) => ({ auth: `token=${read(live, "token")}`, customer: read(live, "customer") }),
    ],
    ["of a Secret that it names", (live: Live) => (read(live, "token"), { secretRef: { name: "bank" } })],
  ] as const) {
    scenario(`a member's message does not show a value ${name}`, async (world) => {
      await world.define(crd(`${world.ns}.test`, "Feed", { spec: OPEN, status: OPEN }));
      await world.create(bank);
      const feed = { apiVersion: `${world.ns}.test/v1`, kind: "Feed", metadata: { name: "rates" } };
      const desired = {
        objects: [dependingOn(feed, world.ns, configMap("client"))],
        derive: (live: Live) => [{ ...feed, spec: spec(live) }],
        standardConditions: true,
      };
      await world.reconcile(desired, BRIEFLY);
      const conditions = [{ type: "Ready", status: "False", message: `the bank rejects ${TOKEN} of acmeholdings` }];
      await world.patch(feed, { status: { conditions } }, "feeder", "status");
      const outcome = await world.reconcile(desired, BRIEFLY);
      const { status } = await world.get(world.owner);
      for (const text of [JSON.stringify(outcome), explainOutcome(outcome), JSON.stringify(status)]) {
        expect(text).toContain("the bank rejects");
        expect(text).not.toContain(TOKEN);
        expect(text).not.toContain("acmeholdings");
      }
    });
  }

  scenario("a stamp depends on the Secret's uid, which is on neither the workload nor the owner", async (world) => {
    const spec = { objects: [configMap("base"), worker({})], stamps };
    const found = new Set<string>();
    // Everything else that a guesser knows is the same in both rounds.
    for (let round = 0; round < 2; round++) {
      const { metadata } = await world.create(secret("pin", { pin: "1234" }));
      await world.converge(spec);
      found.add(await stampOf(world));
      expect(JSON.stringify([await world.get(worker({})), await world.get(world.owner)])).not.toContain(metadata.uid);
      await world.delete(secret("pin"));
    }
    expect(found.size).toBe(2);
  });

  scenario("the stamp of an owner that is a Secret has a salt that no member shows", async (world) => {
    const owner = await world.create(secret("pin", { pin: "1234" }));
    const spec = { owner, objects: [worker({})], stamps: [{ from: [ref(owner)], to: ref(worker({})), key: KEY }] };
    const found = new Set<string>();
    for (let round = 0; round < 2; round++) {
      await world.converge(spec);
      const [salt] = JSON.parse((await world.get(owner)).metadata.annotations["kubeplan/salt"]).items;
      expect(JSON.stringify(await world.get(worker({})))).not.toContain(salt);
      found.add(await stampOf(world));
      await world.patch(owner, { metadata: { annotations: { "kubeplan/salt": null } } });
    }
    expect([found.size, (await shown(world, spec)).includes('"kubeplan/salt":"(secret)"')]).toEqual([2, true]);
  });

  scenario("the record of a Job that quotes a short generated value confirms no guess", async (world) => {
    const pin = { secret: "pin", key: "pin", length: 4, keep: false };
    const spec = { derive: (live: Live) => [runOnce(job("enrol", { container: { args: [live.generated(pin)] } }))] };
    await world.converge(spec, BRIEFLY);
    await endJob(world, "enrol", "Succeeded");
    await world.converge(spec);
    const [[, record]] = JSON.parse((await world.get(world.owner)).metadata.annotations["kubeplan/completed"]).items;
    expect(record.split(" ")).toEqual([expect.any(String), expect.any(String), world.owner.metadata.uid]);
  });

  scenario("a stamp is right after the one plan that creates or replaces its Secret", async (world) => {
    const found = new Set<string>();
    for (const pin of ["1234", "4321", "1234"]) {
      const objects = [configMap("base"), worker({}), recreating({ ...secret("pin", { pin }), immutable: true })];
      await world.converge({ objects, stamps });
      expect(world.writes.filter(({ path, status }) => path.includes("/deployments") && status < 300)).toHaveLength(1);
      found.add(await stampOf(world));
    }
    expect(found.size).toBe(3);
  });

  scenario("a refusal does not show the password of a member Secret that another member has too", async (world) => {
    const password = "Tr0ub4dor 3x!";
    const labelled = { ...configMap("settings"), metadata: { name: "settings", labels: { login: password } } };
    const { problems } = await world.reconcile([secret("login", { password }), labelled], BRIEFLY);
    expect(problems).toMatchObject([{ code: "refused", cause: expect.stringContaining("***") }]);
    expect(JSON.stringify(problems)).not.toContain("Tr0ub4dor");
  });
}
