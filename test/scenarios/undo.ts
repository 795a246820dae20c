// What a call has made is undone when it leaves the spec or the owner is deleted, and only then.
import { call, hold, type Live } from "kubeplan";
import { expect } from "vitest";
import { configMap, deployment, job, namespace, ref, secret, service } from "../support/manifests.js";
import { callsSecret, Outside } from "../support/outside.js";
import { BRIEFLY, endJob, isAlive, valuesOf } from "../support/situations.js";
import { notesOf, verdict, type World } from "../support/world.js";
import type { Scenario } from "./scenario.js";

const [server, settings] = [secret("server"), configMap("settings")];
const user = (id: string) => call("make", { id, input: { name: id }, after: [ref(server)], undo: "drop" });
const users = (ids: string, objects = [server, settings]) => ({ objects, derive: () => ids.split("").map(user) });

async function withUsers(world: World, ids: string) {
  const outside = new Outside();
  const options = { ...BRIEFLY, calls: outside.calls };
  await world.converge(users(ids), options);
  outside.take();
  return { outside, options };
}

async function untilGone(world: World, spec: any, options: any): Promise<void> {
  await world.eventually(async () => {
    if (await world.get(world.owner)) await world.reconcile(spec, options);
    expect(await world.get(world.owner)).toBeUndefined();
  }, 20_000);
}

