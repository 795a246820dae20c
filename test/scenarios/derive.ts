// Objects that are a function of the cluster, holds, and generated values.
import { expect } from "vitest";
import { explain, explainOutcome, hold, maskPlan, objectsOf, plan, snapshot, type Live, type Send } from "kubeplan";
import { account, annotated, configMap, deployment, job, ref, secret, service, token } from "../support/manifests.js";
import { verdict, type World } from "../support/world.js";
import type { Scenario } from "./scenario.js";
import { rightOf } from "../support/planning.js";
import { BRIEFLY, dependingOn, endJob, restore } from "../support/situations.js";

const copying = (live: Live<any>) => [
  configMap("copy", { key: live.get<any>(ref(configMap("source")))?.data.key ?? "none" }),
];
const cacheOf = async (world: World, ...objects: any[]) =>
  rightOf(snapshot((await Promise.all([world.owner, ...objects].map((each) => world.get(each)))).filter(Boolean)));
const withPassword = (rotate?: string) => ({
  derive: (live: Live<any>) => [
    configMap("user", { hash: btoa(`admin:${live.generated({ secret: "key", key: "password", rotate })}`) }),
  ],
});

async function expectInStep(world: World): Promise<string | undefined> {
  const [stored, user] = [await world.get(secret("key")), await world.get(configMap("user"))];
  if (user !== undefined) expect(atob(user.data.hash)).toBe(`admin:${atob(stored.data.password)}`);
  return stored && atob(stored.data.password);
}

