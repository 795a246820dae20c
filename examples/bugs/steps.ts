// What the operators have in common. None of their bugs is in here.
import * as k8s from "@kubernetes/client-node";
import { namespace, STORES, type Pass, type Store } from "./loop.js";

export const MERGE = k8s.setHeaderOptions("Content-Type", k8s.PatchStrategy.MergePatch);
const STRATEGIC = k8s.setHeaderOptions("Content-Type", k8s.PatchStrategy.StrategicMergePatch);
const FINALIZER = "example.com/store";

/** For `catch`: these codes are no error. */
export const ignoring =
  (...codes: number[]) =>
  (error: unknown): undefined => {
    if (error instanceof k8s.ApiException && codes.includes(error.code)) return undefined;
    throw error;
  };

export const gigabytes = (size = "0"): number => Number.parseInt(size);
export const ordinalOf = ({ metadata }: k8s.KubernetesObject): number => Number(metadata?.name?.split("-").at(-1));
export const labelsOf = ({ metadata }: Store) => ({ store: metadata.name, "store-uid": metadata.uid });
export const ownedBy = ({ metadata: { name, uid } }: Store) => [
  { apiVersion: "example.com/v1", kind: "Store", name, uid },
];
export const claimSpec = (storage: string) => ({
  accessModes: ["ReadWriteOnce"],
  resources: { requests: { storage } },
});
export const containers = [{ name: "store", image: "example.com/store:1" }];

/** Asks the server, since a cache may show the past. */
export async function isCurrent({ store, custom }: Pass): Promise<boolean> {
  const { name, uid, generation } = store.metadata;
  const live = (await custom.getNamespacedCustomObject({ ...STORES, name }).catch(ignoring(404))) as Store | undefined;
  return live?.metadata.uid === uid && live.metadata.generation === generation;
}

/** Runs `cleanUp` for a Store that is going, and says whether it is. */
export async function finalizing({ store, custom }: Pass, cleanUp: () => Promise<unknown>): Promise<boolean> {
  const { name, resourceVersion, deletionTimestamp, finalizers = [] } = store.metadata;
  const set = (list: string[]): Promise<unknown> =>
    custom
      .patchNamespacedCustomObject(
        { ...STORES, name, body: { metadata: { resourceVersion, finalizers: list } } },
        MERGE,
      )
      .catch(ignoring(404, 409));
  const isHeld = finalizers.includes(FINALIZER);
  if (deletionTimestamp === undefined && !isHeld) await set([...finalizers, FINALIZER]);
  if (deletionTimestamp === undefined) return !isHeld;
  if (isHeld) await cleanUp().then(() => set(finalizers.filter((each) => each !== FINALIZER)));
  return true;
}

export async function report({ store, custom }: Pass, refusal: string | false): Promise<void> {
  const { name, resourceVersion } = store.metadata;
  const ready = { type: "Ready", status: refusal ? "False" : "True", reason: refusal || "Done" };
  if (store.status?.conditions[0]?.reason === ready.reason) return;
  const body = { metadata: { resourceVersion }, status: { conditions: [ready] } };
  await custom.patchNamespacedCustomObjectStatus({ ...STORES, name, body }, MERGE).catch(ignoring(404, 409));
}

export function readSet({ store, apps }: Pass): Promise<k8s.V1StatefulSet | undefined> {
  return apps.readNamespacedStatefulSet({ namespace, name: store.metadata.name }).catch(ignoring(404));
}

/** Creates the StatefulSet, or scales it. */
export async function keepSet(pass: Pass, replicas = pass.store.spec.replicas): Promise<void> {
  const { store, apps } = pass;
  const [{ name }, labels, live] = [store.metadata, labelsOf(store), await readSet(pass)];
  if (live?.spec?.replicas === replicas || store.metadata.deletionTimestamp || !(await isCurrent(pass))) return;
  if (live) {
    await apps.patchNamespacedStatefulSet({ namespace, name, body: { spec: { replicas } } }, STRATEGIC);
    return;
  }
  const spec = {
    replicas,
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers } },
    volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claimSpec(store.spec.storage) }],
  };
  await apps.createNamespacedStatefulSet({
    namespace,
    body: { metadata: { name, ownerReferences: ownedBy(store) }, spec },
  });
}

export async function listClaims({ core }: Pass, labelSelector: string): Promise<k8s.V1PersistentVolumeClaim[]> {
  const { items } = await core.listNamespacedPersistentVolumeClaim({ namespace, labelSelector });
  return items.filter(({ metadata }) => !metadata?.deletionTimestamp);
}

export async function deleteClaims({ core }: Pass, claims: readonly k8s.KubernetesObject[]): Promise<void> {
  for (const { metadata } of claims)
    await core.deleteNamespacedPersistentVolumeClaim({ namespace, name: metadata?.name ?? "" }).catch(ignoring(404));
}
