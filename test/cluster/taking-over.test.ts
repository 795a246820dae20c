// docs/taking-over.md, from objects that another manager has written with updates, as controller-runtime's client does.
import type { V1StatefulSet } from "@kubernetes/client-node";
import { defineKind, explainPreview, type OwnerOf, type Render } from "kubeplan";
import { previewController, startController } from "kubeplan/controller";
import { expect, it, onTestFinished } from "vitest";
import { z } from "zod";
import { Api, managersOf, PART_OF } from "../support/world.js";
import { realBackend } from "./support/backend.js";
import { startControlPlane } from "./support/control-plane.js";
import { startPods } from "./support/pod-starter.js";

const Store = defineKind({ apiVersion: "example.com/v1", kind: "Store", spec: z.object({ replicas: z.int() }) });
type Store = OwnerOf<typeof Store>;

const serviceOf = ({ metadata: { name } }: Store): any => ({
  apiVersion: "v1",
  kind: "Service",
  metadata: { name },
  spec: { clusterIP: "None", selector: { app: name }, ports: [{ name: "data", port: 7000 }] },
});

function statefulSetOf({ metadata: { name }, spec }: Store, annotations: object): any {
  const container = {
    name: "store",
    image: "registry.invalid/store:1",
    env: [
      { name: "POD", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } },
      { name: "MODE", value: "fast" },
    ],
    ports: [{ name: "data", containerPort: 7000 }],
    resources: { requests: { cpu: "0.5", memory: "1024Mi" } },
    readinessProbe: { httpGet: { port: "data" } },
    volumeMounts: [
      { name: "data", mountPath: "/data" },
      { name: "keys", mountPath: "/keys" },
    ],
  };
  const volumes = [{ name: "keys", secret: { secretName: "keys", optional: true } }];
  const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  return {
    apiVersion: "apps/v1",
    kind: "StatefulSet",
    metadata: { name },
    spec: {
      replicas: spec.replicas,
      serviceName: name,
      selector: { matchLabels: { app: name } },
      template: {
        metadata: { labels: { app: name }, annotations },
        spec: { serviceAccountName: "default", containers: [container], volumes },
      },
      volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claim }],
    },
  };
}

const render: Render<typeof Store> = (store) => {
  const { name } = store.metadata;
  const ref = { apiVersion: "apps/v1", kind: "StatefulSet", name };
  const firstPod = { apiVersion: "v1", kind: "Pod", name: `${name}-0` };
  return {
    manager: "store-operator",
    owner: store,
    retire: ["manager"],
    objects: [serviceOf(store)],
    derive: (live) => {
      // While the StatefulSet is being replaced, only its pods are there.
      const pod = live.get<V1StatefulSet>(ref)?.spec?.template ?? live.get(firstPod);
      const hash = pod?.metadata?.annotations?.["example.com/config-hash"];
      return [statefulSetOf(store, { "example.com/config-hash": hash })];
    },
    standardConditions: true,
  };
};

/** Go sends its empty structs too, and then writes back all that it has read, defaults included. */
async function asGoOperator(api: Api, name: string): Promise<void> {
  const given = await api.create(
    { apiVersion: Store.apiVersion, kind: Store.kind, metadata: { name }, spec: { replicas: 2 } },
    "user",
  );
  const store = await api.replace(
    { ...given, metadata: { ...given.metadata, finalizers: ["example.com/cleanup"] } },
    "manager",
  );
  const ownerReferences = [
    {
      apiVersion: store.apiVersion,
      kind: store.kind,
      name,
      uid: store.metadata.uid,
      controller: true,
      blockOwnerDeletion: true,
    },
  ];
  const set = statefulSetOf(store, { "example.com/config-hash": `hash-of-${name}` });
  set.spec.template.metadata.creationTimestamp = null;
  set.spec.updateStrategy = {};
  set.spec.volumeClaimTemplates[0].status = {};
  for (const object of [serviceOf(store), set]) {
    await api.create(
      { ...object, metadata: { name, ownerReferences, creationTimestamp: null }, status: {} },
      "manager",
    );
    await api.eventually(async () => {
      const live = await api.get(object);
      await api.replace({ ...live, metadata: { ...live.metadata, labels: { "managed-by": "go" } } }, "manager");
    });
  }
  await api.replace({ ...store, status: { phase: "Running" } }, "manager", "status");
  await api.eventually(async () => expect((await api.get(set)).status.readyReplicas).toBe(2));
  // `kubectl rollout restart` leaves this behind.
  const annotations = { "kubectl.kubernetes.io/restartedAt": "2030-01-01T00:00:00Z" };
  await api.patch(set, { spec: { template: { metadata: { annotations } } } }, "kubectl-rollout");
}

it("takes over without restarting a pod, once the preview has nothing against it", async () => {
  const plane = await startControlPlane();
  onTestFinished(plane.stop);
  onTestFinished(await startPods(plane));
  const api = new Api(realBackend(plane), "default");
  const send = Object.assign((request: any) => plane.send(request), { stream: plane.stream });
  const all = (apiVersion: string, kind: string) => api.list({ apiVersion, kind });
  await api.define(Store.crd);
  for (const name of ["a", "b"]) await asGoOperator(api, name);
  const running = async () => {
    const sets = await all("apps/v1", "StatefulSet");
    for (const { metadata, status } of sets)
      expect(status).toMatchObject({
        observedGeneration: metadata.generation,
        readyReplicas: 2,
        updatedReplicas: 2,
        currentRevision: status.updateRevision,
      });
    return {
      templates: sets.map(({ spec }) => spec.template),
      pods: (await all("v1", "Pod")).map(({ metadata }) => metadata.uid),
    };
  };
  await api.eventually(running);
  const before = await running();

  const previewOf = async (edit: (template: any) => unknown): Promise<string> => {
    const edited: typeof render = (store) => ({
      ...render(store),
      derive: (live) => render(store).derive!(live).map((set: any) => (edit(set.spec.template), set)),
    });
    return explainPreview(await previewController({ kind: Store, render: edited, send }));
  };
  expect(await previewOf(({ spec }) => spec.containers[0].env.reverse())).toContain(
    "2 owners: StatefulSet restarts, because spec.template.spec.containers[name=store].env changes",
  );
  expect(await previewOf(({ metadata }) => delete metadata.annotations)).toMatch(
    /2 owners: StatefulSet restarts.*config-hash/,
  );
  expect(await previewOf(() => {})).toContain("2 owners: 0 with deletes, 0 blocked, 0 with restarts, 0 unchanged");

  const controller = await startController({ kind: Store, render, send, maxRestarting: 1, log: () => {} });
  onTestFinished(controller.stop);
  await api.eventually(async () => {
    for (const { status } of await all(Store.apiVersion, Store.kind))
      expect(status.conditions?.[0]).toMatchObject({ type: "Ready", status: "True" });
  });
  expect(await running()).toEqual(before);
  for (const set of await all("apps/v1", "StatefulSet")) {
    expect(Object.keys(set.metadata.labels)).toEqual([PART_OF]);
    expect(managersOf(set)).not.toContain("manager Update");
  }
  expect((await all(Store.apiVersion, Store.kind)).map(({ metadata }) => metadata.finalizers)).toEqual([
    undefined,
    undefined,
  ]);
  expect(await previewOf(() => {})).toBe("No changes for 2 owners.");
});
