// Random steps for controllers to react to, and what a user would see of the result.
import type { Send } from "kubeplan/run";
import type { Dice } from "./dice.js";
import { APPLY, MERGE, request } from "./writes.js";

const GROUPS: Record<string, string> = { jobs: "apis/batch", statefulsets: "apis/apps" };

/** One history's objects, which all carry its name as the label `history`. */
export class Api {
  constructor(
    private readonly send: Send,
    readonly name: string,
  ) {}

  async call(method: string, plural: string, rest: string, body?: any, type?: string): Promise<any> {
    const path = `/${GROUPS[plural] ?? "api"}/v1/namespaces/default/${plural}${rest}`;
    return JSON.parse((await this.send(request(method, path, body, type))).body);
  }

  async list(plural: string): Promise<any[]> {
    return (await this.call("GET", plural, `?labelSelector=history%3D${this.name}`)).items;
  }

  apply(plural: string, object: any): Promise<any> {
    const metadata = { name: this.name, labels: { history: this.name }, ...object.metadata };
    return this.call("PATCH", plural, `/${metadata.name}?fieldManager=user&force=true`, { ...object, metadata }, APPLY);
  }

  async delete(plural: string, name: string, propagationPolicy: string): Promise<string> {
    await this.call("DELETE", plural, `/${name}`, { propagationPolicy });
    return `delete ${name}: ${propagationPolicy}`;
  }
}

export interface Workload {
  /** Returns what it did. */
  readonly step: (api: Api, dice: Dice, index: number) => Promise<string>;
  readonly show: (api: Api) => Promise<unknown>;
}

/** The real control plane has no nodes. */
export async function playKubelet(api: Api): Promise<void> {
  for (const { metadata, spec, status } of await api.list("pods")) {
    if (status.phase !== "Pending") continue;
    const phase =
      spec.restartPolicy === "Always" ? "Running" : spec.containers[0].image === "fails" ? "Failed" : "Succeeded";
    const conditions = [{ type: "Ready", status: phase === "Running" ? "True" : "False" }];
    await api.call("PATCH", "pods", `/${metadata.name}/status`, { status: { phase, conditions } }, MERGE);
  }
}

const policy = (dice: Dice): string => dice.pick("Background", "Foreground", "Orphan");
const lifeOf = ({ metadata }: any): unknown => [
  metadata.name,
  Boolean(metadata.deletionTimestamp),
  metadata.finalizers?.toSorted(),
  metadata.ownerReferences?.map(({ name }: any) => name),
];
const template = (api: Api, image: string, restartPolicy: string): unknown => ({
  metadata: { labels: { history: api.name } },
  spec: { restartPolicy, containers: [{ name: "main", image }] },
});

/** Six ConfigMaps, each owned by up to two earlier ones. Then they are deleted, or let go by a finalizer. */
const garbage: Workload = {
  step: async (api, dice, index) => {
    const nameOf = (ordinal: number): string => `${api.name}-${ordinal}`;
    if (index > 0 && dice.chance(0.7)) return api.delete("configmaps", nameOf(dice.below(index + 1)), policy(dice));
    if (index > 0) {
      const held = (await api.list("configmaps")).find(({ metadata }) =>
        metadata.finalizers?.includes("example.test/a"),
      );
      const finalizers = held?.metadata.finalizers.filter((each: string) => each !== "example.test/a");
      if (held) await api.call("PATCH", "configmaps", `/${held.metadata.name}`, { metadata: { finalizers } }, MERGE);
      return `let ${held?.metadata.name} go`;
    }
    const made: any[] = [];
    const roots = new Map<unknown, number[]>();
    for (let ordinal = 0; ordinal < 6; ordinal++) {
      const [first, ...others] = ordinal < 2 ? [] : dice.some(...made);
      // Where one deletion reaches both owners, the real collector's result depends on a race.
      const second = others.find((each) => !roots.get(each)!.some((root) => roots.get(first)!.includes(root)));
      const owners = [first, second].filter(Boolean);
      const ownerReferences = owners.map(({ metadata: { name, uid } }) => ({
        apiVersion: "v1",
        kind: "ConfigMap",
        name,
        uid,
        blockOwnerDeletion: dice.chance(0.7),
      }));
      const metadata = {
        name: nameOf(ordinal),
        ownerReferences,
        finalizers: dice.chance(0.2) ? ["example.test/a"] : [],
      };
      made.push(await api.apply("configmaps", { apiVersion: "v1", kind: "ConfigMap", metadata }));
      roots.set(made.at(-1), owners.length === 0 ? [ordinal] : owners.flatMap((each) => roots.get(each)!));
    }
    return JSON.stringify(
      made.map(({ metadata }) => [
        metadata.finalizers,
        metadata.ownerReferences?.map((each: any) => [each.name, each.blockOwnerDeletion]),
      ]),
    );
  },
  show: async (api) => (await api.list("configmaps")).map(lifeOf),
};

