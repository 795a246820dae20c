// Calls to systems outside the cluster: when they are made, what depends on them, and what is remembered.
import { call, explain, hold, maskPlan, type Live } from "kubeplan";
import { preview, run } from "kubeplan/run";
import { expect } from "vitest";
import { configMap, deployment, job, ref, secret } from "../support/manifests.js";
import { callsSecret, Outside } from "../support/outside.js";
import { BRIEFLY, endJob, valuesOf } from "../support/situations.js";
import { verdict, type World } from "../support/world.js";
import type { Scenario } from "./scenario.js";

const settings = configMap("settings");
const making = (...calls: any[]) => ({ objects: [settings], derive: () => calls, standardConditions: true });
const readyOf = async (world: World) =>
  (await world.get(world.owner)).status.conditions.find(({ type }: any) => type === "Ready");

export function calls(scenario: Scenario): void {
  scenario("a call is made once for each input, and is given its last result", async (world) => {
    const outside = new Outside();
    for (const input of [{ size: 1, none: undefined }, { size: 1 }, { size: 2 }, { size: 1 }])
      await world.converge(making(call("make", { id: "a", input })), { calls: outside.calls });
    expect(outside.given).toEqual([
      { id: "a", input: { size: 1 }, value: undefined },
      { id: "a", input: { size: 2 }, value: { token: "token-of-a-1" } },
      { id: "a", input: { size: 1 }, value: { token: "token-of-a-2" } },
    ]);
    expect((await readyOf(world)).status).toBe("True");
  });

  scenario("a call waits until its members are ready, even one that is held for its sake", async (world) => {
    const [outside, server] = [new Outside(), job("server")];
    const options = { ...BRIEFLY, calls: outside.calls };
    const setUp = call("make", { id: "a", after: [ref(server)] });
    const spec = { objects: [server], derive: () => [setUp] };
    expect([verdict(await world.reconcile(spec, options)), outside.take()]).toEqual([
      ["waiting", "not-ready server"],
      [],
    ]);
    await endJob(world, "server", "Succeeded");
    await world.converge(spec, options);
    const drain = call("make", { id: "drain", after: [ref(server)] });
    const shrunk = {
      objects: [settings],
      derive: (live: Live) =>
        !live.get(ref(server)) ? [] : live.result(drain) ? [drain] : [drain, hold(ref(server), "it has data")],
    };
    outside.failing.add("make drain");
    expect(verdict(await world.reconcile(shrunk, options))).toEqual(["retry", "call-failed app", "held server"]);
    outside.failing.clear();
    await world.reconcile(shrunk, options);
    expect(outside.take()).toEqual(["make a", "make drain", "make drain"]);
    await world.expectGone(server);
  });

  scenario("a call after an object that does not exist says so", async (world) => {
    const outside = new Outside();
    const outcome = await world.reconcile(
      making(...["a", "b"].map((id) => call("make", { id, after: [ref(secret("key"))] }))),
      { calls: outside.calls },
    );
    expect([outcome.state, outcome.problems[0]?.cause, outside.log]).toEqual([
      "waiting",
      `the call make for a needs Secret ${world.ns}/key, which does not exist`,
      [],
    ]);
  });

  scenario("objects, calls and the status follow from a result, and stay while it is made again", async (world) => {
    const outside = new Outside();
    const reader = deployment("reader");
    const first = (input: number) => call("make", { id: "first", input, undo: "drop" });
    const at = (input: number) => ({
      objects: [settings, reader],
      stamps: [{ from: [ref(secret("token"))], to: ref(reader), key: "token" }],
      derive: (live: Live) => {
        const token = live.result<{ token: string }>(first(input))?.value.token;
        return token === undefined
          ? [first(input)]
          : [first(input), secret("token", { token }), call("make", { id: "second", input: token, undo: "drop" })];
      },
      status: ({ result }: any) => ({ phase: result(first(input)) ? "made" : "pending" }),
    });
    await world.converge(at(1), { calls: outside.calls });
    const { uid } = (await world.get(secret("token"))).metadata;
    expect([outside.take(), outside.things.get("second"), (await world.get(world.owner)).status.phase]).toEqual([
      ["make first", "make second"],
      "token-of-first-1",
      "made",
    ]);

    const { template } = (await world.get(reader)).spec;
    outside.failing.add("make first");
    expect((await world.reconcile(at(2), { calls: outside.calls })).state).toBe("retry");
    expect([outside.take(), (await world.get(world.owner)).status.phase]).toEqual([["make first"], "pending"]);
    expect((await world.get(reader)).spec.template).toEqual(template);
    outside.failing.clear();
    await world.converge(at(2), { calls: outside.calls });
    expect([outside.take(), (await world.get(secret("token"))).metadata.uid]).toEqual([["make first"], uid]);
  });

  scenario("a call that has left and come back is made again, although something was held meanwhile", async (world) => {
    const outside = new Outside();
    for (const ids of ["ab", "b", "ab"])
      await world.reconcile(
        making(hold(ref(settings), "not yet"), ...ids.split("").map((id) => call("make", { id }))),
        { calls: outside.calls },
      );
    expect(outside.log).toEqual(["make a", "make b", "make a"]);
  });

  scenario("a periodic call keeps its result, and asks for a pass at its time", async (world) => {
    const outside = new Outside();
    const spec = making(call("make", { id: "a", everyMs: 60_000 }));
    const at = (now: number) => world.converge(spec, { calls: outside.calls, now: 1e12 + now });
    expect([(await at(0)).requeueAfterMs, outside.take()]).toEqual([60_000, ["make a"]]);
    expect([(await at(59_000)).requeueAfterMs, outside.take()]).toEqual([1000, []]);
    expect([(await at(61_000)).requeueAfterMs, outside.take()]).toEqual([60_000, ["make a"]]);
    expect(world.writes.filter(({ path }) => path.includes("/status"))).toEqual([]);
  });

  scenario("a call's error shows not even a part of its input", async (world) => {
    const make = () => Promise.reject(new Error("bad token s3cr3t-v..."));
    const outcome = await world.reconcile(making(call("make", { input: "s3cr3t-value" })), { calls: { make } });
    expect(outcome.problems[0]?.cause).toBe("the call make failed: bad token ***...");
  });

  scenario("a call that fails or hangs holds nothing else, and is named without its input", async (world) => {
    const outside = new Outside();
    outside.failing.add("make b");
    outside.hanging.add("make c");
    const spec = making(...["a", "b", "c", "d"].map((id) => call("make", { id, input: { password: "s3cr3t-value" } })));
    const outcome = await world.reconcile(spec, { calls: outside.calls, requestTimeoutMs: 1500 });
    expect([outside.take(), [...outside.things.keys()], outside.aborted]).toEqual([
      ["make a", "make b", "make c", "make d"],
      ["a", "d"],
      1,
    ]);
    expect(outcome.problems.map(({ cause }) => cause)).toEqual([
      'the call make for b failed: refused {"password":"***"}',
      "the call make for c failed: it did not end in time",
    ]);
    expect(await readyOf(world)).toMatchObject({
      status: "False",
      reason: "CallFailed",
      message: expect.stringContaining("make for b"),
    });
    expect(JSON.stringify([outcome, await world.get(world.owner)])).not.toMatch(/s3cr3t|token-of/);
    expect(await world.get(settings)).toBeDefined();
  });

  scenario("the owner is not Ready while a call hangs", async (world) => {
    await world.converge(making());
    const slow = () =>
      world.eventually(async () => expect((await readyOf(world)).message).toContain("waits for the call slow"), 5000);
    await world.converge(making(call("slow")), { calls: { slow } });
    expect((await readyOf(world)).status).toBe("True");
  });

  scenario("a call that keeps failing is left alone for longer, until its input changes", async (world) => {
    const outside = new Outside();
    outside.failing.add("make a");
    let previous: any;
    const at = async (now: number, input = 1) => {
      previous = await world.reconcile(making(call("make", { id: "a", input })), {
        calls: outside.calls,
        now,
        previous,
      });
      return [outside.take().length, previous.requeueAfterMs, verdict(previous)[1]];
    };
    const seen = [await at(0), await at(400), await at(1000), await at(2000), await at(3000), await at(3001, 2)];
    expect(seen).toEqual(
      [
        [1, 1000],
        [0, 600],
        [1, 2000],
        [0, 1000],
        [1, 4000],
        [1, 1000],
      ].map((each) => [...each, "call-failed app"]),
    );
  });

  scenario("a call whose result is too large backs off too", async (world) => {
    let [made, previous] = [0, undefined as any];
    const calls = { big: () => (made++, "x".repeat(70_000)) };
    for (const now of [0, 400, 1000]) previous = await world.reconcile(making(call("big")), { calls, now, previous });
    expect([made, verdict(previous)]).toEqual([2, ["blocked", "cannot-call app"]]);
  });

  scenario("the password of the input before is masked for as long as the call fails", async (world) => {
    const at = (password: string) => making(call("make", { input: { password } }));
    await world.converge(at("the-first-9xq"), { calls: { make: () => {} } });
    const calls = { make: () => Promise.reject(new Error("the-first-9xq is refused")) };
    for (const password of ["the-second-7ab", "the-second-7ab", "the-third-5cd"])
      expect((await world.reconcile(at(password), { calls })).problems[0]?.cause).toMatch(/: \*+ is refused$/);
  });

  scenario("calls are made again if their Secret is lost, or belongs to an earlier owner", async (world) => {
    const outside = new Outside();
    const [spec, options] = [making(call("make", { id: "a" })), { calls: outside.calls }];
    await world.converge(spec, options);
    await world.delete(await callsSecret(world));
    await world.converge(spec, options);
    await world.delete(world.owner, "Orphan");
    await world.expectGone(world.owner);
    world.owner = await world.addOwner("app");
    await world.converge(spec, options);
    expect(outside.take()).toEqual(["make a", "make a", "make a"]);
  });

  scenario("an input that was begun and taken back is made again", async (world) => {
    const outside = new Outside();
    const at = (input: number) => making(call("make", { id: "a", input }));
    await world.converge(at(1), { calls: outside.calls });
    const make = async (given: any) =>
      Promise.reject(new Error(`reply lost: ${typeof (await outside.calls.make(given))}`));
    await world.reconcile(at(2), { calls: { make } });
    await world.converge(at(1), { calls: outside.calls });
    expect(outside.things.get("a")).toBe(1);
  });

  scenario("a preview shows a call and hides its input, and running its plan stores the result", async (world) => {
    const outside = new Outside();
    const user = call("make", { id: "a", input: "s3cr3t-value" });
    const spec = {
      objects: [settings],
      derive: (live: Live) => [
        user,
        ...[live.result<any>(user) ?? []].flat().map(({ value }) => configMap("copy", value)),
      ],
    };
    const planned = async () =>
      (await preview(await world.desired(spec), world.backend.send, { calls: outside.calls })).plan!;
    const first = await planned();
    expect([explain(first).includes("make the call make for a"), outside.log]).toEqual([true, []]);
    expect(explain(first, { showBodies: true }) + JSON.stringify(maskPlan(first))).not.toContain("s3cr3t");
    await run(JSON.parse(JSON.stringify(first)), world.backend.send, { calls: outside.calls });
    const second = await planned();
    expect(second.steps.map(({ action }) => action)).not.toContain("call");
    expect([
      JSON.stringify(second).includes("token-of-a"),
      explain(second, { showBodies: true }).includes("token-of-a"),
    ]).toEqual([true, false]);
  });

  scenario("a call with a new password is made only once that password is stored", async (world) => {
    const stored: unknown[] = [];
    const make = async ({ input }: any) =>
      void stored.push(valuesOf(await world.get(secret("admin"))).password === input);
    const derive = (live: Live) => [call("make", { input: live.generated({ secret: "admin", key: "password" }) })];
    const slow = async (request: any) => {
      if (request.path.includes("/admin") && request.method === "PATCH")
        await new Promise((resolve) => setTimeout(resolve, 100));
      return world.backend.send(request);
    };
    await world.reconcile({ objects: [settings], derive }, { calls: { make } }, slow);
    expect(stored).toEqual([true]);
  });

  scenario("mistakes in a call are named, and what is too large is refused", async (world) => {
    const errorsOf = async (...returned: any[]) =>
      ((await world.reconcile(making(...returned))) as any).errors.map(({ field, cause }: any) => `${field}: ${cause}`);
    expect(await errorsOf(call("make", { evryMs: 5 } as any))).toEqual(["evryMs: this key means nothing here"]);
    expect(await errorsOf(call("make", { input: "x".repeat(70_000) }))).toEqual([
      "input: it takes 70002 bytes as JSON, and the limit is 65536",
    ]);
    expect(await errorsOf(call("make", { input: 1 }), call("make", { input: 2 }))).toEqual([
      "undefined: it is returned twice, with different options",
    ]);

    const outside = new Outside();
    const blocked = async (calls: any, ...returned: any[]) => {
      const { state, problems } = await world.reconcile(making(...returned), { calls });
      return [state, ...problems.map(({ cause }) => cause)];
    };
    expect(await blocked({ big: () => "x".repeat(70_000) }, call("big"))).toEqual([
      "blocked",
      expect.stringMatching(/result of the call big .* limit is 65536/),
    ]);
    const many = Array.from({ length: 14 }, (_, id) => call("make", { id: `${id}`, input: "x".repeat(60_000) }));
    expect(await blocked(outside.calls, ...many)).toEqual(["blocked", expect.stringMatching(/limit is 786432/)]);
    expect(await blocked(outside.calls, call("make", { undo: "dorp" }))).toEqual([
      "blocked",
      expect.stringContaining("names the call dorp"),
    ]);
    expect(outside.log).toEqual([]);
  });

  scenario("a password is masked whole, however an error or the input has escaped it", async (world) => {
    const password = `Xq7/rT9"wLm2+Zk8'v\\B4`;
    const quoted = [
      password,
      JSON.stringify(password).slice(1, -1),
      JSON.stringify(JSON.stringify(password)).slice(3, -3),
      password.replaceAll("'", "''"),
      password.replaceAll('"', '""'),
      password.replaceAll("'", String.raw`\u0027`),
      encodeURIComponent(password).replaceAll("%2F", "%2f"),
      btoa(`u:${password}`),
    ];
    const calls = { make: () => Promise.reject(new Error(quoted.join(" | "))) };
    const supplied = await world.create(secret("supplied", { password }));
    for (const inputOf of [
      () => ({ password }),
      () => ({ url: `pg://u:${encodeURIComponent(password)}@db` }),
      (live: Live) => live.get(ref(supplied))?.metadata.name.length ?? 0,
    ]) {
      const { problems } = await world.reconcile(
        { derive: (live: Live) => [call("make", { input: inputOf(live) })] },
        { calls },
      );
      expect(problems.map(({ cause }) => cause.split("failed: ")[1])).toEqual([quoted.map(() => "***").join(" | ")]);
    }
  });

  scenario(
    "a password is masked although it has spaces or is an ordinary word, and a user's name is not",
    async (world) => {
      const values = {
        login: "swordfish",
        "db-pass": "letmein",
        phrase: "correct horse battery",
        username: "postgres",
      };
      await world.create(secret("supplied", values));
      const calls = {
        make: () =>
          Promise.reject(
            new Error([...Object.values(values), new URLSearchParams({ p: values.phrase }).toString()].join(" | ")),
          ),
      };
      const derive = (live: Live) => (live.generated({ secret: "supplied", key: "login" }), [call("make")]);
      const { problems } = await world.reconcile({ derive }, { calls });
      expect(problems.map(({ cause }) => cause.split("failed: ")[1])).toEqual(["*** | *** | *** | postgres | p=***"]);
    },
  );

  scenario("a password is masked although it is only a part of a Secret's value", async (world) => {
    const files = {
      "my.cnf": "[client]\nuser = admin\npassword = in-ini\nuse_auth = true\n",
      "login.json": JSON.stringify({ user: "admin", apiToken: "in json" }, undefined, 2),
      "redis.conf": "port 6379\nrequirepass in-conf\n",
      pgpass: "db:5432:*:admin:in-line\nreplica:5432:*:admin:in-line\n",
      url: "postgres://admin:in-url@db",
    };
    const supplied = await world.create(secret("supplied", files));
    const calls = { make: () => Promise.reject(new Error("admin true 6379 in-ini in json in-conf in-line in-url")) };
    const derive = (live: Live) => (live.get(ref(supplied)), [call("make")]);
    const { problems } = await world.reconcile({ derive }, { calls });
    expect(problems.map(({ cause }) => cause.split("failed: ")[1])).toEqual(["admin true 6379 *** *** *** *** ***"]);
  });

  scenario("a call's input is masked in a hold and in an exception, unless it is a member's name", async (world) => {
    const [licence, server] = ["lic-Zq81-55x2", configMap("server-0")];
    const activate = call("make", { input: { licence, host: "server-0" } });
    const text = `server-0 refuses ${licence}`;
    const fail = (): never => {
      throw new Error(text);
    };
    const [base, options] = [{ objects: [server], derive: () => [activate] }, { calls: new Outside().calls }];
    await world.converge(base, options);
    for (const spec of [{ derive: () => [activate, hold(ref(settings), text)] }, { derive: fail }, { status: fail }]) {
      const said = JSON.stringify(await world.reconcile({ ...base, ...spec }, options));
      expect([said.includes("server-0 refuses ***"), said.includes(licence)]).toEqual([true, false]);
    }
  });

  scenario("no part of an outcome shows what another call of the same plan has returned", async (world) => {
    const calls = { login: () => "tok_Zq81x", make: () => Promise.reject(new Error("conflicts with tok_Zq81x")) };
    const outcome = await world.reconcile({ derive: () => [call("login"), call("make")] }, { calls });
    expect([outcome.backoff?.length, JSON.stringify(outcome).includes("tok_Zq81x")]).toEqual([1, false]);
  });

  scenario("a password that is no valid name is masked in the error about that name", async (world) => {
    await world.create(secret("supplied", { password: "Xk29fjQp/71LmZw84" }));
    const derive = (live: Live) => [configMap(live.generated({ secret: "supplied", key: "password" }))];
    expect(await world.reconcile({ derive })).toMatchObject({
      errors: [{ object: "ConfigMap ***", field: "metadata.name" }],
    });
  });
}
