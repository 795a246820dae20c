// What an administrator does to a running application by hand.
import { numberAt, stringAt, valueAt } from "../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import { describe, refOf } from "../../model/ref.js";
import type { Client } from "../cluster/types.js";
import { OTHER_MANAGER, pick } from "./drift.js";
import type { Meddling } from "./fault.js";

const AS_OTHERS = { manager: OTHER_MANAGER };
const EXPANDED = "5Gi";

interface Act {
  readonly fits: (object: ApiObject) => boolean;
  /** Returns what was done, in words. */
  readonly on: (client: Client, object: ApiObject, name: string) => string;
}

const isScalable = ({ apiVersion, kind }: ApiObject): boolean =>
  apiVersion === "apps/v1" && (kind === "StatefulSet" || kind === "Deployment");
const isMadeByController = ({ kind }: ApiObject): boolean => /^(?:Pod|PersistentVolumeClaim)$/.test(kind);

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
      const annotations = { "kubectl.kubernetes.io/restartedAt": client.now() };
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
  delete: { fits: (object) => !isMadeByController(object), on: remove },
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