export function derive(scenario: Scenario): void {
  scenario("a member that `derive` awaits is not held by the update that it needs", async (world) => {
    await world.converge([configMap("config", { a: "1", b: "2" })]);
    const reader = deployment("reader", { container: { envFrom: [{ configMapRef: { name: "config" } }] } });
    await world.converge({
      objects: [configMap("config", { a: "1" }), reader],
      derive: (live) => (live.get(ref(reader)), []),
    });
  });

  scenario("an address and a token that appear during a pass are used in it", async (world) => {
    const spec = {
      objects: [service("db"), account("runner"), token("runner", "runner")],
      derive: (live: Live<any>) => {
        const [address, bearer] = [
          live.get<any>(ref(service("db")))?.spec.clusterIP,
          live.get<any>(ref(secret("runner")))?.data?.token,
        ];
        return address && bearer ? [secret("link", { address, bearer })] : [];
      },
    };
    await world.converge(spec);
    const { uid } = (await world.get(secret("link"))).metadata;
    await world.delete(service("db"));
    await world.converge(spec);
    expect(await world.get(secret("link"))).toMatchObject({
      metadata: { uid },
      data: { address: btoa((await world.get(service("db"))).spec.clusterIP) },
    });
  });

  scenario(
    "while a read is forbidden, nothing derived is written or pruned, and the rest goes ahead",
    async (world) => {
      await world.create(configMap("source"));
      await world.converge({ objects: [secret("static")], derive: copying });
      const body = '{"kind":"Status","message":"User cannot get resource"}';
      const blind: Send = async (request) =>
        request.path.endsWith("/source") ? { status: 403, body } : world.backend.send(request);
      for (const each of [
        copying,
        (live: Live<any>) => (live.get(ref(configMap("source"))) ? copying(live) : []),
        (live: Live<any>) => [live.get<any>(ref(configMap("source"))).nothing],
      ])
        expect(
          verdict(
            await world.reconcile({ objects: [secret("static", { password: "changed" })], derive: each }, {}, blind),
          ),
        ).toEqual(["blocked", "forbidden app"]);
      expect([
        (await world.get(configMap("copy"))).data.key,
        (await world.get(secret("static"))).data.password,
      ]).toEqual(["value", btoa("changed")]);
    },
  );

  scenario("a lagging cache does not put an older value back", async (world) => {
    const old = await world.create(configMap("source"));
    await world.patch(old, { data: { key: "new" } });
    await world.converge({ derive: copying });
    const cache = rightOf(snapshot([old, ...objectsOf(await cacheOf(world, configMap("copy")))]));
    expect([(await world.reconcile({ derive: copying }, { snapshot: cache })).state, world.writes]).toEqual([
      "converged",
      [],
    ]);
  });

  scenario("a function that never settles is a problem, and one that throws prunes nothing", async (world) => {
    const restless = (live: Live<any>) => [
      configMap("x", { seen: live.get(ref(configMap("x")))?.metadata.resourceVersion ?? "" }),
    ];
    expect(verdict(await world.reconcile({ derive: restless }))).toEqual(["blocked", "unsettled x"]);
    const growing = (live: Live<any>) => {
      const all = live.list({ apiVersion: "v1", kind: "ConfigMap", matchLabels: { a: "b" } });
      return Array.from({ length: all.length + 1 }, (_, index) => configMap(`n${index}`, {}, { labels: { a: "b" } }));
    };
    expect((await world.reconcile({ derive: growing })).problems).toContainEqual(
      expect.objectContaining({ code: "unsettled" }),
    );
    const outcome = await world.reconcile({ derive: () => JSON.parse("{") });
    expect([outcome, world.writes]).toMatchObject([{ state: "invalid", errors: [{ code: "callback" }] }, []]);
  });

  scenario(
    "a held object stays as it is with what it names, its dependents wait, and the owner is not Ready",
    async (world) => {
      const web = deployment("web", { container: { envFrom: [{ configMapRef: { name: "settings" } }] } });
      await world.converge([web, configMap("settings")]);
      const spec = {
        objects: [dependingOn(web, world.ns, secret("next"))],
        derive: () => [hold(ref(web), "it is draining")],
        standardConditions: true,
      };
      const outcome = await world.reconcile(spec, BRIEFLY);
      expect([verdict(outcome), [...new Set(outcome.writes.map(({ target }) => target.kind))]]).toEqual([
        ["waiting", "held web"],
        ["App"],
      ]);
      expect((await world.get(world.owner)).status.conditions).toContainEqual(
        expect.objectContaining({ type: "Ready", status: "False", message: expect.stringContaining("draining") }),
      );
    },
  );

  scenario("what is about to be run again does not count as ready", async (world) => {
    const spec = (image: string) => ({
      objects: [annotated(job("migrate", { container: { image } }), { "kubeplan/run-once": "true" })],
      derive: (live: Live<any>) => [
        live.readiness(ref(job("migrate"))).state === "current"
          ? configMap("app", { image })
          : hold(ref(configMap("app")), "migrating"),
      ],
    });
    await world.reconcile(spec("one"), BRIEFLY);
    await endJob(world, "migrate", "Succeeded");
    await world.converge(spec("one"));
    expect(verdict(await world.reconcile(spec("two"), BRIEFLY))).toEqual(["waiting", "held app"]);
    expect((await world.get(configMap("app"))).data.image).toBe("one");
  });

  scenario(
    "a password is stored before it is used, wherever a pass stops, and changes once for each rotation",
    async (world) => {
      const seen = new Set<string | undefined>();
      while (await world.crash(withPassword(), 1)) seen.add(await expectInStep(world));
      await world.converge(withPassword());
      const first = await expectInStep(world);
      expect([first, [...seen].filter((each) => each && each !== first)]).toEqual([
        expect.stringMatching(/^[A-Za-z0-9]{32}$/),
        [],
      ]);
      await world.crash(withPassword("2027"), 1);
      const second = atob((await world.get(secret("key"))).data.password);
      for (const rotate of ["2027", undefined, "2027"]) await world.converge(withPassword(rotate));
      expect([await expectInStep(world), second === first]).toEqual([second, false]);
    },
  );

  scenario("two passes at once, a cache that lacks it, a hold and a restore all leave one password", async (world) => {
    const empty = await cacheOf(world);
    await Promise.all([world.reconcile(withPassword("a")), world.reconcile(withPassword("a"))]);
    await world.converge(withPassword("a"));
    const password = await expectInStep(world);
    await world.reconcile(withPassword("a"), { snapshot: empty });
    await world.reconcile({ derive: () => [hold(ref(configMap("user")), "it returns early")] }, BRIEFLY);
    await restore(world, secret("key"));
    await world.converge(withPassword("a"));
    expect(await expectInStep(world)).toBe(password);
  });

  scenario("a Secret that is kept keeps a value that is no longer asked for", async (world) => {
    const objects = [annotated(secret("key", { other: "x" }), { "kubeplan/keep": "true" })];
    await world.converge({ ...withPassword(), objects });
    const password = await expectInStep(world);
    await world.converge({ derive: () => [], objects });
    expect(await expectInStep(world)).toBe(password);
  });

  scenario("a value that cannot be stored is not used", async (world) => {
    const objects = [annotated(secret("key", { other: "x" }), { "kubeplan/create-only": "true" })];
    await world.converge(objects);
    expect(verdict(await world.reconcile({ ...withPassword(), objects }))).toEqual(["blocked", "immutable key"]);
    expect(await world.get(configMap("user"))).toBeUndefined();
  });

  scenario("text from a Secret is masked wherever it lands", async (world) => {
    await world.create(secret("source", { password: "correct-horse-battery" }));
    const derive = (live: Live<any>) => {
      const password = atob(live.get<any>(ref(secret("source")))!.data.password);
      return [
        configMap("plain", {
          url: `db://${password}@host`,
          part: password.slice(2, 14),
          encoded: btoa(`x:${password}`),
        }),
        configMap("refused", {}, { labels: { a: `${password}!` } }),
      ];
    };
    const made = rightOf(plan(await cacheOf(world, secret("source")), await world.desired({ derive })));
    const outcome = await world.reconcile({ derive, standardConditions: true });
    const shown = [
      explain(made, { showBodies: true }),
      JSON.stringify([maskPlan(JSON.parse(JSON.stringify(made))), outcome, await world.get(world.owner)]),
      explainOutcome(outcome),
    ];
    expect([verdict(outcome), JSON.stringify(made).includes("horse")]).toEqual([["blocked", "refused refused"], true]);
    expect(shown.join()).not.toMatch(new RegExp(`horse|${btoa("x:correct-horse").slice(0, 16)}`));
  });

  scenario("a converged pass asks to be called again when the earliest time comes", async (world) => {
    const derive = (live: Live<any>) => [configMap("x", { passed: [5000, 9000, 20_000].filter(live.passed).join() })];
    expect((await world.converge({ derive }, { now: 6000 })).requeueAfterMs).toBe(3000);
    expect((await world.converge({ derive }, { now: 20_000 })).requeueAfterMs).toBeUndefined();
  });
}
