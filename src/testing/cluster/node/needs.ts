// What a Pod names and cannot start without. This shares no code with the planner's references, which it is there to test.
import { isObject, listAt, objectAt, own, stringAt, type Json, type JsonObject } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import { claimsOf, find, type Storage } from "../storage.js";

/** Why a Pod waits, in the words of its status. */
export type Obstacle = { readonly reason: string; readonly message: string };

interface Need {
  readonly kind: "ConfigMap" | "Secret" | "ServiceAccount";
  readonly name: string;
  readonly keys: readonly string[];
}

const objectsAt = (root: Json | undefined, ...path: string[]): JsonObject[] => listAt(root, ...path).filter(isObject);

function needOf(kind: Need["kind"], source: JsonObject | undefined): Need[] {
  const name = stringAt(source, "name") ?? stringAt(source, "secretName");
  if (source === undefined || name === undefined || source.optional === true) return [];
  return [{ kind, name, keys: [source, ...objectsAt(source, "items")].flatMap((each) => stringAt(each, "key") ?? []) }];
}

function needsIn(holders: readonly (JsonObject | undefined)[], configMapKey: string, secretKey: string): Need[] {
  return holders.flatMap((holder) => [
    ...needOf("ConfigMap", objectAt(holder, configMapKey)),
    ...needOf("Secret", objectAt(holder, secretKey)),
  ]);
}

function neededByVolumes(pod: ApiObject): Need[] {
  const sources = objectsAt(pod, "spec", "volumes").flatMap((each) => [
    each,
    ...objectsAt(each, "projected", "sources"),
  ]);
  const account = { name: stringAt(pod, "spec", "serviceAccountName") };
  const hasToken = sources.some(({ serviceAccountToken }) => serviceAccountToken !== undefined);
  return [...needsIn(sources, "configMap", "secret"), ...(hasToken ? needOf("ServiceAccount", account) : [])];
}

function neededByEnvironment(pod: ApiObject): Need[] {
  return [...objectsAt(pod, "spec", "initContainers"), ...objectsAt(pod, "spec", "containers")].flatMap((container) => {
    const values = objectsAt(container, "env").map((each) => objectAt(each, "valueFrom"));
    return [
      ...needsIn(objectsAt(container, "envFrom"), "configMapRef", "secretRef"),
      ...needsIn(values, "configMapKeyRef", "secretKeyRef"),
    ];
  });
}

/** What keeps the Pod's containers from starting. A missing pull secret does not, since the image may be public. */
export function obstacleToStart(storage: Storage, pod: ApiObject): Obstacle | undefined {
  const needs = { ContainerCreating: neededByVolumes(pod), CreateContainerConfigError: neededByEnvironment(pod) };
  for (const [reason, list] of Object.entries(needs)) {
    for (const { kind, name, keys } of list) {
      const object = find(storage, { group: "", kind }, name, pod.metadata.namespace);
      if (object === undefined) return { reason, message: `${kind.toLowerCase()} "${name}" not found` };
      const content = { ...objectAt(object, "data"), ...objectAt(object, "binaryData") };
      const absent = keys.find((key) => own(content, key) === undefined);
      if (absent !== undefined) return { reason, message: `couldn't find key ${absent} in ${kind} ${name}` };
    }
  }
  return undefined;
}

/** What keeps the Pod from getting a node. */
export function obstacleToScheduling(storage: Storage, pod: ApiObject): Obstacle | undefined {
  if (listAt(pod, "spec", "schedulingGates").length > 0)
    return { reason: "SchedulingGated", message: "Scheduling is blocked due to non-empty scheduling gates" };
  for (const name of claimsOf(pod)) {
    const claim = find(storage, { group: "", kind: "PersistentVolumeClaim" }, name, pod.metadata.namespace);
    const because = (why: string): Obstacle => ({
      reason: "Unschedulable",
      message: `persistentvolumeclaim "${name}" ${why}`,
    });
    if (claim === undefined) return because("not found");
    if (isTerminating(claim)) return because("is being deleted");
    if (stringAt(claim, "status", "phase") !== "Bound") return because("is not bound");
  }
  return undefined;
}
