// Each dimension of the input on its own. An entry takes a size and returns the call to time.
import type { ApiObject, Desired, Plan, Snapshot } from "../../src/index.js";
import { call } from "../../src/model/live.js";
import { applyPlan, explain, objectsOf, plan, snapshot, withEvent, withList } from "../harness/library.js";
import { times } from "./random.js";
import { MANAGER, NOW, orThrow } from "./workload.js";

type Spec = Partial<Desired>;
type Dimension = readonly [from: number, prepare: (size: number) => () => unknown];

const OPTIONS = { now: NOW, entropy: "the bench's own entropy" };
const core = (kind: string, name: string, rest: object = {}, metadata: object = {}): ApiObject => ({
  apiVersion: "v1",
  kind,
  metadata: { name, namespace: "default", ...metadata },
  ...rest,
});
const stored = (object: ApiObject): ApiObject => ({
  ...object,
  metadata: { ...object.metadata, uid: `uid-${object.metadata.name}`, resourceVersion: "1" },
});
const refTo = ({ apiVersion, kind, metadata: { name } }: ApiObject) => ({ apiVersion, kind, name });
const maps = (size: number, value = "a", stem = "map"): ApiObject[] =>
  times(size, (index) => core("ConfigMap", `${stem}-${index}`, { data: { value } }));
const keys = (size: number, value: string): Record<string, string> =>
  Object.fromEntries(times(size, (index) => [`key-${index}`, value]));
const workload = (name: string, pod: object = {}, image = "app:1"): ApiObject => {
  const template = { metadata: { labels: { app: name } }, spec: { containers: [{ name: "main", image }], ...pod } };
  return core("Deployment", name, {
    apiVersion: "apps/v1",
    spec: { selector: { matchLabels: { app: name } }, template },
  });
};
const workloads = (size: number, image?: string): ApiObject[] =>
  times(size, (index) => workload(`app-${index}`, {}, image));

const OWNER = stored(core("ConfigMap", "owner"));
const ACCOUNT = stored(core("ServiceAccount", "shared"));
const desiredBy = (spec: Spec): Desired => ({
  manager: MANAGER,
  owner: OWNER,
  objects: [],
  policy: { allowEmpty: true },
  ...spec,
});

function installed(spec: Spec, others: readonly ApiObject[]): Snapshot {
  const empty = orThrow(snapshot([OWNER, ACCOUNT, ...others]));
  return applyPlan(empty, orThrow(plan(empty, desiredBy(spec), OPTIONS)), OPTIONS);
}

/** Plans the way from one spec to another. */
function changing(before: Spec, after: Spec, others: readonly ApiObject[] = []): () => unknown {
  const [state, desired] = [installed(before, others), desiredBy(after)];
  if (orThrow(plan(state, desired, OPTIONS)).steps.length === 0) throw new Error("There is nothing to plan");
  return () => plan(state, desired, OPTIONS);
}

const pullSecrets = (names: readonly string[], target: object = refTo(ACCOUNT)) =>
  ({ target, path: ["imagePullSecrets"], entries: names.map((name) => ({ name })) }) as NonNullable<
    Desired["contributions"]
  >[number];
const names = (size: number, from = 0): string[] => times(size, (index) => `name-${from + index}`);

