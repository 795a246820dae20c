// The type checker runs most of these tests: `npm run typecheck:dev` fails if a line marked as an error compiles.
import { V1Deployment, type KubernetesObject } from "@kubernetes/client-node";
import fc from "fast-check";
import { getOrElseW } from "fp-ts/lib/Either.js";
import { permissions, plan, readinessOf, snapshot, watchesFor, withInterests } from "kubeplan";
import type { ApiObject, Desired, Json, KubeObject, Seen } from "kubeplan";
import { reconcile } from "kubeplan/run";
import { checkLaws, createCluster, type LawOptions, type Reconciler } from "kubeplan/testing";
import { expect, expectTypeOf, it } from "vitest";
import { definition, OPEN } from "../../src/testing/arbitraries/shapes.js";

interface AppSpec {
  replicas: number;
}
interface AppStatus {
  phase: string;
  counts?: { wanted: number; ready: number };
}
interface App extends KubernetesObject {
  spec: AppSpec;
  status?: AppStatus;
}

const crd = definition("example.com", "App", { spec: OPEN, status: OPEN });
const literal = { apiVersion: "example.com/v1", kind: "App", metadata: { name: "a", namespace: "default" } };
const manifest = (replicas: number): App => ({ ...literal, spec: { replicas } });
const app = manifest(3);
const base = { manager: "test", objects: [] };
const state = getOrElseW(() => expect.unreachable())(snapshot([crd]));
const { send } = createCluster({ objects: [crd] });

const render = (owner: App): Desired<App, AppStatus> => ({
  ...base,
  owner,
  status: ({ owner: { spec } }) => ({ phase: `wants ${spec.replicas}` }),
});

it("a status function gets the owner with its type", async () => {
  const cluster = createCluster({ objects: [crd] });
  const owner: App = { ...app, metadata: { ...literal.metadata, uid: cluster.apply(app).metadata.uid, generation: 1 } };
  await reconcile({ ...base, owner, status: ({ owner }) => ({ n: owner.spec.replicas + 1 }) }, cluster.send);
  expect(cluster.get(app)?.status).toEqual({ n: 4 });
});

it("every function takes a typed Desired", async () => {
  const desired = render(app);
  const plain: Desired = desired;
  const results = [
    plan(state, desired),
    permissions(desired, { snapshot: state }),
    watchesFor(desired, { snapshot: state }),
    withInterests(state, desired),
    plan(state, plain),
  ];
  expect(results.map(({ _tag }) => _tag)).not.toContain("Left");
  const tally = await checkLaws({
    specs: fc.nat(3),
    objects: [crd],
    owner: manifest,
    reconcile: (owner, send, environment) => reconcile(render(owner), send, environment),
    runs: 2,
    seed: 1,
  });
  expect(tally.compared).toBeGreaterThan(0);
});

it("readinessOf takes a client's model, and says so when it cannot judge", () => {
  const model = Object.assign(new V1Deployment(), { metadata: { name: "web", deletionTimestamp: new Date(0) } });
  expect(readinessOf(model).state).toBe("terminating");
  expect(readinessOf({ ...app, metadata: { name: "" } }).state).toBe("current");
  expect(readinessOf({ metadata: { name: "web" } }).state).toBe("unknown");
});

