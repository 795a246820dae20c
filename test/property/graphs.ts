// Clusters in which one arbitrary reference graph is installed and a changed one is wanted.
import fc from "fast-check";
import type { ApiObject, Desired, PlanOptions, Policy, Ref, Seen, SnapshotOptions, Stamp } from "kubeplan";
import { reconcile } from "kubeplan/run";
import { createCluster, RefusedError, type Cluster } from "kubeplan/testing";
import {
  ANNEX,
  CHOICES,
  definition,
  GRAPH_OPTIONS,
  HOLD,
  HOME,
  LINKS,
  manifestOf,
  refTo,
  SHAPES,
  SWEPT,
} from "./graph-manifests.js";
import type { Node, Revision, Shape } from "./graph-manifests.js";

/** Shapes that have to do with each other. One that is listed twice comes twice as often. */
export const FAMILIES = {
  definitions: ["Widget", "Widget", "ConfigMap"],
  versions: ["Gizmo", "Gizmo", "Gizmo", "Gizmo", "Widget", "HorizontalPodAutoscaler", "ConfigMap"],
  stamps: ["Deployment", "Deployment", "ConfigMap", "Secret", "Service", "ResourceQuota"],
  workloads: ["Deployment", "StatefulSet", "Job", "ConfigMap", "PersistentVolumeClaim", "HorizontalPodAutoscaler"],
  accounts: ["ServiceAccount", "ServiceAccount", "Token", "Role", "RoleBinding", "ClusterRole", "Deployment"],
  certificates: ["Certificate", "Certificate", "Issuer", "Secret", "Deployment"],
  webhooks: ["ValidatingWebhookConfiguration", "Service", "Deployment", "Widget"],
  everything: SHAPES.filter((shape) => shape !== "Namespace" && shape !== "CustomResourceDefinition"),
} satisfies Record<string, Shape[]>;

/** Part of the spec before, after, or both. Numbers count among the nodes. */
interface Feature {
  readonly to: number;
  readonly only?: Revision | undefined;
}

export interface Graph {
  readonly ownerKind: "App" | "Fleet" | "ConfigMap";
  readonly ownerFate: "alive" | "not created" | "Background" | "Foreground" | "Orphan";
  /** Whether the earlier spec was installed, and whether its workloads then had time to start. */
  readonly past: "nothing" | "just installed" | "settled";
  readonly nodes: readonly Node[];
  readonly stamps: readonly (Feature & Pick<Stamp, "value" | "at"> & { readonly from: readonly number[] })[];
  readonly contributions: readonly (Feature & { readonly entry: string })[];
  readonly sweeps: readonly number[];
  readonly policy: Policy;
  readonly status: "none" | "fixed" | "function" | "conditions";
  /** `unlisted` has objects of some kinds, and does not know whether there are more. */
  readonly sight: "complete" | "listed" | "unlisted" | "partial" | "forbidden";
  /** Chooses the kinds that a partial snapshot lacks. */
  readonly unseen: readonly number[];
}

function weighted<const T extends string>(weights: Record<T, number>): fc.Arbitrary<T> {
  return fc.constantFrom(...Object.entries<number>(weights).flatMap(([key, count]) => Array<T>(count).fill(key as T)));
}

function oneIn<T>(count: number, value: fc.Arbitrary<T>): fc.Arbitrary<T | undefined> {
  return fc.oneof({ arbitrary: fc.constant(undefined), weight: count - 1 }, { arbitrary: value, weight: 1 });
}

const flag = (count: number) => oneIn(count, fc.constant(true)).map(Boolean);
const upTo = <T>(maxLength: number, item: fc.Arbitrary<T>) => fc.array(item, { maxLength });
const position = fc.nat(59);
const only = oneIn(5, fc.constantFrom<Revision>("before", "after"));
const links = fc.record({
  by: fc.constantFrom("field", "field", "field", "depends-on", "depends-on", ...LINKS),
  to: position,
  anywhere: flag(4),
  only,
});

function nodesOf(shapes: readonly Shape[], fate: fc.Arbitrary<Node["fate"]>, mostLinks: number): fc.Arbitrary<Node> {
  return fc.record({
    shape: fc.constantFrom(...shapes),
    fate,
    links: upTo(mostLinks, links),
    inAnnex: flag(8),
    otherVersion: weighted({ never: 2, always: 2, after: 1 }),
    choice: oneIn(3, fc.constantFrom("create-only", "ignore", ...(Object.keys(CHOICES) as (keyof typeof CHOICES)[]))),
    mishap: oneIn(8, fc.constantFrom("terminating", "deleted", "edited", "labelled")),
  });
}

const memberFates = weighted({
  same: 6,
  new: 8,
  changed: 7,
  departing: 5,
  found: 1,
  foreign: 3,
  absent: 1,
  misspelt: 1,
});
const containerFates = weighted({ same: 3, new: 2, changed: 5, departing: 1, foreign: 3, absent: 1 });

