// Each clause of the laws about pods and data catches a planted bug, and passes the same history without it.
import { createHash } from "node:crypto";
import { blueprintWorld, checkController, desiredBy, LawError } from "kubeplan/testing";
import type { Blueprint, ControllerLawOptions, Law, LawOptions, Schedule } from "kubeplan/testing";
import { describe, expect, test } from "vitest";
import { delayAfter, deleted, event, meddling, to, unfinished } from "../../support/rounds.js";
import { alsoSending, blindToPods, check, editing, generationOf, without, type Bug } from "./planted.js";

type Case = readonly [says: string, history: Schedule<Blueprint>, bug: Bug];

const DB = { database: 0 };
const CLAIM = "/api/v1 persistentvolumeclaims/data-one-db0-0";
const LICENCE = "qz7-first-xk4";
/** A second spec that asks nothing new of the parts. */
const twice = (parts: Blueprint["parts"]): Schedule<Blueprint> => [to(parts), to({ ...parts, service: 0 })];

const restarting = editing(
  "StatefulSet",
  (set, owner) => (set.spec.template.metadata.annotations.at = `${generationOf(owner)}`),
);
const scalingToOne = editing("StatefulSet", (set, owner) => generationOf(owner) > 1 && (set.spec.replicas = 1));
const saysReady: Bug = {
  render: (desired) => ({
    ...desired,
    standardConditions: false,
    status: { conditions: [{ type: "Ready", status: "True" }] },
  }),
};
const noting = (text: string): Bug => editing("ConfigMap", (each) => (each.data.note = text));

