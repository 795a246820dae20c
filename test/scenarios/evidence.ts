// Ready needs evidence, what is wrong is said on every pass, and `derive` sees what it asks for.
import { expect } from "vitest";
import { hold, type Live, type Send } from "kubeplan";
import { annotated, configMap, crd, deployment, OPEN, ref, secret, statefulSet } from "../support/manifests.js";
import { BRIEFLY, dependingOn } from "../support/situations.js";
import { notesOf, summary, verdict, type World } from "../support/world.js";
import type { Scenario } from "./scenario.js";

async function queueKind(world: World, properties: object = { spec: OPEN, status: OPEN }): Promise<any> {
  await world.define(crd(`${world.ns}.test`, "Queue", properties));
  return { apiVersion: `${world.ns}.test/v1`, kind: "Queue", metadata: { name: "jobs" }, spec: { depth: 1 } };
}

const readyOf = async (world: World) =>
  (await world.get(world.owner)).status.conditions.find(({ type }: any) => type === "Ready");

const MINUTE = 60_000;

export function evidence(scenario: Scenario): void {
  scenario("a custom resource with a status subresource is not ready before its first report", async (world) => {
    const queue = await queueKind(world);
    const spec = { objects: [queue], standardConditions: true };
    await world.converge(spec);
    expect(await readyOf(world)).toMatchObject({ status: "False", message: expect.stringContaining("not reported") });
    await world.patch(queue, { status: { consumers: 2 } }, "broker", "status");
    await world.converge(spec);
    expect(await readyOf(world)).toMatchObject({ status: "True" });
  });

  scenario("a custom resource that never reports is ready once it is marked kubeplan/no-status", async (world) => {
    const queue = await queueKind(world);
    const client = dependingOn(queue, world.ns, configMap("client"));
    expect(verdict(await world.reconcile([queue, client], BRIEFLY))).toEqual(["waiting", "not-ready jobs"]);
    const { unready } = await world.converge([annotated(queue, { "kubeplan/no-status": "true" }), client]);
    expect(unready).toEqual([]);
  });

  scenario("a misspelt path in kubeplan/ignore is reported on every pass, and a right one is not", async (world) => {
    const paths = "spec.replicas, spec.template.spec.containers[name=mian].image";
    const web = annotated(deployment("web"), { "kubeplan/ignore": paths });
    for (let pass = 0; pass < 2; pass++) {
      const { notes } = await world.converge([web]);
      expect(notes).toMatchObject([{ code: "ignores-nothing", cause: expect.stringContaining("[name=mian].image") }]);
      expect(notes[0]!.cause).not.toContain("replicas");
    }
  });

  scenario("a deadline counts from the cluster's times, so a new process does not start it again", async (world) => {
    const db = statefulSet("db");
    const spec = { objects: [db, dependingOn(db, world.ns, configMap("client"))], standardConditions: true };
    await world.reconcile(spec, BRIEFLY);
    const start = Date.parse((await world.get(db)).metadata.creationTimestamp);
    // No call is given `previous` or a snapshot, so each is the first of a process.
    const at = async (minutes: number) => {
      if (!world.backend.isReal) await world.backend.sleep(4 * MINUTE);
      return verdict(await world.reconcile(spec, { ...BRIEFLY, now: start + minutes * MINUTE }));
    };
    expect([await at(4), await at(8), await at(12), await at(16)]).toEqual([
      ["waiting", "not-ready db"],
      ["waiting", "not-ready db"],
      ["blocked", "deadline-exceeded db"],
      ["blocked", "deadline-exceeded db"],
    ]);
  });

  scenario("derive gets and lists a member in each version that it asks for", async (world) => {
    const group = `${world.ns}.test`;
    await world.define(crd(group, "Topic", undefined, { versions: ["v1", "v2"] }));
    const topic = {
      apiVersion: `${group}/v1`,
      kind: "Topic",
      metadata: { name: "news", labels: { a: "b" } },
      spec: {},
    };
    const derive = (live: Live) => {
      const [one, two] = ["v1", "v2"].map((each) => live.get({ ...ref(topic), apiVersion: `${group}/${each}` }));
      const [listed] = live.list({ apiVersion: `${group}/v2`, kind: "Topic", matchLabels: { a: "b" } });
      return [configMap("seen", { versions: [one, two, listed].map((each) => each?.apiVersion.slice(-2)).join() })];
    };
    await world.converge({ objects: [topic], derive });
    expect((await world.get(configMap("seen"))).data).toEqual({ versions: "v1,v2,v2" });
  });

  scenario("a status that changes before every request does not starve an owner that lists it", async (world) => {
    const queue = await queueKind(world);
    await world.create({ ...queue, metadata: { name: "jobs", labels: { a: "b" } } });
    let beat = 0;
    const beating: Send = async (request) => {
      await world.patch(queue, { status: { beat: beat++ } }, "broker", "status");
      return world.backend.send(request);
    };
    const derive = (live: Live) =>
      live
        .list<any>({ apiVersion: queue.apiVersion, kind: "Queue", matchLabels: { a: "b" } })
        .map(({ spec }) => configMap("copy", { depth: String(spec.depth) }));
    for (const depth of [1, 2]) {
      await world.patch(queue, { spec: { depth } });
      const outcome = await world.reconcile({ derive, standardConditions: true }, {}, beating);
      expect(summary(outcome)).toEqual({ state: "converged", problems: [] });
      expect((await world.get(configMap("copy"))).data).toEqual({ depth: String(depth) });
    }
  });

  scenario("a long reason reaches the owner's status in whole characters", async (world) => {
    for (const pad of ["", "-"]) {
      const derive = () => [hold(ref(secret("late")), pad + "𝄞".repeat(3000))];
      const outcome = await world.reconcile({ objects: [configMap("base")], derive, standardConditions: true });
      const { message } = await readyOf(world);
      expect([verdict(outcome), notesOf(outcome)]).toEqual([["waiting", "held late"], []]);
      expect(message).toContain(`${pad}𝄞`);
      expect(message).not.toMatch(/[\p{Surrogate}\uFFFD]/u);
    }
  });
}