export function graphsOf(shapes: readonly Shape[]): fc.Arbitrary<Graph> {
  return fc.record({
    ownerKind: weighted({ App: 2, Fleet: 1, ConfigMap: 1 }),
    ownerFate: weighted({ alive: 20, "not created": 1, Background: 2, Foreground: 1, Orphan: 1 }),
    past: weighted({ settled: 5, "just installed": 1, nothing: 1 }),
    nodes: fc
      .tuple(
        nodesOf(["CustomResourceDefinition"], containerFates, 0),
        nodesOf(["Namespace"], containerFates, 1),
        fc.array(nodesOf(shapes, memberFates, 3), { minLength: 1, maxLength: 9 }),
      )
      .map((parts) => parts.flat()),
    stamps: upTo(
      2,
      fc.record({
        from: fc.array(position, { minLength: 1, maxLength: 3 }),
        to: position,
        only,
        value: oneIn(4, fc.constant("resourceVersion")),
        at: oneIn(3, fc.subarray(["annotation", "podAnnotation", "podLabel"] as const, { minLength: 1 })),
      }),
    ),
    contributions: fc.oneof(
      fc.constant([]),
      upTo(3, fc.record({ to: position, only, entry: fc.constantFrom("a", "b") })),
    ),
    sweeps: fc.oneof(fc.constant([]), upTo(3, position)),
    policy: fc.record({
      adopt: fc.boolean(),
      recreate: fc.boolean(),
      allowEmpty: fc.boolean(),
      whenMissing: weighted({ proceed: 3, hold: 1 }),
      deadlineMs: oneIn(5, fc.constant(0)),
    }),
    status: fc.constantFrom("none", "fixed", "function", "conditions"),
    sight: weighted({ complete: 4, listed: 1, unlisted: 2, partial: 1, forbidden: 1 }),
    unseen: fc.array(position, { minLength: 1, maxLength: 3 }),
  });
}

/** Graphs in which every object of one kind leaves the spec, so that the owner forgets that kind. */
export function departuresOf(shapes: readonly Shape[]): fc.Arbitrary<Graph> {
  return fc.tuple(graphsOf(shapes), fc.constantFrom(...shapes)).map(([graph, shape]) => ({
    ...graph,
    nodes: graph.nodes.map((node) => (node.shape === shape ? { ...node, fate: "departing" } : node)),
  }));
}

export const graphs: fc.Arbitrary<Graph> = fc.oneof(
  ...Object.values(FAMILIES).map((shapes) => ({ arbitrary: graphsOf(shapes), weight: 5 })),
  ...Object.values(FAMILIES).map((shapes) => ({ arbitrary: departuresOf(shapes), weight: 1 })),
);

const WANTED: Record<Revision, readonly Node["fate"][]> = {
  before: ["same", "changed", "departing", "misspelt"],
  after: ["same", "changed", "new", "found", "misspelt"],
};

function statusOf({ status, nodes, ownerKind }: Graph): Pick<Desired, "status" | "standardConditions"> {
  if (status === "none" || ownerKind === "ConfigMap") return {};
  if (status === "fixed") return { status: { phase: "Fixed" } };
  const last = refTo(nodes, nodes.length - 1);
  const fromSeen = ({ blocked, notes, unready, get, readiness }: Seen) => ({
    blocked: blocked.map(({ code, target }) => `${code} ${target.name}`).join(),
    counts: { notes: notes.length, unready: unready.length },
    last: `${get(last)?.metadata.uid} ${readiness(last).state}`,
  });
  return { status: fromSeen, standardConditions: status === "conditions" };
}

function desiredOf(graph: Graph, revision: Revision, owner: ApiObject): GraphSituation["desired"] {
  const { nodes } = graph;
  const ref = (index: number): Ref => refTo(nodes, index % nodes.length, revision);
  const applies = ({ only = revision }: Feature): boolean => only === revision;
  const wanted = [...nodes.keys()].filter((index) => WANTED[revision].includes(nodes[index]!.fate));
  const objects = wanted.map((index) => manifestOf(nodes, index, revision));

  const workloads = wanted.filter((_, place) => /^(?:Deployment|StatefulSet|Job)$/.test(objects[place]!.kind));
  const stamps = graph.stamps.flatMap(({ from, to, value, at }, index): Stamp[] => {
    const target = workloads[to % workloads.length];
    const sources = from.filter((each) => each % nodes.length !== target).map(ref);
    if (target === undefined || sources.length === 0 || !applies(graph.stamps[index]!)) return [];
    return [{ from: sources, to: ref(target), key: `example.com/stamp-${index}`, value, at }];
  });

  const account = { apiVersion: "v1", kind: "ServiceAccount" };
  const targets = [
    { ...account, name: "visitor" },
    { ...account, matchLabels: { pulls: "yes" } },
    { ...account, name: "default", namespace: ANNEX },
    ...[...nodes.keys()].map(ref).filter(({ kind }) => kind === account.kind),
  ];
  const contributions = graph.contributions.filter(applies).map(({ to, entry }) => ({
    target: targets[to % targets.length]!,
    path: ["imagePullSecrets"],
    entries: [{ name: entry }],
  }));

  const sweep = (revision === "after" ? graph.sweeps : [])
    .map(ref)
    .map(({ name: _, ...scope }) => ({ ...scope, matchLabels: SWEPT }));
  const { policy } = graph;
  return {
    manager: "controller",
    owner,
    namespace: HOME,
    objects,
    stamps,
    contributions,
    sweep,
    policy,
    ...statusOf(graph),
  };
}

