import type { JsonObject } from "../../../src/model/json/json.js";

/** An object, and merge patches to try on it one at a time: some touch immutable fields and some do not. */
export interface Updates {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name?: string;
  readonly content: JsonObject;
  readonly status?: JsonObject;
  readonly refused: readonly JsonObject[];
  readonly accepted?: readonly JsonObject[];
}

const spec = (content: JsonObject): JsonObject => ({ spec: content });
const podSpec = (content: JsonObject): JsonObject => spec({ template: spec(content) });
const storage = (size: string): JsonObject => ({ resources: { requests: { storage: size } } });
const containers = (more: JsonObject = {}): JsonObject => ({ containers: [{ name: "c", image: "i:1", ...more }] });
const workload = {
  selector: { matchLabels: { a: "1" } },
  template: { metadata: { labels: { a: "1", b: "2" } }, spec: containers() },
};
const reselect = spec({ selector: { matchLabels: { b: "2" } } });
const jobTemplate = { template: spec({ ...containers(), restartPolicy: "Never" }) };
const claim = { accessModes: ["ReadWriteOnce"], ...storage("2Gi") };
const claims = (size: string): JsonObject => ({
  volumeClaimTemplates: [{ metadata: { name: "d" }, spec: { ...claim, ...storage(size) } }],
});
const onNode = (name: string): JsonObject => ({
  required: { nodeSelectorTerms: [{ matchExpressions: [{ key: "k", operator: "In", values: [name] }] }] },
});
const devices = (name: string): JsonObject => ({
  devices: { requests: [{ name, exactly: { deviceClassName: "c" } }] },
});
const ports = [{ port: 80 }];
const [apps, rbac, networking] = ["apps/v1", "rbac.authorization.k8s.io/v1", "networking.k8s.io/v1"];
const [storageApi, resource] = ["storage.k8s.io/v1", "resource.k8s.io/v1"];

const of = (
  apiVersion: string,
  kind: string,
  content: JsonObject,
  refused: JsonObject[],
  accepted?: JsonObject[],
): Updates => ({ apiVersion, kind, content, refused, accepted });

