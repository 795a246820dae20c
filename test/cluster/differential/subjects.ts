import type { Json, JsonObject } from "../../../src/model/json.js";
import type { Dice } from "./dice.js";

/** A kind, and random content for it. Few values are drawn from, so that managers often meet. */
export interface Subject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  readonly clusterScoped?: true;
  readonly scalable?: true;
  readonly content: (dice: Dice) => JsonObject;
  readonly status?: (dice: Dice) => JsonObject;
}

export const dictionary = (dice: Dice, ...values: Json[]): JsonObject =>
  Object.fromEntries(dice.some("a", "b", "c").map((key) => [key, dice.pick(...values)]));

function container(dice: Dice, name: string): JsonObject {
  const handler = (): JsonObject =>
    dice.pick({ httpGet: { port: 80 } }, { httpGet: { port: "web", path: "/up" } }, { tcpSocket: { port: 80 } });
  const field = { valueFrom: { fieldRef: { fieldPath: "metadata.name" } } };
  return {
    name,
    image: dice.pick("app:1", "app:2", "app", "app:latest"),
    args: dice.rarely([], ["a"], ["a", "b"]),
    tty: dice.rarely(false, true),
    env: dice.maybe(
      dice
        .some("A", "B", "C", "<D&>")
        .map((key) => ({ name: key, ...(dice.rarely(field) ?? { value: dice.pick("1", "2", "") }) })),
    ),
    ports: dice.maybe(
      dice.some<Json>(
        { containerPort: 80 },
        { containerPort: 80, protocol: "UDP" },
        { containerPort: 81, name: dice.maybe("web") },
      ),
    ),
    resources: dice.maybe(
      {},
      {
        requests: {
          cpu: dice.pick(0.5, "500m", "0.1", "1.500", "100u"),
          memory: dice.maybe("1024Mi", "1.5Gi", "1e3", "1000k"),
        },
      },
    ),
    readinessProbe: dice.chance(0.25) ? { ...handler(), periodSeconds: dice.maybe(0, 5) } : undefined,
    lifecycle: dice.rarely({ preStop: handler() }),
    securityContext: dice.rarely({}, { runAsUser: 0, privileged: false }),
  };
}

function podSpec(dice: Dice): JsonObject {
  const source = (): JsonObject =>
    dice.pick(
      { emptyDir: {} },
      { configMap: { name: "c" } },
      { configMap: { name: "d" } },
      {},
      { hostPath: { path: "/a" } },
    );
  return {
    containers: [container(dice, "main"), ...(dice.chance(0.3) ? [container(dice, "side")] : [])],
    volumes: dice.chance(0.3) ? dice.some("v", "w").map((name) => ({ name, ...source() })) : undefined,
    nodeSelector: dice.rarely(dictionary(dice, "1", "2")),
    serviceAccountName: dice.rarely("default"),
    tolerations: dice.rarely([{ key: "k", operator: "Exists" }], []),
  };
}

const workload = (dice: Dice): JsonObject => ({
  selector: { matchLabels: dice.rarely({ app: "a", tier: "t" }) ?? { app: "a" } },
  template: {
    metadata: { labels: { app: "a", tier: "t" }, annotations: dice.maybe(dictionary(dice, "1", "2")) },
    spec: podSpec(dice),
  },
  minReadySeconds: dice.rarely(0, 5),
});

/** Mostly the same, as what cannot change has to be. */
const fixedPod = (dice: Dice): JsonObject => ({
  restartPolicy: "Never",
  automountServiceAccountToken: false,
  containers: [
    { name: "main", image: dice.rarely("app:2") ?? "app:1", resources: { limits: { cpu: dice.pick(1, "1000m") } } },
  ],
  tolerations: dice.rarely([{ key: "k", operator: "Exists" }]),
});

const conditions = (dice: Dice): Json[] =>
  dice.some("A", "B").map((type) => ({
    type,
    status: dice.pick("True", "False"),
    reason: "Why",
    message: dice.pick("", "m"),
    lastTransitionTime: "2020-01-01T00:00:00Z",
  }));

const rules = (dice: Dice): Json[] =>
  dice.some("pods", "secrets").map((resource) => ({ apiGroups: [""], resources: [resource], verbs: ["get"] }));

function customSpec(dice: Dice): JsonObject {
  const item = (name: string): Json => ({
    name,
    value: dice.maybe(1, 2),
    nested: dice.rarely(dictionary(dice, "1", "2")),
  });
  return {
    replicas: dice.maybe(0, 1, 2) ?? dice.rarely(-1, null),
    mode: dice.maybe("fast", "slow") ?? dice.rarely("other", null),
    fixed: dice.maybe(dice.rarely("b") ?? "a"),
    optional: dice.rarely(null, "a"),
    map: dice.maybe(dictionary(dice, "1", "2")),
    atomic: dice.maybe(dictionary(dice, "1", "2")),
    items: dice.maybe(dice.some("x", "y", "z", "<&>").map(item)),
    set: dice.maybe(dice.some("p", "q", "r")),
    list: dice.maybe(dice.some("p", "q")),
    free: dice.maybe(freeForm(dice)),
  };
}

