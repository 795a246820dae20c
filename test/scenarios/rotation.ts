// A password that is changed inside a server, and one that the user has supplied.
import { call, hold, refuse, type Live } from "kubeplan";
import { expect } from "vitest";
import { annotated, configMap, deployment, ref, secret } from "../support/manifests.js";
import { setRollout, valuesOf } from "../support/situations.js";
import { notesOf, verdict } from "../support/world.js";
import type { Scenario } from "./scenario.js";

const [settings, admin] = [configMap("settings"), secret("admin")];
const AT = { secret: "admin", key: "password" };

/** It takes a new password only from somebody who knows the present one. */
function newServer() {
  const server = { password: undefined as string | undefined, isDown: false };
  const change = ({ input: { before, now } }: any) => {
    if (server.isDown) throw new Error("it is down");
    if (![undefined, before, now].includes(server.password)) throw new Error("locked out");
    server.password = now;
  };
  return { server, options: { calls: { change }, waitMs: 200 } };
}

const changing = (live: Live, rotate: string, after: any[] = []) =>
  call("change", { input: { before: live.previous(AT), now: live.generated({ ...AT, rotate }) }, after });
const rotating = (rotate: string) => ({ objects: [settings], derive: (live: Live) => [changing(live, rotate)] });

export function rotation(scenario: Scenario): void {
  scenario("a further rotation waits until the server has the present password", async (world) => {
    const { server, options } = newServer();
    const stored = async () => valuesOf(await world.get(admin));
    await world.converge(rotating("1"), options);
    const first = (await stored()).password;
    server.isDown = true;
    await world.reconcile(rotating("2"), options);
    const second = await stored();
    expect(second).toEqual({ password: expect.not.stringMatching(first!), "kubeplan.previous.password": first });
    expect(verdict(await world.reconcile(rotating("3"), options))).toEqual([
      "retry",
      "call-failed app",
      "deferred admin",
    ]);
    const early = {
      objects: [settings],
      derive: (live: Live) => [hold(ref(settings), live.generated({ ...AT, rotate: "3" }) && "early")],
    };
    await world.reconcile(early, options);
    const starting = await world.create(deployment("starting"));
    const unready = (live: Live) => (live.generated({ ...AT, rotate: "3" }), live.readiness(ref(starting)), []);
    for (let pass = 0; pass < 2; pass++) await world.reconcile({ objects: [settings], derive: unready }, options);
    expect(await stored()).toEqual(second);
    server.isDown = false;
    await world.converge(rotating("3"), options);
    expect(await stored()).toEqual({ password: server.password, "kubeplan.previous.password": second.password });
  });

  scenario("a further rotation waits while there is no pod to make the call for", async (world) => {
    const { server, options } = newServer();
    const at = (rotate: string, pods: number) => ({
      objects: [settings],
      derive: (live: Live) => [changing(live, rotate)].slice(0, pods),
    });
    await world.converge(at("1", 1), options);
    await world.converge(at("2", 0), options);
    expect(verdict(await world.reconcile(at("3", 0), options))).toEqual(["waiting", "deferred admin"]);
    await world.converge(at("3", 1), options);
    expect(valuesOf(await world.get(admin)).password).toBe(server.password);
  });

  scenario("a further rotation waits for a node that gets no call while it is not ready", async (world) => {
    const { options } = newServer();
    const node = await world.create(deployment("node"));
    const at = (rotate: string) => ({
      objects: [settings],
      derive: (live: Live) => (live.readiness(ref(node)), [changing(live, rotate)]),
    });
    for (const rotate of "12") await world.reconcile(at(rotate), options);
    expect(verdict(await world.reconcile(at("3"), options))).toEqual(["waiting", "deferred admin"]);
  });

  scenario("an error that derive throws shows no password in a Basic header", async (world) => {
    await world.converge({ objects: [settings], derive: (live) => (live.generated(AT), []) });
    const derive = (live: Live) => {
      throw new Error(`Basic ${btoa(`root:${live.generated(AT)}`)} was refused`);
    };
    const outcome = await world.reconcile({ objects: [settings], derive });
    expect(outcome).toMatchObject({ errors: [{ cause: expect.stringContaining("Basic *** was refused") }] });
  });

  for (const annotations of [
    { "kubeplan/create-only": "true" },
    { "kubeplan/ignore": "data.password" },
    { "kubeplan/ignore": 'data["kubeplan.previous.password"]' },
  ])
    scenario(`no call gets a password that cannot be stored (${Object.entries(annotations).join()})`, async (world) => {
      const { server, options } = newServer();
      const at = (rotate: string) => ({ ...rotating(rotate), objects: [annotated(secret("admin", {}), annotations)] });
      await world.converge(at("1"), options);
      expect(verdict(await world.reconcile(at("2"), options))).toEqual(["blocked", "immutable admin"]);
      expect(valuesOf(await world.get(admin)).password).toBe(server.password);
    });

  scenario("an error that the status function throws shows no value that it has read", async (world) => {
    await world.create(secret("theirs", { token: "hunter2-Zq" }));
    const probe = call("probe");
    const spec = (read: (seen: any) => string) => ({
      objects: [settings],
      derive: () => [probe],
      status: (seen: any) => (seen.result(probe) ? JSON.parse(read(seen)) : {}),
    });
    const reads = [
      (seen: any) => atob(seen.get(ref(secret("theirs"))).data.token),
      (seen: any) => seen.result(probe).value,
    ];
    for (const read of reads) {
      const outcome = await world.reconcile(spec(read), { calls: { probe: () => "hunter2-Xy" } });
      expect([outcome.state, JSON.stringify(outcome).includes("hunter2")]).toEqual(["invalid", false]);
    }
  });

  scenario("a call that does not read the previous value delays no rotation", async (world) => {
    const { server, options } = newServer();
    const calls = { ...options.calls, other: () => Promise.reject(new Error("no")) };
    for (const rotate of "123")
      await world.reconcile(
        { objects: [settings], derive: (live) => [changing(live, rotate), call("other")] },
        { calls },
      );
    const live = await world.get(admin);
    expect([JSON.parse(live.metadata.annotations["kubeplan/generated"]).password, valuesOf(live).password]).toEqual([
      "3",
      server.password,
    ]);
  });

  scenario("no crash during two rotations locks the operator out", async (world) => {
    const { server, options } = newServer();
    await world.converge(rotating("start"), options);
    for (let writes = 0, more = true; more; writes++) {
      more = await world.crash(rotating(`a${writes}`), writes, options);
      await world.converge(rotating(`b${writes}`), options);
      expect(server.password).toBe(valuesOf(await world.get(admin)).password);
    }
  });

  scenario("a workload can be held until the server has the password that it is stamped with", async (world) => {
    const [{ server, options }, app] = [newServer(), deployment("app")];
    const at = (rotate: string) => ({
      objects: [settings],
      derive: (live: Live) => {
        const change = changing(live, rotate);
        return [change, live.result(change) ? app : hold(ref(app), "the server has another password")];
      },
      stamps: [{ from: [ref(admin)], to: ref(app), key: "password" }],
    });
    await world.converge(at("1"), options);
    await setRollout(world, app);
    const before = server.password;
    await world.converge(at("2"), options);
    expect([server.password === before, (await world.get(app)).metadata.generation]).toEqual([false, 2]);
  });

  scenario("without calls or `previous`, a rotation keeps no earlier value", async (world) => {
    for (const rotate of "12")
      await world.converge({ objects: [settings], derive: (live) => (live.generated({ ...AT, rotate }), []) });
    expect(Object.keys((await world.get(admin)).data)).toEqual(["password"]);
  });

  for (const adopt of [false, true])
    scenario(`a Secret that the user has supplied is used as it is (adopt: ${adopt})`, async (world) => {
      const supplied = await world.create(secret("admin", { password: "chosen-by-the-user" }), "user");
      const at = (rotate?: string) => ({
        objects: [settings],
        policy: { adopt },
        derive: (live: Live) => [secret("copy", { password: live.generated({ ...AT, rotate }) })],
      });
      expect(notesOf(await world.converge(at()))).toEqual([]);
      expect(notesOf(await world.converge(at("1")))).toEqual(["not-applied admin"]);
      expect(valuesOf(await world.get(secret("copy")))).toEqual({ password: "chosen-by-the-user" });
      await world.converge({ objects: [settings] });
      expect(await world.get(admin)).toEqual(supplied);
    });

  scenario(
    "a Secret that the user has supplied in part is not adopted, and its missing key is named",
    async (world) => {
      const supplied = await world.create(secret("admin", { password: "chosen-by-the-user" }), "user");
      const derive = (live: Live) => (
        ["password", "token"].map((key) => live.generated({ ...AT, key, rotate: "0" })),
        []
      );
      const { problems } = await world.reconcile({ objects: [settings], policy: { adopt: true }, derive });
      expect(problems).toMatchObject([{ code: "not-ours", cause: expect.stringContaining("no value for token") }]);
      expect(await world.get(admin)).toEqual(supplied);
    },
  );

  scenario(
    "a rotation waits for a stamped workload that is held, unless the hold waits for the call",
    async (world) => {
      const { options } = newServer();
      const web = deployment("web");
      const stamped = (rotate: string, workload: (live: Live) => any) => ({
        stamps: [{ from: [ref(admin)], to: ref(web), key: "checksum" }],
        derive: (live: Live) => [changing(live, rotate), workload(live)],
      });
      const password = async () => valuesOf(await world.get(admin)).password;
      await world.reconcile(
        stamped("1", () => web),
        options,
      );
      const first = await password();
      for (const held of [hold(ref(web), "backup"), refuse(ref(web), "Downgrade", "no")]) {
        const outcome = await world.reconcile(
          stamped("2", () => held),
          options,
        );
        expect(verdict(outcome)).toContain("deferred admin");
        expect(await password()).toBe(first);
      }
      const afterCall = (live: Live) => (live.result(changing(live, "2")) ? web : hold(ref(web), "the call"));
      expect(verdict(await world.reconcile(stamped("2", afterCall), options))).not.toContain("held web");
      expect(await password()).not.toBe(first);
    },
  );

  scenario("a rotation waits for a hold that no result would end, while a result is missing too", async (world) => {
    const [{ options }, web] = [newServer(), deployment("web")];
    const stamped = (rotate: string, isHeld: boolean) => ({
      stamps: [{ from: [ref(admin)], to: ref(web), key: "checksum" }],
      derive: (live: Live) => {
        const change = changing(live, rotate);
        return [change, live.result(change) && !isHeld ? web : hold(ref(web), "the call, or a backup")];
      },
    });
    await world.converge(stamped("1", false), options);
    const before = valuesOf(await world.get(admin));
    expect(verdict(await world.reconcile(stamped("2", true), options))).toContain("deferred admin");
    expect(valuesOf(await world.get(admin))).toEqual(before);
  });

  scenario("a rotation waits for a refused workload that does not exist just now", async (world) => {
    const web = deployment("web");
    const stamped = (rotate: string, workload: any) => ({
      objects: [settings],
      stamps: [{ from: [ref(admin)], to: ref(web), key: "checksum" }],
      derive: (live: Live) => (live.generated({ ...AT, rotate }), [workload]),
    });
    await world.reconcile(stamped("1", hold(ref(web), "early")));
    const before = valuesOf(await world.get(admin));
    expect(verdict(await world.reconcile(stamped("2", refuse(ref(web), "Downgrade", "no"))))).toContain(
      "deferred admin",
    );
    expect(valuesOf(await world.get(admin))).toEqual(before);
  });

  scenario("a rotation that new code asks for waits for the turn of the pods that use it", async (world) => {
    const [{ server, options }, web] = [newServer(), deployment("web")];
    const stamped = (rotate: string) => ({
      stamps: [{ from: [ref(admin)], to: ref(web), key: "checksum" }],
      derive: (live: Live) => {
        const change = changing(live, rotate);
        return [change, live.result(change) ? web : hold(ref(web), "the call")];
      },
    });
    await world.converge(stamped("1"), options);
    await setRollout(world, web);
    const before = server.password;
    const waiting = await world.reconcile(stamped("2"), { ...options, maxRestarting: 1 });
    expect(waiting.problems).toContainEqual(
      expect.objectContaining({ code: "awaiting-turn", cause: expect.stringMatching(/pods of Deployment .*web/) }),
    );
    expect([server.password, valuesOf(await world.get(admin)).password]).toEqual([before, before]);
    await world.reconcile(stamped("2"), { ...options, maxRestarting: 1, turn: "granted" });
    expect(server.password).not.toBe(before);
  });

  scenario(
    "an owner without a turn keeps the password and the user that its pods got through a call",
    async (world) => {
      const [web, url, dropped] = [deployment("web"), secret("url"), [] as string[]];
      const calls = { make: ({ id, input }: any) => `${id}:${input}`, drop: ({ id }: any) => void dropped.push(id) };
      const at = (id: string, rotate: string) => ({
        objects: [web],
        stamps: [{ from: [ref(url)], to: ref(web), key: "checksum" }],
        derive: (live: Live) => {
          const user = call("make", { id, input: live.generated({ ...AT, rotate }), undo: "drop" });
          const made = live.result<string>(user);
          return [user, made ? secret("url", { url: made.value }) : hold(ref(url), "the call")];
        },
      });
      await world.converge(at("ann", "1"), { calls });
      await setRollout(world, web);
      const before = valuesOf(await world.get(admin));
      for (const spec of [at("ann", "2"), at("bob", "1")])
        expect(verdict(await world.reconcile(spec, { calls, maxRestarting: 1 }))).toContain("awaiting-turn app");
      expect([valuesOf(await world.get(admin)), dropped]).toEqual([before, []]);
      await world.reconcile(at("bob", "1"), { calls, maxRestarting: 1, turn: "granted" });
      expect(dropped).toEqual(["ann"]);
    },
  );

  scenario("no value is generated in place of a supplied one that has gone", async (world) => {
    const [supplied, web] = [secret("admin", { password: "chosen-by-the-user" }), deployment("web")];
    const spec = {
      objects: [web],
      stamps: [{ from: [ref(admin)], to: ref(web), key: "checksum" }],
      derive: (live: Live) => [secret("copy", { password: live.generated(AT) })],
    };
    await world.create(supplied, "user");
    await world.converge(spec);
    const stored = '{"v":1,"items":[["Secret/NAMESPACE/admin","password"]]}';
    expect((await world.get(world.owner)).metadata.annotations["kubeplan/supplied"]).toBe(
      stored.replace("NAMESPACE", world.owner.metadata.namespace),
    );
    await world.delete(admin);
    await world.reconcile({ objects: [], derive: () => [] });
    const outcome = await world.reconcile(spec);
    expect([verdict(outcome), outcome.writes]).toEqual([["waiting", "reference-missing admin"], []]);
    await world.patch(world.owner, { metadata: { annotations: { "kubeplan/supplied": null } } });
    await world.converge(spec);
    expect(valuesOf(await world.get(admin)).password).toMatch(/^\w{32}$/);
  });

  scenario("a user's Secret that lacks the key is told which key to add", async (world) => {
    await world.create(secret("admin", { pass: "chosen-by-the-user" }), "user");
    const { problems } = await world.reconcile({ objects: [settings], derive: (live) => (live.generated(AT), []) });
    expect(problems).toMatchObject([{ code: "not-ours", cause: expect.stringContaining("no value for password") }]);
  });
}