export const UPDATES: readonly Updates[] = [
  ...["Deployment", "ReplicaSet", "DaemonSet"].map((kind) =>
    of(apps, kind, spec(workload), [reselect], [podSpec(containers({ image: "i:2" }))]),
  ),
  of(
    apps,
    "StatefulSet",
    spec({ ...workload, ...claims("1Gi") }),
    [reselect, spec({ serviceName: "s" }), spec({ podManagementPolicy: "Parallel" }), spec(claims("2Gi"))],
    [
      spec(claims("1073741824")),
      spec({ replicas: 2, revisionHistoryLimit: 1, minReadySeconds: 1, ordinals: { start: 1 } }),
    ],
  ),
  of(apps, "ControllerRevision", { revision: 1, data: { a: 1 } }, [{ data: { a: 2 } }], [{ revision: 2 }]),
  of(
    "batch/v1",
    "Job",
    spec(jobTemplate),
    [
      podSpec(containers({ image: "i:2" })),
      podSpec({ nodeSelector: { a: "1" } }),
      spec({ completions: 2 }),
      spec({ completionMode: "Indexed", completions: 1 }),
      spec({ managedBy: "a.test/b" }),
      spec({
        podReplacementPolicy: "Failed",
        podFailurePolicy: { rules: [{ action: "Ignore", onExitCodes: { operator: "In", values: [1] } }] },
      }),
    ],
    [spec({ parallelism: 2, backoffLimit: 1, suspend: true, ttlSecondsAfterFinished: 1 })],
  ),
  of(
    "batch/v1",
    "Job",
    spec({ ...jobTemplate, suspend: true, completionMode: "Indexed", completions: 2, parallelism: 2 }),
    [
      podSpec(containers({ image: "i:2" })),
      spec({ completions: 3 }),
      spec({ backoffLimitPerIndex: 1 }),
      spec({ successPolicy: { rules: [{ succeededCount: 1 }] } }),
    ],
    [
      podSpec({ nodeSelector: { a: "1" } }),
      spec({ template: { metadata: { annotations: { a: "1" } } } }),
      spec({ completions: 3, parallelism: 3 }),
    ],
  ),
  of(
    "v1",
    "Pod",
    spec({ ...containers(), automountServiceAccountToken: false, activeDeadlineSeconds: 10 }),
    [spec(containers({ args: ["a"] })), spec({ restartPolicy: "Never" }), spec({ nodeSelector: { a: "1" } })],
    [
      spec(containers({ image: "i:2" })),
      spec({ activeDeadlineSeconds: 5 }),
      spec({ tolerations: [{ key: "k", operator: "Exists" }] }),
    ],
  ),
  of(
    "v1",
    "Service",
    spec({ ports }),
    [spec({ clusterIP: "None" })],
    [
      spec({ type: "NodePort" }),
      spec({ type: "ExternalName", externalName: "a.invalid" }),
      spec({ clusterIP: null, clusterIPs: null }),
    ],
  ),
  of(
    "v1",
    "Service",
    spec({ ports, type: "LoadBalancer", loadBalancerClass: "a.test/a", externalTrafficPolicy: "Local" }),
    [spec({ loadBalancerClass: "a.test/b" }), spec({ healthCheckNodePort: 30_000 })],
    [spec({ type: "ClusterIP" })],
  ),
  of("discovery.k8s.io/v1", "EndpointSlice", { addressType: "IPv4" }, [{ addressType: "IPv6" }]),
  of(networking, "IngressClass", spec({ controller: "a.test/a" }), [spec({ controller: "a.test/b" })]),
  {
    ...of(networking, "IPAddress", spec({ parentRef: { resource: "things", name: "a", group: "a.test" } }), [
      spec({ parentRef: { name: "b" } }),
    ]),
    name: "127.88.0.1",
  },
  of(networking, "ServiceCIDR", spec({ cidrs: ["127.89.0.0/24"] }), [spec({ cidrs: ["127.90.0.0/24"] })]),
  of(
    "v1",
    "ConfigMap",
    { immutable: true, data: { a: "1" } },
    [{ data: { a: "2" } }, { binaryData: { b: "AA==" } }, { immutable: false }],
    [{ metadata: { annotations: { a: "1" } } }],
  ),
  of(
    "v1",
    "Secret",
    { immutable: true, stringData: { a: "1" } },
    [{ stringData: { a: "2" } }, { immutable: null }, { type: "a.test/b" }],
    [{ stringData: { a: "1" }, type: null }],
  ),
  ...["RoleBinding", "ClusterRoleBinding"].map((kind) =>
    of(
      rbac,
      kind,
      { roleRef: { kind: "ClusterRole", name: "a" } },
      [{ roleRef: { name: "b" } }],
      [{ roleRef: { apiGroup: null } }],
    ),
  ),
  of(
    "v1",
    "ResourceQuota",
    spec({ scopes: ["Terminating", "BestEffort"] }),
    [spec({ scopes: ["Terminating"] })],
    [spec({ scopes: ["BestEffort", "Terminating"] })],
  ),
  of(
    "scheduling.k8s.io/v1",
    "PriorityClass",
    { value: 1 },
    [{ value: 2 }, { preemptionPolicy: "Never" }],
    [{ description: "d" }],
  ),
  of("node.k8s.io/v1", "RuntimeClass", { handler: "a" }, [{ handler: "b" }]),
  of(
    "v1",
    "Node",
    spec({ podCIDR: "127.91.0.0/24", podCIDRs: ["127.91.0.0/24"], providerID: "a" }),
    [spec({ podCIDR: "127.92.0.0/24", podCIDRs: ["127.92.0.0/24"] }), spec({ providerID: "b" })],
    [spec({ unschedulable: true })],
  ),
  of(
    "v1",
    "PersistentVolumeClaim",
    spec(claim),
    [spec(storage("3Gi")), spec({ accessModes: ["ReadWriteMany"] })],
    [spec({ storageClassName: "a" }), spec({ volumeName: "v" })],
  ),
  {
    ...of(
      "v1",
      "PersistentVolumeClaim",
      spec({ ...claim, storageClassName: "a", volumeName: "v" }),
      [spec(storage("1Gi")), spec({ storageClassName: "b" }), spec({ volumeName: "w" })],
      [spec({ volumeAttributesClassName: "a" })],
    ),
    status: { phase: "Bound", capacity: { storage: "2Gi" } },
  },
  of(
    "v1",
    "PersistentVolume",
    spec({
      accessModes: ["ReadWriteOnce"],
      capacity: { storage: "1Gi" },
      hostPath: { path: "/a" },
      nodeAffinity: onNode("a"),
    }),
    [spec({ hostPath: { path: "/b" } }), spec({ volumeMode: "Block" }), spec({ nodeAffinity: onNode("b") })],
    [spec({ capacity: { storage: "2Gi" }, storageClassName: "a" })],
  ),
  of(
    storageApi,
    "StorageClass",
    { provisioner: "a.test/a" },
    [
      { provisioner: "a.test/b" },
      { parameters: { a: "1" } },
      { reclaimPolicy: "Retain" },
      { volumeBindingMode: "WaitForFirstConsumer" },
    ],
    [{ allowVolumeExpansion: true, reclaimPolicy: null }],
  ),
  of(storageApi, "VolumeAttributesClass", { driverName: "a", parameters: { a: "1" } }, [
    { driverName: "b" },
    { parameters: { a: "2" } },
  ]),
  of(storageApi, "VolumeAttachment", spec({ attacher: "a", nodeName: "n", source: { persistentVolumeName: "v" } }), [
    spec({ nodeName: "m" }),
  ]),
  of(
    storageApi,
    "CSIDriver",
    spec({}),
    [spec({ attachRequired: false }), spec({ volumeLifecycleModes: ["Ephemeral"] })],
    [spec({ podInfoOnMount: true, fsGroupPolicy: "File" })],
  ),
  of(
    storageApi,
    "CSINode",
    spec({ drivers: [{ name: "a", nodeID: "a" }] }),
    [spec({ drivers: [{ name: "a", nodeID: "b" }] })],
    [spec({ drivers: [{ name: "b", nodeID: "b" }] })],
  ),
  of(
    storageApi,
    "CSIStorageCapacity",
    { storageClassName: "a" },
    [{ storageClassName: "b" }, { nodeTopology: { matchLabels: { a: "1" } } }],
    [{ capacity: "1Gi" }],
  ),
  of(resource, "ResourceClaim", spec(devices("a")), [spec(devices("b"))], [spec(devices("a"))]),
  of(resource, "ResourceClaimTemplate", spec(spec(devices("a"))), [spec(spec(devices("b")))]),
  of(
    resource,
    "ResourceSlice",
    spec({ driver: "a.test", nodeName: "n", pool: { name: "p", resourceSliceCount: 1 } }),
    [spec({ driver: "b.test" }), spec({ nodeName: "m" }), spec({ pool: { name: "q" } })],
    [spec({ pool: { generation: 2 } })],
  ),
  of(
    "events.k8s.io/v1",
    "Event",
    {
      eventTime: "2020-01-01T00:00:00.000000Z",
      type: "Normal",
      reason: "A",
      action: "A",
      reportingController: "a.test/a",
      reportingInstance: "a",
      regarding: { namespace: "default" },
    },
    [{ reason: "B" }, { note: "n" }, { action: "B" }, { type: "Warning" }, { regarding: { name: "b" } }],
    [{ metadata: { labels: { a: "1" } } }],
  ),
  {
    ...of(
      "apiextensions.k8s.io/v1",
      "CustomResourceDefinition",
      {},
      [spec({ scope: "Cluster" }), spec({ names: { kind: "Other" } })],
      [spec({ names: { shortNames: ["w"] } })],
    ),
    name: "widgets.example.test",
  },
  of(
    "example.test/v1",
    "Widget",
    spec({ fixed: "a" }),
    [spec({ fixed: "b" })],
    [spec({ fixed: null }), spec({ mode: "slow" })],
  ),
];
