// The cluster that blueprints are installed in: other people's objects, and other people's controllers.
import { toBase64 } from "../../model/base64.js";
import { withValues } from "../../model/json/edit.js";
import { listAt, stringAt } from "../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import type { Client, ClusterOptions, Controller, Mutator } from "../cluster/types.js";
import { certificate, configMap, definition, object, OPEN } from "./shapes.js";

export const HOME = "default";
export const ELSEWHERE = "elsewhere";
export const LEASED = "leased";
export const LEFTOVER = { "example.com/made-by": "an-older-version" };
/** A finalizer that its controller takes a few seconds to remove. */
export const HOLD = "example.com/hold";
/** An annotation that names a ConfigMap, for a rule of the caller's own. */
export const NEEDS = "example.com/needs";
export const FORMER = "former";
/** A map in the owner's spec in which a former manager has filled in a field. */
export const FILLED_IN = "region";
export const SEEDER = "seeder";

const text = { type: "string" };
const condition = { type: text, status: text, reason: text, message: text, lastTransitionTime: text };
const status = {
  type: "object",
  properties: {
    observedGeneration: { type: "integer" },
    phase: text,
    names: { type: "array", items: text, "x-kubernetes-list-type": "set" },
    counts: { type: "object", additionalProperties: { type: "integer" } },
    conditions: {
      type: "array",
      items: {
        type: "object",
        required: ["type"],
        properties: { ...condition, observedGeneration: { type: "integer" } },
      },
      "x-kubernetes-list-type": "map",
      "x-kubernetes-list-map-keys": ["type"],
    },
  },
};

export const REGISTRY = object("v1/Secret", "registry", { stringData: { login: "registry-login" } });

export const OBJECTS: readonly ApiObject[] = [
  definition("example.com", "App", { spec: OPEN, status }),
  definition("example.com", "Fleet", { spec: OPEN, status }, "Cluster"),
  definition("cert-manager.io", "Certificate", { spec: OPEN, status: OPEN }),
  definition("cert-manager.io", "Issuer", { spec: OPEN }),
  object("v1/Namespace", ELSEWHERE),
  object("v1/ServiceAccount", "visitor", { imagePullSecrets: [{ name: "original" }] }, { labels: { pulls: "yes" } }),
  configMap("bystander", { not: "ours" }),
  configMap("leftover", {}, { labels: LEFTOVER }),
  certificate("leftover", "leftover-key", "gone", { labels: LEFTOVER }),
  REGISTRY,
];

/** What only an owner of the kind Tenant needs. */
export const TENANCY: readonly ApiObject[] = [
  definition("example.com", "Tenant", { spec: OPEN, status }),
  object("v1/Namespace", LEASED),
];

/** What `kubectl apply` and earlier versions of the controller left, on two ConfigMaps and on the owner. */
export function addFormerManagers(client: Client, owner: ApiObject | undefined): void {
  client.create(configMap("found", { mode: "theirs", stale: "yes" }), { manager: "kubectl-client-side-apply" });
  if (owner === undefined) return;
  client.create(configMap("legacy", { mode: "old", stale: "yes" }), { manager: FORMER });
  client.apply(configMap("legacy", { seeded: "by them", stays: "yes" }), { manager: SEEDER });
  const { apiVersion, kind, metadata } = owner;
  const named = { apiVersion, kind, metadata: { name: metadata.name, namespace: metadata.namespace } };
  client.apply(withValues(named, [[["metadata", "labels", "stale"], "yes"]]), { manager: FORMER });
  client.patch(owner, { metadata: { labels: { tier: "tin" } } }, { manager: SEEDER });
  if (kind === "ConfigMap") return;
  client.patch(owner, { status: { phase: "Old", names: ["stale"] } }, { manager: FORMER, subresource: "status" });
}

const holder: Controller = {
  name: "holder",
  delayMs: 5000,
  watches: ({ after }) =>
    after !== undefined && isTerminating(after) && after.metadata.finalizers?.includes(HOLD) === true,
  react: ({ object: seen }, client) => {
    const live = client.get(seen);
    if (live === undefined || !isTerminating(live)) return;
    client.patch(live, { metadata: { finalizers: live.metadata.finalizers?.filter((each) => each !== HOLD) } });
  },
};

const CONTAINERS = ["spec", "template", "spec", "containers"];

const mirror: Mutator = (sent) =>
  withValues(
    sent,
    listAt(sent, ...CONTAINERS).flatMap((container, index) =>
      stringAt(container, "image") === "short:1" ? [[[...CONTAINERS, index, "image"], "mirror.invalid/short:1"]] : [],
    ),
  );

const normalisesPin: Mutator = (sent) =>
  stringAt(sent, "data", "pin") === toBase64("pin-abcd")
    ? withValues(sent, [[["data", "pin"], toBase64("PIN-ABCD")]])
    : undefined;

/** A ResourceQuota that allows each Service two node ports. */
const limitsNodePorts: Mutator = (sent) => {
  const { length } = stringAt(sent, "spec", "type") === "NodePort" ? listAt(sent, "spec", "ports") : [];
  if (length <= 2) return undefined;
  const amounts = Object.entries({ requested: length, used: 2, limited: 2 });
  throw new Error(
    `exceeded quota: ports, ${amounts.map(([name, count]) => `${name}: services.nodeports=${count}`).join(", ")}`,
  );
};

export const CLUSTER: ClusterOptions = {
  controllers: [holder],
  admission: [mirror, normalisesPin, limitsNodePorts],
  delaysMs: { workloads: 3000, definitions: 30 },
};
