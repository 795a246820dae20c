// An operator's main loop on plain client-node: informers, one pass at a time, and retries. It knows nothing of kubeplan.
import * as k8s from "@kubernetes/client-node";

export interface Store extends k8s.KubernetesObject {
  metadata: k8s.V1ObjectMeta & { name: string; uid: string };
  spec: { replicas: number; storage: string };
  status?: { conditions: { type: string; status: string; reason: string }[] };
}

export interface Pass {
  /** As the informers have them. */
  readonly store: Store;
  readonly pods: readonly k8s.V1Pod[];
  readonly core: k8s.CoreV1Api;
  readonly apps: k8s.AppsV1Api;
  readonly custom: k8s.CustomObjectsApi;
}

export type Reconcile = (pass: Pass) => Promise<void>;

export const namespace = "default";
export const STORES = { group: "example.com", version: "v1", plural: "stores", namespace };
export const RETRY_MS = 20;

export function startOperator(kubeconfig: string, reconcile: Reconcile): { stop: () => Promise<unknown> } {
  const config = new k8s.KubeConfig();
  config.loadFromString(kubeconfig);
  const core = config.makeApiClient(k8s.CoreV1Api);
  const apps = config.makeApiClient(k8s.AppsV1Api);
  const custom = config.makeApiClient(k8s.CustomObjectsApi);
  let [isStopped, isDue, passes] = [false, false, Promise.resolve()];
  const later = (act: () => unknown): void => void setTimeout(() => isStopped || act(), RETRY_MS);

  const wake = (): void => {
    if (isDue) return;
    isDue = true;
    passes = passes.then(async () => {
      isDue = false;
      for (const store of isStopped ? [] : stores.list())
        await reconcile({ store, pods: pods.list(), core, apps, custom }).catch(() => later(wake));
    });
  };

  const inform = <T extends k8s.KubernetesObject>(api: string, plural: string, list: k8s.ListPromise<T>) => {
    const informer = k8s.makeInformer(config, `${api}/namespaces/${namespace}/${plural}`, list);
    const start = (): void => void informer.start().catch(() => later(start));
    for (const verb of ["add", "update", "delete"] as const) informer.on(verb, wake);
    informer.on("error", () => later(start));
    start();
    return informer;
  };
  const stores = inform<Store>("/apis/example.com/v1", "stores", () => custom.listNamespacedCustomObject(STORES));
  const pods = inform("/api/v1", "pods", () => core.listNamespacedPod({ namespace }));
  const claims = inform("/api/v1", "persistentvolumeclaims", () =>
    core.listNamespacedPersistentVolumeClaim({ namespace }),
  );
  const sets = inform("/apis/apps/v1", "statefulsets", () => apps.listNamespacedStatefulSet({ namespace }));
  return {
    stop: () => {
      isStopped = true;
      return Promise.all([stores, pods, claims, sets].map((informer) => informer.stop()));
    },
  };
}
