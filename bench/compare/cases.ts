// The inputs on which two builds are compared. Whatever is already in a cluster was put there by the earlier build.
import fc from "fast-check";
import type { ApiObject, Desired, PlanOptions, SnapshotOptions } from "kubeplan";
import { createCluster, desiredBy, type Cluster } from "kubeplan/testing";
import { certificates, chain, longLists, pullSecrets } from "../workloads/incidents.js";
import { mix, SMALLEST_MIX } from "../workloads/mix.js";
import { inputOf, NOW } from "../workloads/workload.js";
import { PLAN_OPTIONS } from "../../test/property/plan-options.js";
import { arrangeGraph, graphs } from "../../test/property/graphs.js";
import { histories, type History } from "../../test/property/histories.js";
import { arrange, recipes } from "../../test/property/situations.js";
import { right } from "../../test/property/subject.js";
import { corpusDefinitions, corpusProjects } from "../../test/support/corpus.js";
import type { Library } from "../harness/builds.js";

export interface Case {
  readonly source: "corpus" | "bench" | "blueprints" | "graphs";
  /** What `--only` takes. */
  readonly name: string;
  /** What a generated case was made from. */
  readonly recipe?: unknown;
  readonly desired: Desired;
  readonly objects: readonly ApiObject[];
  readonly coverage: SnapshotOptions;
  readonly history?: History;
  readonly options: PlanOptions;
  /** Whether to compare more than the plan. */
  readonly thorough: boolean;
  readonly cluster?: Cluster;
}

const THOROUGH_ONE_IN = 4;
const INCIDENT_SIZE = 200;

/** Depends on `seed` and `index` alone, so that one case can be made again without the others. */
export async function generatedCase(seed: number, index: number, earlier: Library): Promise<Case> {
  const draw = <T>(from: fc.Arbitrary<T>): [T, History] =>
    fc.sample(fc.tuple(from, histories), { seed: seed * 1_000_003 + index, numRuns: 1, unbiased: true })[0]!;
  const common = { name: String(index), thorough: Math.floor(index / 2) % THOROUGH_ONE_IN === 0 };
  if (index % 2 === 1) {
    const [recipe, history] = draw(graphs);
    return { ...(await arrangeGraph(recipe, earlier.reconcile)), ...common, source: "graphs", recipe, history };
  }
  const [recipe, history] = draw(recipes);
  const situation = await arrange(recipe, (owner, send, { now, sleep, cached }) => {
    const snapshot = right(earlier.snapshot(cached()));
    return earlier.reconcile(desiredBy(owner), send, { ...PLAN_OPTIONS, now, sleep, snapshot });
  });
  const options = { ...PLAN_OPTIONS, now: situation.options.now };
  return { ...situation, ...common, source: "blueprints", recipe, history, options };
}

export function* benchCases(): Generator<Case> {
  const workloads = [
    ...(["unchanged", "changed", "create", "prune"] as const).map((each) => [each, mix(SMALLEST_MIX, each)] as const),
    ...Object.entries({ certificates, pullSecrets, chain, longLists }).flatMap(([incident, make]) =>
      Object.entries(make(INCIDENT_SIZE)).map(([situation, each]) => [`${incident}/${situation}`, each] as const),
    ),
  ];
  for (const [name, workload] of workloads) {
    const { live: objects, desired } = inputOf(workload);
    const options = { now: NOW };
    yield { source: "bench", name: `bench/${name}`, desired, objects, coverage: {}, options, thorough: true };
  }
}

/** Each project is installed, upgraded, halved, emptied and torn down. */
export async function* corpusCases(earlier: Library): AsyncGenerator<Case> {
  for (const project of corpusProjects()) {
    const all = project.versions.flatMap(({ objects }) => objects as ApiObject[]);
    const isDeclared = (kind: string, name: string): boolean =>
      all.some((each) => each.kind === kind && each.metadata.name === name);
    const namespaces = [...new Set(all.flatMap(({ metadata }) => metadata.namespace ?? []))].map((name) => ({
      apiVersion: "v1",
      kind: "Namespace",
      metadata: { name },
    }));
    const given = [...namespaces, ...(corpusDefinitions() as ApiObject[])];
    const cluster = createCluster({ objects: given.filter(({ kind, metadata }) => !isDeclared(kind, metadata.name)) });
    const owner = cluster.create({
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name: "set", namespace: "default" },
    });

    const caseOf = (stage: string, objects: readonly ApiObject[], from = cluster): Case => ({
      source: "corpus",
      name: `corpus/${project.name}/${stage}`,
      desired: { manager: "corpus", owner: from.get(owner)!, objects, policy: { recreate: true, allowEmpty: true } },
      objects: from.list(),
      coverage: {},
      options: { now: from.now() },
      thorough: true,
      cluster: from.fork(),
    });

    let wanted: ApiObject[] = [];
    for (const version of project.versions) {
      const stage = `${version.name}/${wanted.length === 0 ? "install" : "upgrade"}`;
      const keyOf = ({ kind, metadata }: ApiObject): string => `${kind}/${metadata.namespace}/${metadata.name}`;
      // Some projects declare an object twice, with different content.
      wanted = [...new Map((version.objects as ApiObject[]).map((each) => [keyOf(each), each])).values()];
      if (wanted.length < version.objects.length) yield caseOf(`${stage} with repeats`, version.objects as ApiObject[]);
      const change = caseOf(stage, wanted);
      yield change;
      const outcome = await earlier.reconcile(change.desired, cluster.send, {
        now: cluster.now,
        sleep: cluster.advance,
      });
      if (outcome.state !== "converged") throw new Error(`${change.name}: ${earlier.explainOutcome(outcome)}`);
      yield caseOf(`${version.name}/at rest`, wanted);
    }
    const half = wanted.filter((_, index) => index % 2 === 0);
    yield caseOf("prune half", half);
    yield caseOf("prune all", []);
    cluster.patch(owner, {
      metadata: { finalizers: [...(cluster.get(owner)!.metadata.finalizers ?? []), "a.test/hold"] },
    });
    for (const propagationPolicy of ["Background", "Orphan"]) {
      const fork = cluster.fork();
      fork.delete(owner, { propagationPolicy });
      yield caseOf(`teardown ${propagationPolicy}`, wanted, fork);
    }
  }
}
