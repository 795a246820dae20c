// kubeplan as the laws see it, and what must hold of it besides them.
import assert from "node:assert/strict";
import { reconcile } from "kubeplan/run";
import { blueprintWorld, desiredBy } from "kubeplan/testing";
import type { Blueprint, Change, Cluster, LawOptions, OwnerKind, PartName, Reconciler } from "kubeplan/testing";
import { snapshot, type ApiObject } from "kubeplan";
import { PART_OF, setIdOf } from "../../src/model/format.js";
import { formatGroupKind, identityOf } from "../../src/model/ref.js";
import { MANAGER } from "../../src/testing/arbitraries/blueprints.js";
import { PLAN_OPTIONS } from "./plan-options.js";

export function right<T>(either: { _tag: "Left"; left: unknown } | { _tag: "Right"; right: T }): T {
  if (either._tag === "Left") throw new Error(JSON.stringify(either.left));
  return either.right;
}

export const RECONCILERS = {
  reading: (owner, send, { now, sleep }) => reconcile(desiredBy(owner), send, { ...PLAN_OPTIONS, now, sleep }),
  caching: (owner, send, { now, sleep, cached }) =>
    reconcile(desiredBy(owner), send, { ...PLAN_OPTIONS, now, sleep, snapshot: right(snapshot(cached())) }),
} satisfies Record<string, Reconciler>;

/** Parts that have to do with each other. */
export const THEMES = {
  workload: ["settings", "secret", "web", "stamp", "follower"],
  accounts: ["account", "token", "rbac", "secret"],
  certificates: ["certificates", "sweep", "web"],
  sharing: ["contribution", "remote", "status"],
  handover: ["found", "legacy", "fragment", "status"],
  containers: ["annex", "widget", "optional", "remote"],
  departures: ["settings", "child", "held", "claim"],
  misfits: ["misfit", "service", "exposure", "job", "remote"],
} satisfies Record<string, PartName[]>;

export interface Subject {
  readonly parts: readonly PartName[];
  readonly kind: OwnerKind;
  readonly mode: keyof typeof RECONCILERS;
}

export function lawOptions({ parts, kind, mode }: Subject): LawOptions<Blueprint> {
  const world = blueprintWorld(parts, kind);
  const ownerOf = (cluster: Cluster, blueprint: Blueprint) => cluster.get(world.owner(blueprint))!;
  return {
    ...world,
    reconcile: RECONCILERS[mode],
    always: {
      "every member is on the inventory": (cluster, blueprint) => assertFindable(cluster, ownerOf(cluster, blueprint)),
      "an entry stays while another owner's ledger has it": (_, __, { changes = [] }) =>
        changes.every(keepsOthersEntries),
    },
    invariants: {
      "what is declared is there": (cluster, blueprint, { converged }) => {
        if (converged) assertDeclared(cluster, ownerOf(cluster, blueprint));
      },
    },
  };
}

/** What the server or admission stores in place of what the blueprints say. */
const RESPELT: Record<string, string> = {
  "0.5": "500m",
  "short:1": "mirror.invalid/short:1",
  [btoa("pin-abcd")]: btoa("PIN-ABCD"),
};

/** A plain comparison that shares nothing with the planner's: each declared value is stored, and lists keep their order. */
function assertHolds(live: any, declared: any, path: string): void {
  if (Array.isArray(declared)) {
    let from = 0;
    for (const item of declared) {
      from = 1 + (live ?? []).findIndex((each: any, index: number) => index >= from && holds(each, item));
      assert(from > 0, `${path} lacks ${JSON.stringify(item)}, or has it out of order`);
    }
  } else if (typeof declared === "object") {
    for (const key in declared) assertHolds(live?.[key], declared[key], `${path}.${key}`);
  } else if (declared !== "outdated") assert.equal(live, RESPELT[declared] ?? declared, `${path} differs`);
}

function holds(live: any, declared: any): boolean {
  try {
    assertHolds(live, declared, "");
    return true;
  } catch {
    return false;
  }
}

function assertDeclared(cluster: Cluster, owner: any): void {
  const { objects, contributions = [], stamps = [], sweep = [], status } = desiredBy(owner);
  const choiceOf = (object: any, key: string) => object?.metadata.annotations?.[`kubeplan/${key}`];
  for (const { stringData, ...manifest } of structuredClone(objects) as any[]) {
    const [live, name] = [cluster.get(manifest) as any, `${manifest.kind} ${manifest.metadata.name}`];
    if (live === undefined && choiceOf(manifest, "optional")) continue;
    assert(live !== undefined && live.metadata.deletionTimestamp === undefined, `${name} is absent`);
    if (choiceOf(manifest, "create-only")) continue;
    if (stringData)
      manifest.data = Object.fromEntries(Object.entries<string>(stringData).map(([k, v]) => [k, btoa(v)]));
    if (choiceOf(manifest, "ignore"))
      [manifest.data, manifest.spec].forEach((part) => ["mode", "replicas"].forEach((key) => delete part?.[key]));
    assertHolds(live, manifest, name);
  }
  for (const { target, entries } of contributions) {
    const accounts = cluster.list({ namespace: "default", ...target });
    assert(accounts.length > 0, "a contribution has no target");
    for (const entry of entries)
      for (const each of accounts) assertHolds(each.imagePullSecrets, [entry], "pull secrets");
  }
  for (const { from, to, key, value } of stamps) {
    const workload = cluster.get(to)!;
    if (value !== "resourceVersion" || objects.some((each) => each.kind === to.kind && choiceOf(each, "create-only")))
      continue;
    assert.equal(workload.metadata.annotations?.[key], cluster.get(from[0]!)?.metadata.resourceVersion ?? "absent");
  }
  for (const selection of sweep) assert.deepEqual(cluster.list(selection), [], "a leftover was not swept");
  if (typeof status === "object") for (const part of [status].flat()) assertHolds(owner.status, part, "status");
}

/** A complete cache would find a member by its label alone, and so hide an inventory that has lost it. */
function assertFindable(cluster: Cluster, owner: ApiObject | undefined): void {
  if (owner === undefined) return;
  const recorded = (key: string): string[] =>
    owner.metadata.annotations?.[`applyset.kubernetes.io/${key}`]?.split(",") ?? [];
  const set = setIdOf(identityOf(owner));
  for (const object of cluster.list()) {
    const { labels, managedFields, namespace, name } = object.metadata;
    if (labels?.[PART_OF] !== set || !managedFields?.some(({ manager }) => manager === MANAGER)) continue;
    // The fault `restore` copies members there. What is being deleted need not be found again.
    if (namespace === "restored" || object.metadata.deletionTimestamp) continue;
    const places = [undefined, owner.metadata.namespace, ...recorded("additional-namespaces")];
    const isListed = recorded("contains-group-kinds").includes(formatGroupKind(identityOf(object)));
    assert(isListed && places.includes(namespace), `${object.kind} ${name} is not`);
  }
}

function keepsOthersEntries({ before, after }: Change): boolean {
  const ledgers = Object.entries(after?.metadata.annotations ?? {}).flatMap(([key, text]) =>
    key.startsWith("kubeplan/ledger.") && before?.metadata.annotations?.[key] === text ? text : [],
  );
  const entriesOf = (account: any): string[] => account?.imagePullSecrets?.map(JSON.stringify) ?? [];
  return entriesOf(before).every((entry) => entriesOf(after).includes(entry) || !ledgers.join().includes(entry));
}