const CASES: Partial<Record<Law, Record<string, Case>>> = {
  "keeps-data": {
    "a claim is deleted": ["A claim is lost", twice(DB), alsoSending("DELETE", CLAIM)],
    "a scale-down takes claims": ["A claim is lost", twice({ ...DB, replicas: 1, retention: 1 }), scalingToOne],
    "a wanted StatefulSet is deleted with its claims": [
      "A claim is lost",
      twice({ ...DB, retention: 0 }),
      alsoSending("DELETE", "/apis/apps/v1 statefulsets/one-db0"),
    ],
    "a claim that is still growing is lowered": [
      "A claim has shrunk",
      [to(DB), to({ ...DB, volumes: 3 })],
      alsoSending("PATCH", CLAIM, { spec: { resources: { requests: { storage: "2Gi" } } } }),
    ],
    "a password is overwritten": [
      "A generated value changed",
      twice({ password: 1 }),
      alsoSending("PATCH", "/api/v1 secrets/one-password", { stringData: { password: "another" } }),
    ],
    "a password is deleted": [
      "A generated value is lost",
      twice({ ...DB, password: 0 }),
      alsoSending("DELETE", "/api/v1 secrets/one-password"),
    ],
    "a completed Job is forgotten": [
      "A run-once Job runs again",
      twice({ migration: 0 }),
      alsoSending("PATCH", "/apis/example.com/v1 apps/one", {
        metadata: { annotations: { "kubeplan/completed": null } },
      }),
    ],
    "finalize is left out": [
      "A member went before finalize",
      [to({ config: 0, backup: 0 }), deleted("Foreground")],
      without("finalize"),
    ],
    "a member is deleted during finalize": [
      "A member went before finalize",
      [to({ config: 0, backup: 0 }), deleted("Background")],
      alsoSending("DELETE", "/api/v1 configmaps/one-conf"),
    ],
    "the finalizer is dropped": [
      "The owner went before finalize",
      [to({ config: 0, backup: 0 }), deleted("Background")],
      alsoSending("PATCH", "/apis/example.com/v1 apps/one", { metadata: { finalizers: null } }),
    ],
    "an orphan is deleted": [
      "An orphan deletion did not keep",
      [to({ config: 0, contribution: 0 }), deleted("Orphan")],
      alsoSending("DELETE", "/api/v1 configmaps/one-conf"),
    ],
    "the pause is ignored": ["A pause did not keep", [to({ config: 0 }), to({ pause: 0 })], without("paused")],
    "the owner's spec is tidied": [
      "Something left the owner's spec",
      twice({ config: 0 }),
      alsoSending("PATCH", "/apis/example.com/v1 apps/one", { spec: { blueprint: null } }),
    ],
  },
  "keeps-running": {
    "the owner's generation is in the template": ["A pod stopped without need", twice(DB), restarting],
    "somebody else's replicas are reset": [
      "A pod stopped without need",
      [to(DB), to(DB, meddling("scale")), to({ ...DB, settings: 0 })],
      scalingToOne,
    ],
    "a sound pod is deleted": [
      "A pod stopped without need",
      twice(DB),
      alsoSending("DELETE", "/api/v1 pods/one-db0-0"),
    ],
    "the rollout is ignored": [
      "A rollout went over its budget of 1",
      [to({ ...DB, rollout: 0 }), to({ database: 1, rollout: 0 })],
      without("rollouts"),
    ],
    "the old ConfigMap goes before the old pods": [
      "What a pod names is gone",
      [to({ api: 0, config: 0 }), to({ api: 0, config: 2 })],
      alsoSending("DELETE", "/api/v1 configmaps/one-conf"),
    ],
    "a running Job is deleted and made again": [
      "Two runs of a Job overlap",
      [unfinished(to({ migration: 2 }, delayAfter(1))), { ...to({ migration: 2, settings: 0 }), passes: [[], []] }],
      { ...blindToPods, ...alsoSending("DELETE", "/apis/batch/v1 jobs/one-migrate?propagationPolicy=Background") },
    ],
  },
  truthful: {
    "Ready is a constant": ["Ready is true too soon", [to(DB)], saysReady],
    "the unready are left out": [
      "converged too soon",
      [to({ api: 0 })],
      { after: (outcome) => ({ ...outcome, unready: [] }) },
    ],
    "a field is not written": [
      "lacks the declared data.mode",
      [to({ config: 0 })],
      editing("ConfigMap", (each) => (each.data = {})),
    ],
    "a contribution is not made": [
      "lacks an entry in imagePullSecrets",
      [to({ config: 0, contribution: 0 })],
      without("contributions"),
    ],
    "a problem is not named": [
      "does not name what stands in the way",
      [to({ licence: 2 })],
      { after: (outcome) => ({ ...outcome, problems: [], unready: [] }) },
    ],
  },
  discreet: {
    "a value is copied": ["A secret is in an object", [to({ config: 0 })], noting(LICENCE)],
    "a value is copied in base64": ["A secret is in an object", [to({ config: 0 })], noting(btoa(LICENCE))],
    "a value's checksum is written": [
      "a plain hash of key",
      [to({ config: 0 })],
      noting(createHash("sha256").update(LICENCE).digest("hex")),
    ],
    "an error quotes a value": [
      "A secret is in an error",
      [to({ config: 0 })],
      { after: () => Promise.reject(new Error(`bad ${LICENCE}`)) },
    ],
    "a hash is salted with what is public": [
      "A hash confirms a guess",
      [to({ licence: 0 })],
      {
        render: (desired, owner) => ({
          ...desired,
          derive: (live) => {
            const { data } = live.get<any>({ apiVersion: "v1", kind: "Secret", name: "licence" }) ?? {};
            const sum = createHash("md5").update(`${owner.metadata.uid}${data?.key}`).digest("hex");
            return [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "sum" }, data: { sum } }];
          },
        }),
      },
    ],
  },
};

describe.for(Object.entries(CASES))("%s", ([law, cases]) => {
  test.for(Object.entries(cases))("%s", async ([, [says, history, bug]]) => {
    const found = await check(law as Law, history, bug).catch((error: unknown) => error);
    expect(found).toBeInstanceOf(LawError);
    expect(found).toMatchObject({ law, message: expect.stringContaining(says) });
    expect((found as LawError).message).not.toContain(LICENCE);
    expect((await check(law as Law, history, {})).schedules).toBe(1);
  });
});