const freeForm = (dice: Dice): JsonObject =>
  dictionary(dice, 1, "s", [1], [], null, {}, dictionary(dice, 1, 2, { deep: true }));

const [text, integer] = [{ type: "string" }, { type: "integer" }];
const texts = { type: "object", additionalProperties: text };
const open = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
const keyed = (key: string, properties: JsonObject): JsonObject => ({
  type: "array",
  "x-kubernetes-list-type": "map",
  "x-kubernetes-list-map-keys": [key],
  items: { type: "object", required: [key], properties: { [key]: text, ...properties } },
});

export function definition(
  kind: string,
  scope: string,
  openAPIV3Schema: JsonObject,
  subresources?: JsonObject,
): JsonObject {
  const plural = `${kind.toLowerCase()}s`;
  const versions = [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema }, subresources }];
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.example.test` },
    spec: { group: "example.test", scope, names: { kind, plural }, versions },
  };
}

const widgetSpec = {
  replicas: { ...integer, minimum: 0 },
  mode: { ...text, default: "fast", enum: ["fast", "slow"] },
  fixed: { ...text, "x-kubernetes-validations": [{ rule: "self == oldSelf" }] },
  optional: { ...text, nullable: true },
  map: texts,
  atomic: { ...texts, "x-kubernetes-map-type": "atomic" },
  items: keyed("name", { value: { ...integer, default: 1 }, nested: texts }),
  set: { type: "array", "x-kubernetes-list-type": "set", items: text },
  list: { type: "array", items: text },
  free: open,
};
const widgetStatus = {
  phase: text,
  conditions: keyed("type", { status: text, reason: text, message: text, lastTransitionTime: text }),
};

export const DEFINITIONS = [
  definition(
    "Widget",
    "Namespaced",
    {
      type: "object",
      properties: {
        spec: { type: "object", properties: widgetSpec },
        status: { type: "object", properties: widgetStatus },
      },
    },
    { status: {} },
  ),
  definition("Gadget", "Cluster", open),
];

const [apps, rbac] = ["apps/v1", "rbac.authorization.k8s.io/v1"];

export const SUBJECTS: readonly Subject[] = [
  {
    apiVersion: "v1",
    kind: "ConfigMap",
    plural: "configmaps",
    content: (dice) => ({
      data: dice.pick(dictionary(dice, "1", "2", ""), dice.maybe({ a: null })),
      binaryData: dice.rarely({ bin: "AA==" }),
      immutable: dice.rarely(true, false),
    }),
  },
  {
    apiVersion: "v1",
    kind: "Secret",
    plural: "secrets",
    content: (dice) => ({
      data: dice.maybe(dictionary(dice, "MQ==", "Mg==")),
      stringData: dice.maybe(dictionary(dice, "1", "é")),
      type: dice.rarely("Opaque", "example.test/other"),
    }),
  },
  {
    apiVersion: "v1",
    kind: "ServiceAccount",
    plural: "serviceaccounts",
    content: (dice) => ({
      secrets: dice.maybe(dice.some("a", "b", "c").map((name) => ({ name }))),
      imagePullSecrets: dice.maybe(dice.some("a", "b").map((name) => ({ name }))),
      automountServiceAccountToken: dice.maybe(true, false),
    }),
  },
  {
    apiVersion: "v1",
    kind: "Service",
    plural: "services",
    content: (dice) => ({
      spec: {
        ...(dice.rarely({ type: "ExternalName", externalName: "a.invalid" }, { clusterIP: "None" }) ?? {
          type: dice.maybe("ClusterIP", "NodePort", "LoadBalancer"),
        }),
        selector: dice.maybe(dictionary(dice, "1", "2")),
        sessionAffinity: dice.rarely("ClientIP", "None"),
        externalTrafficPolicy: dice.rarely("Local"),
        ports: [
          { name: "web", port: dice.rarely(81) ?? 80, targetPort: dice.maybe(8080, "web") },
          ...dice.some({ name: "dns", port: 53, protocol: "UDP" }),
        ],
      },
    }),
    status: (dice) => ({ conditions: conditions(dice) }),
  },
  {
    apiVersion: apps,
    kind: "Deployment",
    plural: "deployments",
    scalable: true,
    content: (dice) => ({
      spec: {
        ...workload(dice),
        replicas: dice.maybe(0, 1, 3),
        strategy: dice.chance(0.3)
          ? dice.pick({}, { type: "Recreate" }, { rollingUpdate: { maxSurge: 2 } })
          : undefined,
      },
    }),
    status: (dice) => ({
      replicas: dice.maybe(0, 2),
      readyReplicas: dice.rarely(1),
      conditions: dice.maybe(conditions(dice)),
    }),
  },
  {
    apiVersion: apps,
    kind: "StatefulSet",
    plural: "statefulsets",
    scalable: true,
    content: (dice) => ({
      spec: {
        ...workload(dice),
        replicas: dice.maybe(1, 3),
        serviceName: dice.rarely("other") ?? "s",
        updateStrategy: dice.rarely(
          { type: "OnDelete" },
          { type: "RollingUpdate" },
          { rollingUpdate: { partition: 1 } },
        ),
        volumeClaimTemplates: [
          {
            metadata: { name: "data" },
            spec: {
              accessModes: ["ReadWriteOnce"],
              resources: { requests: { storage: dice.rarely("2Gi") ?? dice.pick("1Gi", "1024Mi") } },
            },
          },
        ],
      },
    }),
    status: (dice) => ({ replicas: dice.pick(0, 2), currentRevision: dice.maybe("r") }),
  },
  {
    apiVersion: apps,
    kind: "DaemonSet",
    plural: "daemonsets",
    content: (dice) => ({ spec: { ...workload(dice), updateStrategy: dice.rarely({ type: "OnDelete" }) } }),
  },
  {
    apiVersion: "batch/v1",
    kind: "Job",
    plural: "jobs",
    content: (dice) => ({
      spec: {
        template: { spec: fixedPod(dice) },
        parallelism: dice.rarely(2),
        backoffLimit: dice.maybe(0, 2),
        suspend: dice.maybe(true, false),
      },
    }),
  },
  {
    apiVersion: "batch/v1",
    kind: "CronJob",
    plural: "cronjobs",
    content: (dice) => ({
      spec: {
        schedule: dice.pick("@daily", "0 * * * *"),
        suspend: dice.maybe(true, false),
        jobTemplate: { spec: { template: { spec: { ...podSpec(dice), restartPolicy: "Never" } } } },
      },
    }),
  },
  { apiVersion: "v1", kind: "Pod", plural: "pods", content: (dice) => ({ spec: fixedPod(dice) }) },
  {
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    plural: "persistentvolumeclaims",
    content: (dice) => ({
      spec: {
        accessModes: ["ReadWriteOnce"],
        storageClassName: dice.rarely("", "fast"),
        resources: { requests: { storage: dice.rarely("2Gi") ?? dice.pick("1Gi", "1073741824") } },
      },
    }),
    status: (dice) => ({ phase: dice.pick("Bound", "Pending"), capacity: dice.maybe({ storage: "1Gi" }) }),
  },
  { apiVersion: rbac, kind: "Role", plural: "roles", content: (dice) => ({ rules: dice.maybe(rules(dice)) }) },
  {
    apiVersion: rbac,
    kind: "ClusterRoleBinding",
    plural: "clusterrolebindings",
    clusterScoped: true,
    content: (dice) => ({
      roleRef: {
        kind: "ClusterRole",
        name: dice.rarely("absent-too") ?? "absent",
        apiGroup: dice.maybe("rbac.authorization.k8s.io"),
      },
      subjects: dice.maybe(
        dice.some<Json>({ kind: "User", name: "u" }, { kind: "ServiceAccount", name: "s", namespace: "default" }),
      ),
    }),
  },
  {
    apiVersion: "networking.k8s.io/v1",
    kind: "NetworkPolicy",
    plural: "networkpolicies",
    content: (dice) => ({
      spec: {
        podSelector: dice.maybe({}, { matchLabels: dictionary(dice, "1") }),
        ingress: dice.maybe([], [{}], [{ ports: [{ port: 80 }] }]),
        egress: dice.maybe([{}]),
      },
    }),
  },
  {
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    plural: "poddisruptionbudgets",
    content: (dice) => ({
      spec: {
        selector: dice.maybe({}, { matchLabels: { a: "1" } }),
        minAvailable: dice.maybe(0, "50%"),
        maxUnavailable: dice.rarely(1),
      },
    }),
  },
  {
    apiVersion: "example.test/v1",
    kind: "Widget",
    plural: "widgets",
    content: (dice) => ({ spec: dice.chance(0.9) ? customSpec(dice) : dice.maybe({}) }),
    status: (dice) => ({ phase: dice.maybe("a", "b"), conditions: dice.maybe(conditions(dice)) }),
  },
  {
    apiVersion: "example.test/v1",
    kind: "Gadget",
    plural: "gadgets",
    clusterScoped: true,
    content: (dice) => ({ spec: dice.maybe(freeForm(dice)), status: dice.maybe(dictionary(dice, 1, 2)) }),
  },
];
