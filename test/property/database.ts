// The database example as the laws see it, and what its users rely on.
import assert from "node:assert/strict";
import fc from "fast-check";
import { readinessOf, snapshot } from "kubeplan";
import { reconcile } from "kubeplan/run";
import type { Cluster, FaultName, LawOptions } from "kubeplan/testing";
import { Database } from "../../examples/database/crd.js";
import { render } from "../../examples/database/render.js";
import { secret } from "../support/manifests.js";
import { right } from "./subject.js";

export type Spec = Database["spec"];

const specs: fc.Arbitrary<Spec> = fc.record({
  version: fc.constantFrom("1", "2", "2", "fails"),
  instances: fc.integer({ min: 1, max: 3 }),
  storage: fc.constantFrom("1Gi", "1Gi", "2Gi"),
  users: fc.subarray(["ann", "bob"]),
  rotate: fc.constantFrom("a", "b"),
  paused: fc.constantFrom(false, false, false, false, true),
});

const get = (cluster: Cluster, apiVersion: string, kind: string, name: string): any =>
  cluster.get({ apiVersion, kind, name });
const imageOf = (workload: any): string => workload?.spec.template.spec.containers[0].image ?? "";
const isReady = (object: any): boolean => readinessOf(object).state === "current";
const isInstance = ({ kind }: { kind: string }): boolean => kind === "StatefulSet";

/** Jobs expire and are deleted, so what has run is noted on an object of its own. */
const LOG = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "completed", namespace: "default" } };
const STORAGE = {
  apiVersion: "storage.k8s.io/v1",
  kind: "StorageClass",
  metadata: { name: "standard", annotations: { "storageclass.kubernetes.io/is-default-class": "true" } },
  provisioner: "example.com/disks",
  allowVolumeExpansion: true,
};
const hasRun = (cluster: Cluster, image: string): boolean =>
  Object.values(cluster.get(LOG)?.data ?? {}).includes(image);

/** The general generator has an outside system that keeps state and fails. Here every call succeeds. */
export const DATABASE_CALLS = Object.fromEntries(
  ["changePassword", "createUser", "dropUser", "drain"].map((name) => [name, () => {}]),
);

export function databaseWorld(mode: "reading" | "caching"): LawOptions<Spec, Database> {
  return {
    specs,
    owner: (spec) => ({
      apiVersion: Database.apiVersion,
      kind: Database.kind,
      metadata: { name: "db", namespace: "default" },
      spec,
    }),
    objects: [Database.crd, LOG, STORAGE, secret("db-ca", { "ca.crt": "a certificate" })],
    cluster: {
      pods: {
        startMs: 5000,
        fate: (workload) =>
          workload.kind === "Job" && imageOf(workload).endsWith("migrate:fails") ? "fails" : "succeeds",
      },
      controllers: [
        {
          name: "log",
          watches: ({ after }) => after?.kind === "Job" && isReady(after),
          react: ({ object }, client) =>
            void client.patch(LOG, { data: { [imageOf(object).replaceAll(/\W/g, "-")]: imageOf(object) } }),
        },
      ],
    },
    reconcile: (owner, send, { cached, ...environment }) =>
      reconcile(render(owner), send, {
        ...environment,
        waitMs: 50,
        calls: DATABASE_CALLS,
        ...(mode === "caching" && { snapshot: right(snapshot(cached())) }),
      }),
    exempt: ({ kind, metadata }) =>
      metadata.name === LOG.metadata.name || kind === "Endpoints" || kind === "EndpointSlice",
    // A claim cannot shrink, which holds the calls after its instance. And a paused owner leaves what it had, even when it is deleted.
    tolerate: ["immutable", "paused", "finalizing", "not-ready", "still-needed", "held", "deferred"],
    invariants: {
      "every consumer has the stored password": (cluster, { paused }, { converged }) => {
        if (!converged || paused) return;
        const password = atob(get(cluster, "v1", "Secret", "db-admin").data.password);
        assert(atob(get(cluster, "v1", "Secret", "db-connection").data.url).includes(`:${password}@`));
      },
    },
    always: {
      "no application runs ahead of its migration": (cluster, _, { changes = [] }) =>
        changes.every(({ before, after }) => {
          const image = after?.kind === "Deployment" && imageOf(after) !== imageOf(before) ? imageOf(after) : undefined;
          const migration = get(cluster, "batch/v1", "Job", "db-migrate");
          const wanted = image?.replace("app:", "migrate:");
          return (
            wanted === undefined || hasRun(cluster, wanted) || (imageOf(migration) === wanted && isReady(migration))
          );
        }),
      "the rollout budget is never exceeded by us": (cluster, _, { changes = [] }) =>
        changes.every(({ before, after }) => {
          const disrupts = before && isInstance(before) && isReady(before) && !(after && isReady(after));
          const others = cluster
            .list()
            .filter((each) => isInstance(each) && each.metadata.name !== before?.metadata.name);
          return !disrupts || others.every(isReady);
        }),
    },
    whileDeleting: {
      "no member goes before the backup is complete": (cluster, { version }, { changes = [] }) => {
        const goes = changes.some(
          ({ after, object }) =>
            !["Database", "Job"].includes(object.kind) && (!after || after.metadata.deletionTimestamp),
        );
        const backup = get(cluster, "batch/v1", "Job", "db-backup");
        return !goes || hasRun(cluster, `example.com/backup:${version}`) || (backup !== undefined && isReady(backup));
      },
    },
  };
}

/** Drift between two requests, or a server whose reads lag, can take an instance away where no reconciler could see it. */
export const DATABASE_FAULTS: FaultName[] = [
  "crash",
  "lost-reply",
  "duplicate",
  "forbidden",
  "throttled",
  "server-error",
  "lagging-cache",
  "stale-owner",
  "reorder",
  "slow-controllers",
  "spec-change",
  "owner-deleted",
  "lying-proxy",
  "late-delivery",
];
