// Clusters in which one blueprint is installed and another is wanted, for properties of single plans.
import fc from "fast-check";
import { snapshot, type ApiObject, type Desired, type Snapshot, type SnapshotOptions } from "kubeplan";
import { blueprints, createCluster, desiredBy } from "kubeplan/testing";
import type { Blueprint, Cluster, OwnerKind, Reconciler } from "kubeplan/testing";
import { MANAGER, ownerFor } from "../../src/testing/arbitraries/blueprints.js";
import { CLUSTER, addFormerManagers, OBJECTS } from "../../src/testing/arbitraries/fixtures.js";
import { PLAN_OPTIONS } from "./plan-options.js";
import { RECONCILERS, right, THEMES } from "./subject.js";

const annotate = (annotations: Record<string, string>) => (cluster: Cluster, owner: ApiObject) =>
  void cluster.patch(owner, { metadata: { annotations } });

const backlog = Array.from({ length: 450 }, (_, index) => ({
  maker: { apiVersion: "cert-manager.io/v1", kind: "Certificate", namespace: "default", name: `host-${index}` },
  target: { apiVersion: "v1", kind: "Secret", namespace: "default", name: `host-${index}` },
  proof: { annotations: { "cert-manager.io/certificate-name": `host-${index}` } },
  doomed: false,
}));

/** What may have happened besides the change of spec. */
const MISFORTUNES = {
  "owner deleted": (cluster, owner) => cluster.delete(owner),
  "rival manager": annotate({ "kubeplan/manager": "rival" }),
  "damaged record": annotate({ "kubeplan/targets": "{" }),
  "long backlog": annotate({ "kubeplan/by-products": JSON.stringify({ v: 1, items: backlog }) }),
  "crowded owner": (cluster, owner) => {
    const used = Object.entries(owner.metadata.annotations ?? {})
      .flat()
      .join("").length;
    annotate({ pad: "x".repeat(256 * 1024 - used - "pad".length) })(cluster, owner);
  },
  "owner in another set": (cluster, { apiVersion, kind, metadata: { name, namespace } }) => {
    const labels = { "applyset.kubernetes.io/part-of": "another" };
    cluster.apply({ apiVersion, kind, metadata: { name, namespace, labels } }, { manager: MANAGER });
  },
  "edited by hand": (cluster) => {
    for (const each of cluster.list({ apiVersion: "v1", kind: "ConfigMap" }))
      if (each.data !== undefined && !each.immutable) cluster.patch(each, { data: { mode: "manual" } });
  },
} satisfies Record<string, (cluster: Cluster, owner: ApiObject) => void>;

/** How the snapshot may fall short. */
const BLIND_SPOTS = {
  "nothing listed": (objects) => [objects.filter(({ kind }) => kind !== "Secret"), { listed: [] }],
  "secrets forbidden": (objects) => [
    objects.filter(({ kind }) => kind !== "Secret"),
    { forbidden: [{ apiVersion: "v1", kind: "Secret" }] },
  ],
  stripped: (objects) => [objects.map((each) => ({ ...each, metadata: { ...each.metadata, managedFields: [] } })), {}],
} satisfies Record<string, (objects: ApiObject[]) => [ApiObject[], SnapshotOptions]>;

export interface Recipe {
  readonly kind: OwnerKind;
  readonly before: Blueprint;
  readonly after: Blueprint;
  /** Who installed `before`: nobody, the owner, or another one. */
  readonly installer: "nobody" | "one" | "two";
  readonly misfortune?: keyof typeof MISFORTUNES | undefined;
  readonly blindSpot?: keyof typeof BLIND_SPOTS | undefined;
}

const seldom = <T extends string>(table: Record<T, unknown>): fc.Arbitrary<T | undefined> =>
  fc.oneof(
    { arbitrary: fc.constant(undefined), weight: 3 },
    { arbitrary: fc.constantFrom(...(Object.keys(table) as T[])), weight: 1 },
  );

export const recipes: fc.Arbitrary<Recipe> = fc.oneof(
  ...Object.values(THEMES).map((parts) =>
    fc.record({
      kind: fc.constantFrom<OwnerKind>("App", "App", "Fleet", "ConfigMap"),
      before: blueprints(parts),
      after: blueprints(parts),
      installer: fc.constantFrom<Recipe["installer"]>("nobody", "one", "one", "one", "one", "two"),
      misfortune: seldom(MISFORTUNES),
      blindSpot: seldom(BLIND_SPOTS),
    }),
  ),
);

export interface Situation {
  readonly cluster: Cluster;
  /** The owner before its spec changed. */
  readonly outdated: ApiObject;
  readonly desired: Desired & { readonly objects: readonly ApiObject[] };
  readonly objects: readonly ApiObject[];
  readonly coverage: SnapshotOptions;
  readonly seen: Snapshot;
  readonly options: typeof PLAN_OPTIONS & { readonly now: string; readonly sleep: (ms: number) => void };
}

const bare = createCluster({ ...CLUSTER, objects: OBJECTS });

/** `install` is the controller that installs the earlier blueprint. */
export async function arrange(recipe: Recipe, install: Reconciler = RECONCILERS.caching): Promise<Situation> {
  const { kind, before, after, installer, misfortune, blindSpot } = recipe;
  const cluster = bare.fork();
  const manifest = ownerFor(before, kind);
  cluster.apply(manifest);
  addFormerManagers(cluster, before.succeeds && manifest);
  if (installer !== "nobody") {
    const environment = { now: cluster.now, sleep: async (ms: number) => cluster.advance(ms), cached: cluster.list };
    await install(cluster.apply(ownerFor(before, kind, installer)), cluster.send, environment);
    cluster.advance(10_000);
  }
  const outdated = cluster.get(manifest)!;
  const changed = cluster.apply(ownerFor(after, kind));
  if (misfortune !== undefined) MISFORTUNES[misfortune](cluster, changed);
  cluster.log.length = 0;

  const [objects, coverage] = blindSpot === undefined ? [cluster.list(), {}] : BLIND_SPOTS[blindSpot](cluster.list());
  const desired = desiredBy(cluster.get(manifest) ?? changed);
  const options = { ...PLAN_OPTIONS, now: cluster.now(), sleep: cluster.advance };
  return { cluster, outdated, desired, objects, coverage, seen: right(snapshot(objects, coverage)), options };
}
