// A preview never passes for harmless when deploying the code stops pods. The in-memory pods are the judge.
import { call, explainPreview, hold } from "kubeplan";
import { previewController } from "kubeplan/controller";
import { expect, it } from "vitest";
import { findingsOf } from "../../../src/explain/preview.js";
import { configMap, deployment, job, ref, secret, statefulSet } from "../../support/manifests.js";
import { image } from "../../support/pods.js";
import { APP, app, setUp, status } from "./support.js";

const db = (tag: string, parts: any = {}) => statefulSet("db", { container: image(tag), ...parts });
const web = (tag: string, parts: any = {}) => deployment("web", { container: image(tag), ...parts });
const [DB, WEB, PREPARE] = [ref(db("1")), ref(web("1")), call("prepare")];
const migration = job("migrate", { metadata: { annotations: { "kubeplan/run-once": "true" } } });
const afterMigration = { metadata: { annotations: { "config.kubernetes.io/depends-on": "batch/Job/migrate" } } };
const settings = (value: string) => configMap("settings", { value });
const stampOf = (source: any, more = {}) => [{ from: [ref(source)], to: DB, key: "example.com/stamp", ...more }];
const calls = { prepare: () => "done", drop: () => {} };

async function upgrading(before: any, after: any, spec: any = {}) {
  const { cluster, clock, start } = setUp({ model: "full" });
  const render = (code: any) => (owner: any) => ({
    manager: "m",
    owner,
    objects: [],
    paused: owner.spec.paused,
    ...code,
  });
  cluster.apply(secret("users", { key: "value" }));
  cluster.apply(app("a"));
  const old = await start({ render: render(before), calls });
  await clock.advance(100_000);
  await old.stop();
  cluster.apply(app("a", { value: "1", ...spec }));
  const pods = () => cluster.list({ apiVersion: "v1", kind: "Pod" }).map(({ metadata }) => metadata.uid);
  return {
    cluster,
    preview: async (send = cluster.send) => {
      const { owners } = await previewController<any>({ kind: APP, render: render(after), send, clock, calls });
      const sections = new Set(owners.flatMap(findingsOf).map(({ section }) => section));
      return {
        owners,
        text: explainPreview({ owners }),
        alarms: ["deletes", "restarts", "unknown"].filter((each: any) => sections.has(each)),
      };
    },
    stopsPods: async () => {
      const running = pods();
      cluster.apply(app("a"));
      await start({ render: render(after), calls });
      await clock.advance(400_000);
      return running.some((uid) => !pods().includes(uid));
    },
  };
}

it.each<[string, any, any, string[], RegExp]>([
  [
    "a hold",
    { objects: [db("1")] },
    { derive: (live: any) => [PREPARE, live.result(PREPARE) ? db("2") : hold(DB, "preparing")] },
    ["unknown"],
    /StatefulSet is held by `derive`[^]*0 with restarts, 1 not fully previewed/,
  ],
  [
    "the result of a new call",
    { objects: [db("1")] },
    { derive: (live: any) => [PREPARE, db(live.result(PREPARE) ? "2" : "1")] },
    ["unknown"],
    /depends on the result of the call prepare/,
  ],
  [
    "the readiness of a new member",
    { objects: [db("1")] },
    { derive: (live: any) => [web("1"), db(live.readiness(WEB).state === "current" ? "2" : "1")] },
    ["unknown"],
    /Deployment is read by `derive`/,
  ],
  [
    "a member that changes",
    { objects: [db("1"), settings("1")] },
    { derive: (live: any) => [settings("2"), db(live.get(ref(settings("")))?.data.value ?? "1")] },
    ["unknown"],
    /ConfigMap is read by `derive`/,
  ],
  [
    "a label that changes",
    { objects: [db("1"), settings("1")] },
    {
      derive: (live: any) => [
        configMap("settings", { value: "1" }, { labels: { tag: "2" } }),
        db(live.get(ref(settings("")))?.metadata.labels.tag ?? "1"),
      ],
    },
    ["unknown"],
    /ConfigMap is read by `derive`/,
  ],
  [
    "the pods of a new member",
    { objects: [db("1")] },
    {
      derive: (live: any) => [
        web("1"),
        db(live.list({ apiVersion: "v1", kind: "Pod", matchLabels: { app: "web" } }).length > 0 ? "2" : "1"),
      ],
    },
    ["unknown"],
    /Pod is read by `derive`/,
  ],
  [
    "a migration",
    { objects: [db("1")] },
    { objects: [migration, db("2", afterMigration)] },
    ["restarts"],
    /StatefulSet restarts, because .*image changes/,
  ],
  [
    "an earlier member of a rollout",
    { objects: [web("1"), db("1")] },
    { objects: [web("2"), db("2")], rollouts: [{ members: [WEB, DB] }] },
    ["restarts"],
    /after a wait, StatefulSet restarts/,
  ],
])("warns of a restart that comes after %s", async (_, before, after, alarms, text) => {
  const { preview, stopsPods } = await upgrading(before, after);
  expect(await preview()).toMatchObject({ alarms, text: expect.stringMatching(text) });
  expect(await stopsPods()).toBe(true);
});

