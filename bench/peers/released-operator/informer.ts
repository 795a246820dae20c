import { KubernetesObjectApi, makeInformer } from "@kubernetes/client-node";
import type { KubeConfig, KubernetesListObject, KubernetesObject, ObjectCache } from "@kubernetes/client-node";
import type { Watch, WatchEvent } from "kubeplan";

const RESTART_MS = 2000;

export interface Handlers {
  readonly onList: (list: unknown, watch: Watch) => void;
  readonly onEvent: (event: WatchEvent, watch: Watch) => void;
}

/** Starts a client-node informer for all namespaces. It resolves after the first attempt to list, and keeps trying. */
export async function startInformer<T extends KubernetesObject>(
  config: KubeConfig,
  watch: Watch,
  { onList, onEvent }: Handlers,
): Promise<ObjectCache<T>> {
  const { apiVersion, kind, resource, labelSelector } = watch;
  const api = KubernetesObjectApi.makeApiClient(config);
  const list = async (): Promise<KubernetesListObject<T>> => {
    const _ = undefined;
    const listed = await api.list<T>(apiVersion, kind, _, _, _, _, _, labelSelector);
    onList(listed, watch);
    return listed;
  };
  const path = `${apiVersion.includes("/") ? "/apis" : "/api"}/${apiVersion}/${resource}`;
  const informer = makeInformer(config, path, list, labelSelector);
  informer.on("add", (object) => onEvent({ type: "ADDED", object }, watch));
  informer.on("update", (object) => onEvent({ type: "MODIFIED", object }, watch));
  informer.on("delete", (object) => onEvent({ type: "DELETED", object }, watch));
  informer.on("error", (error) => {
    console.error(`watching ${resource}: ${String(error)}`);
    setTimeout(() => void informer.start(), RESTART_MS);
  });
  await informer.start();
  return informer;
}
