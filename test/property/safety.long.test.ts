// The laws in harder worlds: with admission, restores, foreign finalizers, a lying proxy, late writes and Jobs that fail.
import fc from "fast-check";
import { snapshot } from "kubeplan";
import { reconcile } from "kubeplan/run";
import {
  checkLaws,
  type Controller,
  type FaultName,
  type LawOptions,
  type Mutator,
  type Schedule,
} from "kubeplan/testing";
import { describe, expect, test } from "vitest";
import { APP_CRD, clusterRole, configMap, deployment, job, ref, secret } from "../support/manifests.js";
import { dependingOn } from "../support/situations.js";
import { right } from "./subject.js";

interface Shop {
  readonly config: "a" | "b";
  readonly value: string;
  readonly migration: "none" | "passes" | "fails";
  readonly web: boolean;
  readonly extras: boolean;
}

const shops: fc.Arbitrary<Shop> = fc.record({
  config: fc.constantFrom("a", "b"),
  value: fc.constantFrom("one", "two"),
  migration: fc.constantFrom("none", "none", "passes", "fails"),
  web: fc.constantFrom(true, true, false),
  extras: fc.boolean(),
});

function render({ config, value, migration, web, extras }: Shop) {
  const env = ["Z", "A"].map((name) => ({ name, value: "1" }));
  const container = { env, envFrom: [{ configMapRef: { name: config } }], ...(extras && { workingDir: "/" }) };
  const plain = deployment("web", { container });
  const gated = migration === "none" ? [plain] : [job(migration), dependingOn(job(migration), "default", plain)];
  return {
    objects: [
      configMap("stay"),
      ...(web ? [configMap(config, { value, ...(extras && { more: "x" }) }), ...gated] : []),
      ...(extras ? [secret("key", { password: value }), clusterRole("reader")] : []),
    ],
    stamps: web ? [{ from: [ref(configMap(config))], to: ref(plain), key: "example.com/config" }] : [],
  };
}

const rewriting: Mutator = (object: any) => {
  const copy = structuredClone(object);
  if (copy.kind === "Secret") copy.data.password = btoa(atob(copy.data.password).toUpperCase());
  if (copy.kind === "Deployment")
    copy.spec.template.spec.containers[0].env?.sort((a: any, b: any) => a.name.localeCompare(b.name));
  return copy;
};

/** Jobs start at once. Later the one called `fails` fails, and the other completes. */
const jobs: Controller[] = [0, 20_000].map((delayMs) => ({
  name: `jobs after ${delayMs}`,
  delayMs,
  watches: ({ before, object }) => before === undefined && object.kind === "Job",
  react: ({ object }, client) => {
    const type = object.metadata.name === "fails" ? "Failed" : "Complete";
    const status = delayMs === 0 ? { startTime: client.now() } : { conditions: [{ type, status: "True" }] };
    if (client.get(object)?.metadata.uid === object.metadata.uid)
      client.patch(object, { status }, { subresource: "status" });
  },
}));

const SHOP: LawOptions<Shop, any> = {
  specs: shops,
  objects: [APP_CRD],
  owner: (spec) => ({
    apiVersion: "kubeplan.test/v1",
    kind: "App",
    metadata: { name: "shop", namespace: "default" },
    spec,
  }),
  cluster: { controllers: jobs, without: ["workloads"] },
  reconcile: (owner, send, { now, sleep }) =>
    reconcile({ manager: "shop", owner, ...render(owner.spec as any) }, send, { now, sleep, waitMs: 100 }),
  always: {
    "nothing rolls before its migration is complete": (cluster) => {
      const needed = cluster.get(deployment("web"))?.metadata.annotations?.["config.kubernetes.io/depends-on"];
      const migration: any = needed && cluster.get(job(needed.split("/").at(-1)!));
      return !migration || migration.status?.conditions?.[0].type === "Complete";
    },
  },
  seed: 1,
  runs: 25,
};

const FULL: Shop = { config: "a", value: "one", migration: "none", web: true, extras: true };
type Round = Schedule<Shop>[number];
const to = (more: Partial<Shop>, passes: Round["passes"] = [], recovers = true): Round => ({
  change: { spec: { ...FULL, ...more } },
  passes,
  recovers,
});
const moments = Array.from({ length: 10 }, (_, at) => at);

async function holds(faults: FaultName[], more: Partial<LawOptions<Shop, any>> = {}): Promise<void> {
  expect((await checkLaws({ ...SHOP, faults, ...more })).compared).toBeGreaterThan(0);
}

describe("the laws hold", () => {
  test("with Jobs that run or fail", () => holds(["crash", "spec-change"]));

  test("with admission that rewrites", () =>
    holds(["crash", "lost-reply"], { cluster: { ...SHOP.cluster, admission: [rewriting] } }));

  test("behind a lying proxy", () =>
    holds(["lying-proxy", "owner-deleted"], {
      examples: moments.flatMap((at) =>
        (["read", "write"] as const).map((on) => [to({}), to({ extras: false }, [[{ kind: "lying-proxy", on, at }]])]),
      ),
    }));

  test("with writes that land late", () =>
    holds(["late-delivery", "owner-deleted"], {
      examples: moments.map((at) => [
        to({ extras: false }),
        to({}, [[{ kind: "late-delivery", on: "write", at }]], false),
        to({ extras: false }),
      ]),
    }));

  test("with foreign finalizers", () =>
    holds(["foreign-finalizer", "owner-deleted"], {
      examples: moments.map((object) => [
        to({}),
        to({ web: false }, [[{ kind: "foreign-finalizer", on: "read", at: 0, object }]]),
      ]),
    }));

  test("after a restore", () =>
    holds(["restore"], {
      examples: [true, false].map((elsewhere) => [to({}, [[{ kind: "restore", elsewhere }]]), to({ extras: false })]),
      reconcile: (owner, send, { now, sleep, cached }) =>
        reconcile({ manager: "shop", owner, ...render(owner.spec as any) }, send, {
          now,
          sleep,
          waitMs: 100,
          snapshot: right(snapshot(cached())),
        }),
    }));
});