export function typedPrograms(): unknown[] {
  const typed = (status: Desired<App, AppStatus>["status"]) => status;
  const byHand: Reconciler<App> = async (owner) => void owner.spec.replicas;
  return [
    plan(state, { ...base, owner: app, status: ({ owner }) => ({ ...owner.status, n: owner.spec.replicas }) }),
    plan(state, { ...base, owner: { ...literal, spec: { n: 1 } }, status: ({ owner }) => ({ n: owner.spec.n + 1 }) }),
    // @ts-expect-error: the spec has no such field
    plan(state, { ...base, owner: app, status: ({ owner }) => ({ n: owner.spec.replcas }) }),
    // @ts-expect-error: the status has no such field
    plan<App, AppStatus>(state, { ...base, owner: app, status: { phse: 1 } }),
    // @ts-expect-error: an owner is an object
    plan(state, { ...base, owner: "app" }),
    typed([{ phase: "Up" }, { counts: { ready: 1 } }]),
    // @ts-expect-error: the status has no such field
    typed({ phse: 1 }),
    // @ts-expect-error: nor in a fragment
    typed([{ counts: { redy: 1 } }]),
    // @ts-expect-error: nor from a function
    typed(() => ({ phse: 1 })),
    typed(({ get }) => {
      const ref = { apiVersion: "apps/v1", kind: "Deployment", name: "web" };
      expectTypeOf(get(ref)).toEqualTypeOf<ApiObject | undefined>();
      expectTypeOf(get<V1Deployment>(ref)).toEqualTypeOf<V1Deployment | undefined>();
      // @ts-expect-error: a type has to be asked for
      const guessed: AppSpec | undefined = get(ref);
      return guessed && undefined;
    }),
    checkLaws({ specs: fc.nat(), owner: (): KubeObject => literal, reconcile: byHand }),
    // @ts-expect-error: this owner has no spec
    checkLaws({ specs: fc.nat(), owner: () => literal, reconcile: byHand }),
    checkLaws({ specs: fc.nat(), owner: manifest, reconcile: async (owner: App) => void owner }),
    typed(({ owner }: Seen<App>) => owner.status),
  ];
}

export function untypedPrograms(
  anything: any,
  loose: KubeObject,
  live: ApiObject[],
  laws: LawOptions<number>,
): unknown[] {
  const json = (value: Json | undefined) => ({ value });
  const status: Desired["status"] = ({ owner }) => json(owner.spec);
  const seen: Seen = {
    owner: literal,
    get: (ref) => live.find(({ metadata }) => metadata.name === ref.name),
    list: () => [],
    result: () => undefined,
    readiness: () => ({ state: "current", message: "" }),
    unready: [],
    blocked: [],
    notes: [],
  };
  const mixed = [
    { ...base, owner: { ...literal, spec: { n: 1 } }, status },
    { ...base, owner: app, namespace: "other" },
  ];
  const wrapped: typeof plan = (from, desired, options) => plan(from, desired, options);
  const argument: Parameters<typeof plan>[1] = {
    ...base,
    owner: { ...literal, spec: {} },
    status: ({ owner }) => json(owner.spec),
  };
  const desired: Desired = argument;
  const reconciler: Reconciler = async (owner: ApiObject) => void owner;
  const generic = <T extends KubeObject>(owner: T) =>
    plan(state, { ...base, owner, status: (all) => json(all.owner.spec) });
  expectTypeOf<Seen["owner"]>().toEqualTypeOf<ApiObject>();
  expectTypeOf<ReturnType<Seen["get"]>>().toEqualTypeOf<ApiObject | undefined>();
  return [
    typeof status === "function" && status(seen),
    mixed.map((each) => plan(state, each)),
    wrapped(state, desired),
    generic(app),
    plan(state, {
      ...base,
      owner: literal,
      status: ({ owner }) => ({ at: owner.metadata.generation, ...json(owner.status) }),
    }),
    plan(state, {
      ...base,
      owner: app,
      status: ({ owner }) => [json(owner), json(owner.spec), json(owner.metadata.creationTimestamp)],
    }),
    plan(state, { ...base, owner: app, status: (all: Seen) => json(all.owner) }),
    plan(state, { ...base, owner: loose, status: ({ owner }) => json(owner.spec) }),
    reconcile(
      { ...base, owner: anything, status: ({ owner }) => ({ all: owner.metadata.finalizers?.map((each) => each) }) },
      send,
    ),
    reconcile(anything, send),
    checkLaws<number>(laws),
    checkLaws({ ...laws, owner: manifest, reconcile: reconciler }),
    checkLaws({ specs: fc.nat(), owner: () => literal, reconcile: async (owner) => void json(owner.data) }),
  ];
}
