// What the oracles need to know about pods.
import { listAt, numberAt, objectAt, stringAt, valueAt, type Json } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import type { Client } from "../../cluster/types.js";
import { keyOfObject, trueCondition } from "./objects.js";

export const allPods = (client: Client): ApiObject[] => client.list({ apiVersion: "v1", kind: "Pod" });

/** A terminating pod still runs. */
export const isRunning = (pod: ApiObject | undefined): boolean => stringAt(pod, "status", "phase") === "Running";

export const hasEnded = (pod: ApiObject): boolean =>
  /^(?:Succeeded|Failed)$/.test(stringAt(pod, "status", "phase") ?? "");

export function controllerOf(client: Client, { metadata }: ApiObject): ApiObject | undefined {
  const reference = metadata.ownerReferences?.find(({ controller }) => controller === true);
  return reference && client.get({ ...reference, namespace: metadata.namespace });
}

/** The key of the pod's Deployment, StatefulSet, DaemonSet or Job, or its own key if it has none. */
export function workloadKeyOf(client: Client, pod: ApiObject): string {
  const parent = controllerOf(client, pod) ?? pod;
  return keyOfObject((parent.kind === "ReplicaSet" ? controllerOf(client, parent) : undefined) ?? parent);
}

export const replicasOf = (workload: ApiObject): number => numberAt(workload, "spec", "replicas") ?? 1;

export function isAvailable(pod: ApiObject, workload: ApiObject | undefined, now: string): boolean {
  const ready = trueCondition(pod, "Ready");
  const readyMs = Date.parse(now) - Date.parse(stringAt(ready, "lastTransitionTime") ?? "1970-01-01");
  return (
    ready !== undefined && !isTerminating(pod) && readyMs >= 1000 * (numberAt(workload, "spec", "minReadySeconds") ?? 0)
  );
}

/** The keys of the objects without which a pod with this spec cannot start. */
export function namedBy(spec: Json | undefined, namespace: string | undefined): string[] {
  const named = (kind: string, reference: Json | undefined, field = "name"): string[] => {
    const name = stringAt(reference, field);
    return name === undefined || valueAt(reference, ["optional"]) === true ? [] : [`${kind}/${namespace}/${name}`];
  };
  const containers = [...listAt(spec, "initContainers"), ...listAt(spec, "containers")];
  const sources = containers.flatMap((container) => [
    ...listAt(container, "envFrom"),
    ...listAt(container, "env").map((each) => objectAt(each, "valueFrom")),
  ]);
  const volumes = listAt(spec, "volumes").flatMap((each) => [each, ...listAt(each, "projected", "sources")]);
  return [
    ...named("ServiceAccount", spec, "serviceAccountName"),
    ...sources.flatMap((each) => [
      ...named("ConfigMap", objectAt(each, "configMapRef") ?? objectAt(each, "configMapKeyRef")),
      ...named("Secret", objectAt(each, "secretRef") ?? objectAt(each, "secretKeyRef")),
    ]),
    ...volumes.flatMap((each) => [
      ...named("ConfigMap", objectAt(each, "configMap")),
      ...named("Secret", objectAt(each, "secret"), "secretName"),
      ...named("Secret", objectAt(each, "secret")),
      ...named("PersistentVolumeClaim", objectAt(each, "persistentVolumeClaim"), "claimName"),
    ]),
  ];
}

export const namedByPod = (pod: ApiObject): string[] => namedBy(pod.spec, pod.metadata.namespace);

/** The template from which the StatefulSet made this claim, and the ordinal of its replica. */
export function claimOrigin(set: ApiObject, claim: ApiObject): { template: Json; ordinal: number } | undefined {
  if (set.kind !== "StatefulSet" || set.metadata.namespace !== claim.metadata.namespace) return undefined;
  const [, stem, ordinal] = /^(.*)-(\d+)$/.exec(claim.metadata.name) ?? [];
  const template = listAt(set, "spec", "volumeClaimTemplates").find(
    (each) => `${stringAt(each, "metadata", "name")}-${set.metadata.name}` === stem,
  );
  return template === undefined ? undefined : { template, ordinal: Number(ordinal) };
}

/** Whether the StatefulSet has a claim template that this pod of its was made without. */
export function lacksVolume(pod: ApiObject, set: ApiObject | undefined): boolean {
  const volumes = listAt(pod, "spec", "volumes").map((each) => stringAt(each, "name"));
  return listAt(set, "spec", "volumeClaimTemplates").some(
    (each) => !volumes.includes(stringAt(each, "metadata", "name")),
  );
}