/** A Job that succeeds or fails, is suspended, expires and is deleted. Its Pods are not simulated. */
const jobs: Workload = {
  step: async (api, dice, index) => {
    if (index > 0 && dice.chance(0.3)) return api.delete("jobs", api.name, policy(dice));
    const [image, suspend, ttlSecondsAfterFinished] = [
      dice.pick("works", "works", "fails"),
      dice.chance(0.3),
      dice.chance(0.25) ? 0 : undefined,
    ];
    const spec = { suspend, ttlSecondsAfterFinished, backoffLimit: 0, template: template(api, image, "Never") };
    await api.apply("jobs", { apiVersion: "batch/v1", kind: "Job", spec });
    return JSON.stringify({ image, suspend, ttlSecondsAfterFinished });
  },
  show: async (api) =>
    (await api.list("jobs")).map(({ status, ...job }) => [
      lifeOf(job),
      [status.succeeded, status.failed, Boolean(status.completionTime)],
      ["Complete", "Failed"].filter((type) =>
        status.conditions?.some((each: any) => each.type === type && each.status === "True"),
      ),
    ]),
};

/** A StatefulSet is scaled, updated, deleted and made again, and loses Pods. */
const statefulSets: Workload = {
  step: async (api, dice, index) => {
    if (index > 0 && dice.chance(0.2)) return api.delete("statefulsets", api.name, policy(dice));
    if (index > 0 && dice.chance(0.2)) return api.delete("pods", `${api.name}-${dice.below(2)}`, "Background");
    const [replicas, image] = [dice.below(4), dice.pick("app:1", "app:2")];
    // The retention policy is the same throughout, since a change of it races with a change of the replicas.
    const retains = (divisor: number): string => (Number(api.name.slice(1)) % divisor === 0 ? "Delete" : "Retain");
    const claim = {
      metadata: { name: "data" },
      spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
    };
    const spec = {
      replicas,
      selector: { matchLabels: { history: api.name } },
      template: template(api, image, "Always"),
      volumeClaimTemplates: [claim],
      persistentVolumeClaimRetentionPolicy: { whenDeleted: retains(2), whenScaled: retains(5) },
    };
    await api.apply("statefulsets", { apiVersion: "apps/v1", kind: "StatefulSet", spec });
    return JSON.stringify({ replicas, image, ...spec.persistentVolumeClaimRetentionPolicy });
  },
  show: async (api) => [
    (await api.list("statefulsets")).map(({ status, ...set }) => [
      lifeOf(set),
      status.observedGeneration,
      status.readyReplicas ?? 0,
      status.updatedReplicas ?? 0,
    ]),
    (await api.list("pods")).map((pod) => [lifeOf(pod), pod.spec.containers[0].image]),
    (await api.list("persistentvolumeclaims")).map(({ metadata }) => metadata.name),
  ],
};

export const WORKLOADS = [garbage, jobs, statefulSets];