export function undo(scenario: Scenario): void {
  scenario("an undo's error hides the password in a Secret that `derive` reads no longer", async (world) => {
    const login = await world.create(secret("login", { password: "hunter2-x" }));
    const outside = new Outside();
    const calls = { ...outside.calls, drop: () => Promise.reject({ message: "ctl -p hunter2-x has failed" }) };
    const readers = [
      (live: Live) => live.get(ref(login)),
      (live: Live) => live.generated({ secret: "login", key: "password" }),
    ];
    for (const read of readers) {
      await world.converge({ ...users(""), derive: (live: Live) => (read(live), [user("a")]) }, { calls });
      for (let pass = 0; pass < 2; pass++)
        expect((await world.reconcile(users(""), { calls })).problems).toMatchObject([
          { cause: "the call drop for a failed: ctl -p *** has failed" },
        ]);
      const record = async () => (await world.get(world.owner)).metadata.annotations["kubeplan/secrets-read"];
      // The stored form, which never changes.
      expect(await record()).toBe(`{"v":1,"items":["Secret/${world.ns}/login"]}`);
      await world.converge(users(""), { calls: outside.calls });
      expect(await record()).toBeUndefined();
    }
  });

  scenario(
    "calls that leave are undone newest first, with their input and result, and leave no trace",
    async (world) => {
      const { outside, options } = await withUsers(world, "bc");
      await world.converge(users("abc"), options);
      await world.converge(users("c"), options);
      expect(outside.take()).toEqual(["make a", "drop a", "drop b"]);
      expect(outside.given.at(-1)).toEqual({ id: "b", input: { name: "b" }, value: { token: "token-of-b-1" } });
      expect(Object.keys((await callsSecret(world)).data)).toHaveLength(3);
      await world.converge(users(""), options);
      expect([
        outside.things.size,
        await callsSecret(world),
        (await world.get(world.owner)).metadata.finalizers,
      ]).toEqual([0, undefined, undefined]);
      expect((await world.get(server)).metadata.ownerReferences).toHaveLength(1);
    },
  );

  scenario("a call with the same id and undo takes over what a renamed call has made", async (world) => {
    const { outside, options } = await withUsers(world, "a");
    const renamed = call("remake", { id: "a", input: { name: "a" }, after: [ref(server)], undo: "drop" });
    const calls = { ...options.calls, remake: options.calls.make };
    await world.converge({ ...users(""), derive: () => [renamed] }, { ...options, calls });
    expect([outside.take(), outside.things.size]).toEqual([["make a"], 1]);
    await world.converge(users(""), { ...options, calls });
    expect([outside.take(), outside.things.size]).toEqual([["drop a"], 0]);
  });

  scenario("a member stays until the calls that come after it are undone", async (world) => {
    const { outside, options } = await withUsers(world, "ab");
    expect(verdict(await world.reconcile(users("ab", [settings]), options))).toEqual([
      "waiting",
      "still-needed server",
    ]);
    outside.failing.add("drop a");
    expect(verdict(await world.reconcile(users("", [settings]), options))).toEqual(["retry", "call-failed app"]);
    expect([outside.take(), await isAlive(world, server)]).toEqual([["drop b", "drop a"], true]);
    outside.failing.clear();
    await world.converge(users("", [settings]), options);
    expect([outside.take(), await world.get(server)]).toEqual([["drop a"], undefined]);
  });

  scenario("a pass that fails, renders nothing, holds or is paused undoes nothing", async (world) => {
    const { outside, options } = await withUsers(world, "a");
    const fails = () => {
      throw new Error("no");
    };
    const starting = await world.create(deployment("starting"));
    const states = [];
    for (const spec of [
      { objects: [] },
      { ...users(""), derive: fails },
      { ...users(""), derive: () => [hold(ref(settings), "early")] },
      { ...users(""), derive: (live: any) => (live.readiness(ref(starting)), []) },
      { ...users(""), paused: true },
    ])
      states.push((await world.reconcile(spec, options)).state);
    await world.converge(users("a"), options);
    expect([states, outside.log]).toEqual([["blocked", "invalid", "waiting", "waiting", "waiting"], []]);
  });

  for (const policy of ["Background", "Foreground"])
    scenario(`a deletion (${policy}) finalizes, then undoes, and then removes the members`, async (world) => {
      const outside = new Outside();
      const drop = async (given: any) => {
        expect.soft(await isAlive(world, settings)).toBe(true);
        await outside.calls.drop(given);
      };
      const options = { ...BRIEFLY, calls: { ...outside.calls, drop, backUp: () => outside.log.push("backUp") } };
      const spec =
        policy === "Background"
          ? { ...users("ab"), finalize: { objects: [job("dump")], calls: ["backUp"] } }
          : users("ab");
      await world.converge(spec, options);
      await world.delete(world.owner, policy);
      await world.backend.sleep(500);
      if (policy === "Background") {
        expect([(await world.reconcile(spec, options)).state, outside.things.size]).toEqual(["waiting", 2]);
        await endJob(world, "dump", "Succeeded");
      }
      await untilGone(world, spec, options);
      expect(outside.log.slice(2)).toEqual([...(policy === "Background" ? ["backUp"] : []), "drop b", "drop a"]);
      await world.expectGone(server, settings);
      expect(await callsSecret(world)).toBeUndefined();
    });

  scenario("a call whose undo has left the spec just before the deletion is not undone", async (world) => {
    const { outside, options } = await withUsers(world, "ab");
    await world.delete(world.owner);
    const retained = call("make", { id: "a", input: { name: "a" }, after: [ref(server)] });
    await untilGone(world, { ...users(""), derive: () => [retained, user("b")] }, options);
    expect(outside.take()).toEqual(["drop b"]);
  });

  scenario("an orphan deletion undoes nothing", async (world) => {
    const { outside, options } = await withUsers(world, "a");
    await world.delete(world.owner, "Orphan");
    await untilGone(world, users("a"), options);
    expect([outside.log, await isAlive(world, server)]).toEqual([[], true]);
  });

  scenario("whatever a crash interrupts is undone, or made again if it is wanted again", async (world) => {
    const { outside, options } = await withUsers(world, "a");
    for (const [from, to] of [
      ["a", "ab"],
      ["ab", "a"],
    ] as const)
      for (let writes = 0, more = true; more; writes++) {
        await world.converge(users(from), options);
        more = await world.crash(users(to), writes, options);
        await world.converge(users(from), options);
        expect([...outside.things.keys()].toSorted().join("")).toBe(from);
      }
  });

  scenario("without their Secret, calls are undone by their ids", async (world) => {
    const { outside, options } = await withUsers(world, "ab");
    await world.delete(await callsSecret(world));
    await world.reconcile({ ...users("a"), derive: () => [user("a"), hold(ref(settings), "early")] }, options);
    await world.converge(users("a"), options);
    expect(outside.take().toSorted()).toEqual(["drop b", "make a"]);
    await world.delete(await callsSecret(world));
    await world.delete(world.owner);
    await untilGone(world, users("a"), options);
    expect(outside.things.size).toBe(0);
  });

  scenario("a call is undone although the owner has lost its annotations", async (world) => {
    const { outside, options } = await withUsers(world, "ab");
    const { metadata, ...content } = await world.get(world.owner);
    await world.replace({ ...content, metadata: { name: "app", resourceVersion: metadata.resourceVersion } });
    await world.converge(users("a"), options);
    expect(outside.log).toEqual(["drop b"]);
  });

  scenario("a call that keeps failing delays no prune and no undo that is independent of it", async (world) => {
    const outside = new Outside();
    const at = (ids: string) => ({
      objects: [server, configMap(ids)],
      derive: (live: Live) =>
        ids.split("").flatMap((id) => {
          const token = live.result<{ token: string }>(user(id))?.value.token;
          return [user(id), token ? secret(id, { token: `${token}` }) : hold(ref(secret(id)), "no token yet")];
        }),
    });
    await world.converge(at("ab"), { calls: outside.calls });
    outside.failing.add("make c");
    expect(verdict(await world.reconcile(at("ac"), { calls: outside.calls }))).toEqual([
      "retry",
      "call-failed app",
      "held c",
    ]);
    expect([[...outside.things.keys()], await world.get(configMap("ab"))]).toEqual([["a"], undefined]);
  });

  for (const [how, wanted] of Object.entries<(value: any) => any[]>({
    compares: (value) => (value.token === "token-of-a-1" ? [configMap("found"), job("found")] : []),
    "matches as text": ({ token }) => (/of-a/.test(token) ? [configMap("found"), job("found")] : []),
    "searches as JSON": (value) =>
      JSON.stringify(value).includes("token-of") ? [configMap("found"), job("found")] : [],
    "compares and passes on": ({ token }) => [
      configMap("told", { token: `${token}` }),
      ...(token === "token-of-a-1" ? [job("found")] : []),
    ],
  }))
    scenario(`nothing goes for a failed call whose result derive ${how}`, async (world) => {
      const outside = new Outside();
      const at = (id: string) => ({
        objects: [server],
        derive: (live: Live) => {
          const probe = call("probe", { id });
          const found = live.result(probe);
          const objects = found ? wanted(found.value) : [];
          return [probe, ...objects, ...(objects.some(({ kind }) => kind === "Job") ? [user("u")] : [])];
        },
      });
      const probe = ({ id }: any) => (id === "a" ? { token: "token-of-a-1" } : Promise.reject(new Error("down")));
      const options = { ...BRIEFLY, calls: { ...outside.calls, probe } };
      await world.converge(at("a"), options);
      for (let pass = 0; pass < 2; pass++) await world.reconcile(at("b"), options);
      expect([[...outside.things.keys()], await isAlive(world, job("found"))]).toEqual([["u"], true]);
      if (how !== "compares and passes on") expect(await world.get(configMap("found"))).toBeDefined();
    });

  scenario("a failed call's result for an earlier input makes nothing go", async (world) => {
    const outside = new Outside();
    const at = (version: number) => ({
      objects: [server],
      derive: (live: Live) => {
        const upgrade = call("upgrade", { input: version });
        return live.result(upgrade)?.value === version ? [upgrade, job("found"), user("u")] : [upgrade];
      },
    });
    const upgrade = ({ input }: any) => (input === 16 ? input : Promise.reject(new Error("down")));
    const options = { ...BRIEFLY, calls: { ...outside.calls, upgrade } };
    await world.converge(at(16), options);
    for (let pass = 0; pass < 2; pass++) await world.reconcile(at(17), options);
    expect([[...outside.things.keys()], await isAlive(world, job("found"))]).toEqual([["u"], true]);
  });

  scenario("the undo of a renamed call that fails gets the earlier result", async (world) => {
    const { outside, options } = await withUsers(world, "a");
    const renamed = call("remake", { id: "a", input: { name: "a" }, after: [ref(server)], undo: "drop" });
    const calls = { ...options.calls, remake: () => Promise.reject(new Error("down")) };
    await world.reconcile({ ...users(""), derive: () => [renamed] }, { ...options, calls });
    await world.converge(users(""), { ...options, calls });
    expect(outside.given.at(-1)).toMatchObject({ id: "a", value: { token: "token-of-a-1" } });
  });

  scenario("calls are undone although a terminating namespace has taken the anchor first", async (world) => {
    const { outside, options } = await withUsers(world, "a");
    const anchor = (await world.list(configMap(""))).find(({ metadata }: any) => metadata.name.startsWith("kubeplan-"));
    await world.patch(configMap(anchor.metadata.name), { metadata: { finalizers: null } });
    await world.delete(namespace(world.ns));
    await world.eventually(async () => expect(await isAlive(world, world.owner)).toBe(false));
    await world.expectGone(configMap(anchor.metadata.name));
    await untilGone(world, users("a"), options);
    expect(outside.things.size).toBe(0);
  });

  scenario("nothing is undone whose id follows from the result of a failed call", async (world) => {
    const { outside, options } = await withUsers(world, "");
    const derive = (live: Live) => {
      const token = live.result<{ token: string }>(user("a"))?.value.token;
      return [user("a"), ...(token === undefined ? [] : [user(`${token}-queue`)])];
    };
    await world.converge({ objects: [server], derive }, options);
    await world.delete(secret((await callsSecret(world)).metadata.name));
    outside.failing.add("make a");
    for (let pass = 0; pass < 2; pass++) await world.reconcile({ objects: [server], derive }, options);
    expect(outside.things.size).toBe(2);
  });

  scenario("an undo's error shows no result of another call", async (world) => {
    const { options } = await withUsers(world, "ab");
    await world.delete(world.owner);
    const drop = () => Promise.reject(new Error("token=token-of-a-1"));
    const outcome = await world.reconcile(users("ab"), { ...options, calls: { ...options.calls, drop } });
    expect(outcome.problems[0]?.cause).toMatch(/^the call drop for b failed: .*\*\*\*$/);
    expect(JSON.stringify(outcome)).not.toContain("a-1");
  });

  scenario("a call with the id of one that is undone starts after that undo", async (world) => {
    const { outside, options } = await withUsers(world, "a");
    const drop = (given: any) => new Promise((end) => setTimeout(end, 50)).then(() => outside.calls.drop(given));
    const calls = { ...options.calls, drop, remake: options.calls.make, other: () => {} };
    await world.converge(
      { ...users(""), derive: () => [call("remake", { id: "a", undo: "other" })] },
      { ...options, calls },
    );
    expect([outside.take(), outside.things.size]).toEqual([["drop a", "make a"], 1]);
  });

  scenario("an undo's error shows no supplied password although derive throws", async (world) => {
    await world.create(secret("admin", { password: "Supplied-pw-123" }));
    const derive = (live: Live) => (live.generated({ secret: "admin", key: "password" }), [user("a")]);
    const options = { calls: { make: () => {}, drop: () => Promise.reject(new Error("-p Supplied-pw-123")) } };
    await world.converge({ objects: [server], derive }, options);
    await world.delete(world.owner);
    const outcome = await world.reconcile({ objects: [server], derive: () => JSON.parse("{") }, options);
    expect(outcome.problems[0]?.cause).toBe("the call drop for a failed: -p ***");
  });

  scenario("an undo's error shows no password that it has read by itself", async (world) => {
    const derive = (live: Live) => (live.generated({ secret: "admin", key: "password" }), [user("a")]);
    const drop = async () => {
      const { password = "" } = valuesOf(await world.get(secret("admin")));
      throw new Error(`${password} or ${btoa(password)} is refused at postgres://admin:chosen%2Fby@db`);
    };
    const [spec, events] = [{ objects: [server], derive, standardConditions: true }, [] as unknown[]];
    const options = { calls: { make: () => {}, drop }, onStep: (event: unknown) => void events.push(event) };
    await world.converge(spec, options);
    await world.delete(world.owner);
    const outcome = await world.reconcile(spec, options);
    expect(outcome.problems[0]?.cause).toBe(
      "the call drop for a failed: *** or *** is refused at postgres://admin:***@db",
    );
    expect(JSON.stringify([outcome, events, await world.get(world.owner)])).not.toContain(
      valuesOf(await world.get(secret("admin"))).password,
    );
  });

  scenario("a call that never started is not undone", async (world) => {
    const [outside, never] = [new Outside(), deployment("never")];
    const spec = { objects: [never], derive: () => [call("make", { after: [ref(never)], undo: "drop" })] };
    const options = { ...BRIEFLY, calls: outside.calls };
    await world.reconcile(spec, options);
    await world.delete(world.owner);
    await untilGone(world, spec, options);
    expect(outside.log).toEqual([]);
  });

  scenario("a call is not undone if its Secret could never be made", async (world) => {
    const outside = new Outside();
    const spec = { objects: [configMap("a")], derive: () => [call("make", { undo: "drop" })] };
    const options = { ...BRIEFLY, calls: outside.calls };
    await world.reconcile(spec, options, (request) =>
      request.method !== "GET" && request.path.includes("/secrets/")
        ? Promise.resolve({ status: 403, body: '{"kind":"Status","message":"exceeded quota"}' })
        : world.backend.send(request),
    );
    await world.delete(world.owner);
    await untilGone(world, spec, options);
    expect(outside.log).toEqual([]);
  });

  scenario(
    "an undo that fails keeps a deleted owner, unless its server is gone or a person says otherwise",
    async (world) => {
      for (const wayOut of ["server", "person"]) {
        const { outside, options } = await withUsers(world, "a");
        outside.failing.add("drop a");
        await world.delete(world.owner);
        expect(verdict(await world.reconcile(users("a"), options))).toEqual([
          "retry",
          "call-failed app",
          "finalizing app",
        ]);
        if (wayOut === "server") await world.delete(server);
        else await world.patch(world.owner, { metadata: { annotations: { "kubeplan/skip-finalize": "true" } } });
        expect(notesOf(await world.reconcile(users("a"), options))).toEqual(
          wayOut === "server" ? ["finalize-skipped app"] : [],
        );
        await untilGone(world, users("a"), options);
        await world.expectGone(server, settings);
        world.owner = await world.addOwner("app");
      }
    },
  );

  scenario(
    "an undo is tried again while its server runs, though a Secret that it comes after is gone",
    async (world) => {
      const [login, front] = [await world.create(secret("login")), service("front")];
      const spec = {
        objects: [front],
        derive: () => [call("make", { after: [ref(login), ref(front)], undo: "drop" })],
      };
      const outside = new Outside();
      let failures = 2;
      const drop = () => (failures-- > 0 ? Promise.reject(new Error("connection reset")) : Promise.resolve());
      const options = { ...BRIEFLY, calls: { ...outside.calls, drop } };
      await world.converge(spec, options);
      await world.delete(login);
      await world.delete(world.owner);
      await untilGone(world, spec, options);
      expect(failures).toBe(-1);
    },
  );

  for (const [method, read] of [
    ["get", (live: Live) => live.get(ref(secret("supplied")))],
    ["generated", (live: Live) => live.generated({ secret: "supplied", key: "password" })],
  ] as const)
    scenario(`a deleted owner's failing undo hides a supplied password that live.${method} read`, async (world) => {
      const outside = new Outside();
      await world.create(secret("supplied", { password: "UserHunter2Value" }));
      const spec = { ...users("a"), derive: (live: Live) => (read(live), [user("a")]) };
      const options = { ...BRIEFLY, calls: outside.calls };
      await world.converge(spec, options);
      await world.delete(world.owner);
      const drop = () => Promise.reject(new Error("bad password UserHunter2Value"));
      const { problems } = await world.reconcile(spec, { ...options, calls: { ...outside.calls, drop } });
      expect(problems.map(({ cause }) => cause)).toContainEqual(expect.stringMatching(/bad password \*\*\*$/));
      // Neither a mistake in `derive` nor what it asks for holds up the deletion.
      const derive = (live: Live) => {
        throw new Error(live.generated({ secret: "new", key: "password" }));
      };
      await untilGone(world, { ...spec, derive }, options);
      expect([outside.things.size, await world.get(secret("new"))]).toEqual([0, undefined]);
    });
}
