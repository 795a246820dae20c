// What an administrator does to a running application by hand.
import { KEEP } from "../../model/format.js";
import { withValues } from "../../model/json/edit.js";
import { listAt, numberAt, stringAt, valueAt } from "../../model/json/json.js";
import { isSecret, isTerminating, type ApiObject } from "../../model/object.js";
import { describe, refOf } from "../../model/ref.js";
import type { Client } from "../cluster/types.js";
import { OTHER_MANAGER, pick } from "./drift.js";
import type { Meddling } from "./fault.js";
import { addFinalizer } from "./finalizer.js";

export const RESTARTED_AT = "kubectl.kubernetes.io/restartedAt";

const AS_OTHERS = { manager: OTHER_MANAGER };
const EXPANDED = "5Gi";
const ENV = ["spec", "template", "spec", "containers", 0, "env"];
/** Every namespace has it. */
const CO_OWNER = { apiVersion: "v1", kind: "ServiceAccount", name: "default" };

/** Whether the act `share` has given it a second owner. */
export function isShared({ metadata }: ApiObject): boolean {
  return metadata.ownerReferences?.some(({ kind, name }) => kind === CO_OWNER.kind && name === CO_OWNER.name) === true;
}

interface Act {
  readonly fits: (object: ApiObject) => boolean;
  /** Returns what was done, in words. */
  readonly on: (client: Client, object: ApiObject, name: string) => string;
}

const isScalable = ({ apiVersion, kind }: ApiObject): boolean =>
  apiVersion === "apps/v1" && (kind === "StatefulSet" || kind === "Deployment");
const isMadeByController = ({ kind }: ApiObject): boolean => /^(?:Pod|PersistentVolumeClaim)$/.test(kind);

export const claimOf = (pod: ApiObject): string | undefined =>
  stringAt(pod, "spec", "volumes", 0, "persistentVolumeClaim", "claimName");

const remove: Act["on"] = (client, object, name) => {
  client.delete(object, { propagationPolicy: "Background" });
  return `deletes ${name}`;
};

const ACTS: Readonly<Record<Meddling["act"], Act>> = {
  scale: {
    fits: isScalable,
    on: (client, object, name) => {
      const replicas = ((numberAt(object, "spec", "replicas") ?? 1) % 3) + 1;
      client.patch(object, { spec: { replicas } }, AS_OTHERS);
      return `scales ${name} to ${replicas}`;
    },
  },
  restart: {
    fits: isScalable,
    on: (client, object, name) => {
      const annotations = { [RESTARTED_AT]: client.now() };
      client.patch(object, { spec: { template: { metadata: { annotations } } } }, AS_OTHERS);
      return `restarts ${name}`;
    },
  },
  expand: {
    fits: (object) => object.kind === "PersistentVolumeClaim" && stringAt(object, "status", "phase") === "Bound",
    on: (client, object, name) => {
      client.patch(object, { spec: { resources: { requests: { storage: EXPANDED } } } }, AS_OTHERS);
      return `expands ${name} to ${EXPANDED}`;
    },
  },
  label: {
    fits: (object) => !isMadeByController(object),
    on: (client, object, name) => {
      client.patch(object, { metadata: { labels: { "somebody-else.example/audited": "yes" } } }, AS_OTHERS);
      return `labels ${name}`;
    },
  },
  evict: {
    fits: (object) => object.kind === "Pod" && valueAt(object, ["spec", "restartPolicy"]) === "Always",
    on: remove,
  },
  wipe: {
    fits: (object) => object.kind === "Pod" && claimOf(object) !== undefined,
    on: (client, pod, name) => {
      const ref = { apiVersion: "v1", kind: "PersistentVolumeClaim", namespace: pod.metadata.namespace };
      const claim = client.get({ ...ref, name: claimOf(pod) ?? "" });
      if (claim) addFinalizer(client, claim);
      for (const each of claim ? [claim, pod] : [pod]) client.delete(each);
      return `deletes ${name} with its claim, which takes its time to go`;
    },
  },
  delete: { fits: (object) => !isMadeByController(object), on: remove },
  orphan: {
    fits: ({ kind }) => kind === "StatefulSet",
    on: (client, object, name) => {
      client.delete(object, { propagationPolicy: "Orphan" });
      return `deletes ${name}, and leaves its pods`;
    },
  },
  keep: {
    fits: ({ kind, metadata }) => /^(?:StatefulSet|PersistentVolumeClaim)$/.test(kind) && !metadata.annotations?.[KEEP],
    on: (client, object, name) => {
      client.patch(object, { metadata: { annotations: { [KEEP]: "true" } } }, AS_OTHERS);
      return `marks ${name} to be kept`;
    },
  },
  share: {
    fits: (object) => object.kind === "ConfigMap" && !object.metadata.finalizers?.length && !isShared(object),
    on: (client, object, name) => {
      const { namespace, ownerReferences = [] } = object.metadata;
      const { uid } = client.get({ ...CO_OWNER, namespace })?.metadata ?? {};
      client.patch(object, { metadata: { ownerReferences: [...ownerReferences, { ...CO_OWNER, uid }] } }, AS_OTHERS);
      return `gives ${name} a second owner`;
    },
  },
  inject: {
    fits: (object) => isScalable(object) || isSecret(object),
    on: (client, object, name) => {
      if (isSecret(object)) {
        client.patch(object, { stringData: { theirs: "their-own-value" } }, AS_OTHERS);
        return `adds a key to ${name}`;
      }
      const env = listAt(object, ...ENV).filter((each) => stringAt(each, "name") !== "TRACE");
      client.update(withValues(object, [[ENV, [{ name: "TRACE", value: "on" }, ...env]]]), AS_OTHERS);
      return `puts a variable first in the environment of ${name}`;
    },
  },
};

/** Acts on one of `objects` and says what was done, unless none of them fits. */
export function meddle(client: Client, objects: readonly ApiObject[], { act, object }: Meddling): string | undefined {
  const { fits, on } = ACTS[act];
  const chosen = pick(
    objects.filter((each) => fits(each) && !isTerminating(each)),
    object,
  );
  return chosen && on(client, chosen, describe(refOf(chosen)));
}