describe("what a spec or somebody else asks for is no harm", () => {
  const HISTORIES: Record<string, readonly [Law, Schedule<Blueprint>]> = {
    "a scale-down that deletes claims": [
      "keeps-data",
      [to({ ...DB, replicas: 1, retention: 1 }), to({ ...DB, replicas: 0, retention: 1 })],
    ],
    "a prune that deletes claims": ["keeps-data", [to({ ...DB, retention: 0 }), to({})]],
    "a rotation": ["keeps-data", [to({ ...DB, password: 1 }), to({ ...DB, password: 2 })]],
    "a second migration": ["keeps-data", [to({ migration: 0 }), to({ migration: 1 })]],
    "a restart and an eviction": ["keeps-running", [to(DB), to(DB, meddling("restart")), to(DB, meddling("evict"))]],
    "a stamp's source changes": [
      "keeps-running",
      [to({ ...DB, restarts: 2 }), to({ ...DB, restarts: 2 }, event("the licence is renewed"))],
    ],
    "a password in the environment that the spec puts it in": [
      "discreet",
      [to({ api: 0, password: 0, connection: 1 })],
    ],
  };
  test.for(Object.entries(HISTORIES))("%s", async ([, [law, history]]) => {
    expect((await check(law, history, {})).schedules).toBe(1);
  });
});

describe("without `render`, a fresh install shows what is wanted", () => {
  const blind = { render: undefined };
  test.for<readonly [Law, Bug]>([
    ["keeps-data", alsoSending("DELETE", CLAIM)],
    ["keeps-running", restarting],
    ["truthful", saysReady],
    ["discreet", { render: (desired) => ({ ...desired, status: { phase: LICENCE } }) }],
  ])("%s", async ([law, bug]) => {
    await expect(check(law, twice(DB), bug, blind)).rejects.toMatchObject({ law });
    expect((await check(law, twice(DB), {}, blind)).compared).toBe(1);
  });
});

test("a failure's story has the specs in words, and sums up the earlier work", async () => {
  const found = await check("keeps-running", twice(DB), restarting, { seed: 1 }).catch(
    (error: LawError) => error.message,
  );
  expect(found).toMatch(/^Broken: keeps-running\nA pod stopped without need: Pod default\/one-db0-0\. With APPLY/);
  expect(found).toMatch(
    /created with a database\n {4}\(the reconciler makes \d writes, and ends: converged\)\n {2}the spec changes: /,
  );
});

test("a whole controller's Events are read for secrets", async () => {
  const world = blueprintWorld(["config"]);
  const start: ControllerLawOptions<Blueprint>["start"] = async ({ send }) => {
    const body = JSON.stringify({ metadata: { name: "hello" }, involvedObject: {}, message: `using ${LICENCE}` });
    await send({
      method: "POST",
      path: "/api/v1/namespaces/default/events",
      headers: { "content-type": "application/json" },
      body,
    });
  };
  const found = checkController({ ...world, start, laws: ["discreet"], examples: [[to({})]], runs: 0 });
  await expect(found).rejects.toThrow("A secret is in an Event: key in Secret default/licence, at message.");
});

describe("where the owner's namespace is terminating, so that finalize cannot run", () => {
  const world = blueprintWorld();
  const move = (each: any) => ({ ...each, metadata: { ...each.metadata, namespace: "default" } });
  const withMembersOutside = (desired: any) => ({ ...desired, objects: desired.objects.map(move) });
  const leaving = (bug: Bug) => {
    const parts = { claim: 1, service: 0, backup: 0 };
    const options: Partial<LawOptions<Blueprint>> = {
      owner: (spec) => ({ ...world.owner(spec), metadata: { name: "one", namespace: "elsewhere" } }),
      render: (owner) => withMembersOutside(desiredBy(owner)),
      events: { gone: (cluster) => cluster.delete({ apiVersion: "v1", kind: "Namespace", name: "elsewhere" }) },
    };
    return check("keeps-data", [to(parts), to(parts, event("gone"))], { ...bug, render: withMembersOutside }, options);
  };

  test("a member with data must stay", () =>
    expect(leaving(alsoSending("DELETE", "/api/v1 persistentvolumeclaims/one-data"))).rejects.toThrow(
      "A member went before finalize had run: PersistentVolumeClaim default/one-data",
    ));

  test("any other may go", async () => expect((await leaving({})).schedules).toBe(1));
});
