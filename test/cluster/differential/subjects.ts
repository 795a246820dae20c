import type { Json, JsonObject } from "../../../src/model/json/json.js";
import { customSpec, freeForm } from "./custom.js";
import { dictionary, type Dice } from "./dice.js";
import { fixedPod, podSpec, workload } from "./pods.js";

/** A kind, and random content for it. Few values are drawn from, so that managers often meet. */
export interface Subject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  readonly clusterScoped?: true;
  readonly scalable?: true;
  readonly content: (dice: Dice, seed: number) => JsonObject;
  readonly status?: (dice: Dice) => JsonObject;
}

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

/** Another Service holds these. */
export const TAKEN = { clusterIP: "127.77.0.5", nodePort: 30_001 };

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
    content: (dice, seed) => ({
      spec: {
        ...(dice.rarely(
          { type: "ExternalName", externalName: "a.invalid" },
          { clusterIP: "None" },
          { clusterIP: TAKEN.clusterIP },
        ) ?? {
          type: dice.maybe("ClusterIP", "NodePort", "LoadBalancer"),
        }),
        selector: dice.maybe(dictionary(dice, "1", "2")),
        sessionAffinity: dice.rarely("ClientIP", "None"),
        externalTrafficPolicy: dice.rarely("Local"),
        ports: [
          {
            name: "web",
            port: dice.rarely(81) ?? 80,
            targetPort: dice.maybe(8080, "web"),
            nodePort: dice.rarely(TAKEN.nodePort, 30_040 + (seed % 41)),
          },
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