export interface GraphSituation {
  readonly cluster: Cluster;
  readonly desired: Desired & { readonly objects: readonly ApiObject[] };
  /** What a snapshot holds, which may be less than the cluster. */
  readonly objects: readonly ApiObject[];
  readonly coverage: SnapshotOptions;
  readonly options: PlanOptions & { readonly now: string };
}

const bare = createCluster({
  delaysMs: { workloads: 3000, definitions: 30 },
  objects: [
    definition("App"),
    definition("Fleet", 1, "example.com", "Cluster"),
    definition("Gizmo"),
    definition("Certificate", 1, "cert-manager.io"),
    definition("Issuer", 1, "cert-manager.io"),
    {
      apiVersion: "v1",
      kind: "ServiceAccount",
      metadata: { name: "visitor", namespace: HOME, labels: { pulls: "yes" } },
      imagePullSecrets: [{ name: "a" }],
    },
  ],
});
bare.advance(1000);

/** Graphs are arbitrary, so the server refuses some of their objects. Those stay absent. */
function unlessRefused(write: () => unknown): void {
  try {
    write();
  } catch (error) {
    if (!(error instanceof RefusedError)) throw error;
  }
}

function ownerOf({ ownerKind }: Graph): ApiObject {
  const metadata = { name: "one", ...(ownerKind !== "Fleet" && { namespace: HOME }) };
  return ownerKind === "ConfigMap"
    ? { apiVersion: "v1", kind: ownerKind, metadata }
    : { apiVersion: "example.com/v1", kind: ownerKind, metadata, spec: {} };
}

function snapshotOf({ nodes, sight, unseen }: Graph, cluster: Cluster): Pick<GraphSituation, "objects" | "coverage"> {
  const refs = [...nodes.keys()].map((index) => refTo(nodes, index));
  // Informers may watch different versions of a kind. Those of Gizmo have one schema, so only the name differs.
  const objects = cluster
    .list()
    .filter(({ metadata }) => metadata.name !== "gizmos.example.com")
    .map((each) => {
      const ref = refs.find(({ kind, name }) => kind === "Gizmo" && name === each.metadata.name);
      return ref === undefined ? each : { ...each, apiVersion: ref.apiVersion };
    });
  if (sight === "complete") return { objects, coverage: {} };

  const kinds = [
    ...new Map([...objects, ...refs].map(({ apiVersion, kind }) => [kind, { apiVersion, kind }])).values(),
  ];
  const hidden = sight === "listed" ? [] : unseen.map((index) => refs[index % refs.length]!.kind);
  const isSeen = ({ kind }: { kind: string }): boolean => !hidden.includes(kind);
  const forbidden = sight === "forbidden" ? kinds.filter((each) => !isSeen(each)) : [];
  return {
    objects: sight === "unlisted" ? objects : objects.filter(isSeen),
    coverage: { listed: kinds.filter(isSeen), forbidden },
  };
}

/** `install` is the `reconcile` that installs the earlier spec. */
export async function arrangeGraph(graph: Graph, install = reconcile): Promise<GraphSituation> {
  const { nodes, past, ownerFate } = graph;
  const cluster = bare.fork();
  const manifest = ownerOf(graph);
  for (const [index, { fate }] of nodes.entries()) {
    if (fate !== "found" && fate !== "foreign") continue;
    unlessRefused(() => cluster.apply(manifestOf(nodes, index, "before"), { manager: "somebody" }));
    cluster.advance(100);
  }

  if (ownerFate !== "not created") {
    const owner = cluster.apply(manifest);
    const options = { ...GRAPH_OPTIONS, now: cluster.now, sleep: cluster.advance, waitMs: 4000 };
    if (past !== "nothing") await install(desiredOf(graph, "before", owner), cluster.send, options);
    if (past === "settled") cluster.advance(10_000);
  }
  for (const [index, { mishap }] of nodes.entries()) {
    const ref = refTo(nodes, index, "before");
    if (mishap === "terminating" || mishap === "deleted") unlessRefused(() => cluster.delete(ref));
    if (mishap === "edited") unlessRefused(() => cluster.patch(ref, { metadata: { labels: { edition: "by-hand" } } }));
  }
  if (ownerFate !== "alive" && ownerFate !== "not created") {
    cluster.patch(manifest, {
      metadata: { finalizers: [...(cluster.get(manifest)!.metadata.finalizers ?? []), HOLD] },
    });
    cluster.delete(manifest, { propagationPolicy: ownerFate });
  }
  cluster.log.length = 0;

  const desired = desiredOf(graph, "after", cluster.get(manifest) ?? manifest);
  return { cluster, desired, ...snapshotOf(graph, cluster), options: { ...GRAPH_OPTIONS, now: cluster.now() } };
}