export const DIMENSIONS: Readonly<Record<string, Dimension>> = {
  "Entries in one contribution": [
    400,
    (size) =>
      changing({ contributions: [pullSecrets(names(size))] }, { contributions: [pullSecrets(names(size, size / 2))] }),
  ],
  "Contributions to one list": [
    250,
    (size) =>
      changing(
        { contributions: names(size).map((name) => pullSecrets([name])) },
        { contributions: names(size, size / 2).map((name) => pullSecrets([name])) },
      ),
  ],
  "Targets of one contribution": [
    250,
    (size) => {
      const target = { apiVersion: "v1", kind: "ServiceAccount", matchLabels: { a: "b" } };
      const accounts = names(size).map((name) => stored(core("ServiceAccount", name, {}, { labels: { a: "b" } })));
      return changing(
        { contributions: [pullSecrets(["a"], target)] },
        { contributions: [pullSecrets(["b"], target)] },
        accounts,
      );
    },
  ],
  "Workloads stamped from one ConfigMap, and its size": [
    100,
    (size) => {
      const spec = (letter: string): Spec => {
        const source = core("ConfigMap", "large", { data: { text: letter.repeat(2000 * size) } });
        return {
          objects: [source, ...workloads(size)],
          stamps: workloads(size).map((each) => ({ from: [refTo(source)], to: refTo(each), key: "stamp" })),
        };
      };
      return changing(spec("a"), spec("b"));
    },
  ],
  "Sources of one stamp": [
    250,
    (size) => {
      const spec = (value: string): Spec => ({
        objects: [...maps(size, value), workload("app")],
        stamps: [{ from: maps(size).map(refTo), to: refTo(workload("app")), key: "stamp" }],
      });
      return changing(spec("a"), spec("b"));
    },
  ],
  "Changed keys of a Secret, explained": [
    750,
    (size) => {
      const spec = (value: string): Spec => ({ objects: [core("Secret", "keys", { stringData: keys(size, value) })] });
      const planned = orThrow(plan(installed(spec("a"), []), desiredBy(spec("b")), OPTIONS));
      return () => explain(planned, { showSecrets: true });
    },
  ],
  "Changed keys of a ConfigMap": [
    1000,
    (size) => {
      const spec = (value: string): Spec => ({ objects: [core("ConfigMap", "keys", { data: keys(size, value) })] });
      return changing(spec("a"), spec("b"));
    },
  ],
  "Fragments of one object": [
    250,
    (size) =>
      changing({}, { objects: times(size, (index) => core("ConfigMap", "one", { data: { [`key-${index}`]: "a" } })) }),
  ],
  Namespaces: [
    250,
    (size) => changing({}, { objects: names(size).map((namespace) => core("ConfigMap", "one", {}, { namespace })) }),
  ],
  "Renamed members": [500, (size) => changing({ objects: maps(size) }, { objects: maps(size, "a", "new") })],
  "Members that depend on one": [
    500,
    (size) => {
      const annotations = { "config.kubernetes.io/depends-on": "apps/namespaces/default/Deployment/app" };
      return changing(
        {},
        { objects: [workload("app"), ...names(size).map((name) => core("ConfigMap", name, {}, { annotations }))] },
      );
    },
  ],
  "Volumes of one workload": [
    250,
    (size) => {
      const spec = (stem: string): Spec => ({
        objects: [
          ...maps(size, "a", stem),
          workload("app", {
            volumes: maps(size, "a", stem).map(({ metadata: { name } }) => ({ name, configMap: { name } })),
          }),
        ],
      });
      return changing(spec("old"), spec("new"));
    },
  ],
  "Members of one rollout": [
    100,
    (size) =>
      changing(
        { objects: workloads(size) },
        { objects: workloads(size, "app:2"), rollouts: [{ members: workloads(size).map(refTo) }] },
      ),
  ],
  "Objects that derive reads and returns": [
    250,
    (size) => {
      const sources = maps(size, "a", "source").map(stored);
      return changing(
        {},
        {
          derive: (live) =>
            sources.map((each, index) =>
              core("ConfigMap", `copy-${index}`, { data: live.get<ApiObject>(refTo(each))?.data }),
            ),
        },
        sources,
      );
    },
  ],
  "Generated values": [
    100,
    (size) =>
      changing(
        {},
        {
          derive: (live) =>
            names(size).map((secret) =>
              core("Secret", `${secret}-url`, { stringData: { url: live.generated({ secret, key: "password" }) } }),
            ),
        },
      ),
  ],
  "Calls that are due, and their results": [
    100,
    (size) => {
      const calls = names(size).map((id) => call("make", { id, input: { id }, after: [refTo(ACCOUNT)], undo: "drop" }));
      return changing({}, { derive: (live) => calls.filter((each) => !live.result(each)) });
    },
  ],
  "Calls to undo": [
    100,
    (size) => changing({ derive: () => names(size).map((id) => call("make", { id, undo: "drop" })) }, {}),
  ],
  "Rollouts of two members": [
    100,
    (size) => {
      const refs = workloads(2 * size).map(refTo);
      const rollouts = times(size, (index) => ({ members: refs.slice(2 * index, 2 * index + 2) }));
      return changing({ objects: workloads(2 * size) }, { objects: workloads(2 * size, "app:2"), rollouts });
    },
  ],
  "Owners in one snapshot, each planned once": [
    100,
    (size) => {
      const owners = names(size).map((name) => stored(core("ConfigMap", name)));
      const specs = owners.map((owner) => desiredBy({ owner, objects: maps(4, "a", `of-${owner.metadata.name}`) }));
      const state = specs.reduce(
        (each, spec) => applyPlan(each, orThrow(plan(each, spec, OPTIONS)), OPTIONS),
        orThrow(snapshot(owners)),
      );
      return () => specs.map((spec) => plan(state, spec, OPTIONS));
    },
  ],
  "Sweeps, and their leftovers": [
    100,
    (size) => {
      const leftovers = names(size).map((name) => stored(core("ConfigMap", name, {}, { labels: { name } })));
      return changing(
        {},
        { sweep: names(size).map((name) => ({ apiVersion: "v1", kind: "ConfigMap", matchLabels: { name } })) },
        leftovers,
      );
    },
  ],
  "Events, each followed by a plan on an older snapshot": [
    500,
    (size) => {
      const [live, desired] = [maps(size * 40).map(stored), desiredBy({ objects: maps(1, "a", "wanted") })];
      return () => {
        const older = orThrow(snapshot([OWNER, ...live.slice(0, 20_000)]));
        live.slice(0, size).reduce((state, object) => {
          plan(older, desired, OPTIONS);
          return orThrow(withEvent(state, { type: "MODIFIED", object: { ...object } }));
        }, older);
      };
    },
  ],
};

/** V8 keeps a Map's deleted keys until it next rehashes, so to create one name again and again would time that instead. */
function creatingInTurn(state: Snapshot): () => unknown {
  const plans = maps(500, "a", "wanted").map((each) => orThrow(plan(state, desiredBy({ objects: [each] }), OPTIONS)));
  let turn = 0;
  return () => applyPlan(state, plans[turn++ % plans.length] as Plan, OPTIONS);
}

/** These should not grow at all. Each takes the size of the cluster around it. */
export const BYSTANDERS: Readonly<Record<string, (size: number) => () => unknown>> = {
  "applyPlan of one create": (size) => creatingInTurn(orThrow(snapshot([OWNER, ...maps(size).map(stored)]))),
  "The same after a relist": (size) => {
    const [live, watch] = [[OWNER, ...maps(size).map(stored)], { apiVersion: "v1", kind: "ConfigMap" }];
    const listed = orThrow(withList(orThrow(snapshot([], { listed: [] })), watch, live));
    return creatingInTurn(orThrow(withList(listed, watch, objectsOf(listed))));
  },
};