it("says what restarts, goes and is undone once a pause ends", async () => {
  const before = { objects: [db("1"), settings("1")], derive: () => [call("prepare", { undo: "drop" })] };
  const { preview, stopsPods } = await upgrading(before, { objects: [db("2")] }, { paused: true });
  const { alarms, text } = await preview();
  expect([alarms, await stopsPods()]).toEqual([["deletes", "restarts"], true]);
  for (const what of ["StatefulSet restarts", "ConfigMap is deleted", "a call is undone"])
    expect(text).toContain(`once the pause ends, ${what}`);
});

it("says that a Deployment which somebody has paused will restart", async () => {
  const { cluster, preview } = await upgrading({ objects: [web("1")] }, { objects: [web("2")] });
  cluster.patch(web("1"), { spec: { paused: true } });
  expect((await preview()).text).toMatch(/after a wait, Deployment restarts, because .*image changes/);
});

it("does not vouch for a workload whose source it may not read", async () => {
  const code = { objects: [db("1")], stamps: stampOf(secret("users")) };
  const { cluster, preview } = await upgrading(code, { ...code, objects: [db("2")] });
  const send = async (request: any) => (request.path.includes("/secrets") ? status(403) : cluster.send(request));
  expect((await preview(send)).alarms).toEqual(["unknown"]);
});

const reading = (live: any) => [
  db(String(live.get(ref(secret("users"))).data.key.length)),
  call("prepare", { input: live.generated({ secret: "own", key: "password" }) }),
  ...(live.readiness(DB).state === "current" && live.result(PREPARE) ? [configMap("late")] : []),
];

it.each<[string, any, any, any?]>([
  [
    "a change that `derive` does not read",
    { derive: reading, objects: [settings("1")] },
    { derive: reading, objects: [settings("2")] },
  ],
  [
    "a pause with nothing behind it",
    { objects: [db("1"), settings("1")] },
    { objects: [db("1"), settings("2")] },
    { paused: true },
  ],
  [
    "a new source that is assumed current",
    { objects: [db("1")] },
    { objects: [db("1"), settings("1")], stamps: stampOf(settings(""), { assumeCurrent: true }) },
  ],
])("raises no alarm for %s", async (_, before, after, spec) => {
  const { preview, stopsPods } = await upgrading(before, after, spec);
  expect([(await preview()).alarms, await stopsPods()]).toEqual([[], false]);
});

it("shows no generated value in what comes later", async () => {
  const naming = (key: string) => ({
    derive: (live: any) => [
      db("1", { pod: { nodeSelector: { zone: "a", [live.generated({ secret: "s", key, alphabet: "xyz" })]: "on" } } }),
    ],
  });
  const { owners } = await (await upgrading(naming("one"), naming("two"), { paused: true })).preview();
  expect(JSON.stringify(owners[0]!.later)).toContain("nodeSelector");
  expect(JSON.stringify(owners[0]!.later)).not.toMatch(/[xyz]{8}/);
});

it("counts a call without a function as blocked, and a Secret's lost key as a delete", async () => {
  const before = { objects: [secret("own", { a: "1", b: "2" })] };
  const after = { objects: [secret("own", { a: "1" })], derive: () => [call("misspelt")] };
  const { text } = await (await upgrading(before, after)).preview();
  expect(text).toMatch(/Secret loses data.b[^]*names the call misspelt[^]*1 with deletes, 1 blocked/);
});
