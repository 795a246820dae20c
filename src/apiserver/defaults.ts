import { isObject, listAt, objectAt, stringAt, type JsonObject } from "../model/json/json.js";
import { fill, withEach, within, withKeys } from "../model/json/copy.js";
import { inBase64 } from "../diff/normalise.js";

type Defaulter = (struct: JsonObject) => JsonObject;

const RBAC = "rbac.authorization.k8s.io";

const always =
  (defaults: JsonObject): Defaulter =>
  (struct) =>
    fill(struct, defaults);

function pullPolicy(image: string | undefined): string {
  const [, tag, digest] = /^[^@]*?(?::([^:/@]+))?(@.*)?$/.exec(image ?? "") ?? [];
  const latest = tag === "latest" || (image !== undefined && tag === undefined && digest === undefined);
  return latest ? "Always" : "IfNotPresent";
}

const container: Defaulter = (struct) =>
  fill(struct, {
    imagePullPolicy: struct.imagePullPolicy ?? pullPolicy(stringAt(struct, "image")),
    terminationMessagePath: "/dev/termination-log",
    terminationMessagePolicy: "File",
  });

const podSpec: Defaulter = (spec) => {
  const account = spec.serviceAccountName ?? spec.serviceAccount;
  return fill(withKeys(spec, { serviceAccountName: account, serviceAccount: account }), {
    dnsPolicy: "ClusterFirst",
    restartPolicy: "Always",
    schedulerName: "default-scheduler",
    securityContext: {},
    terminationGracePeriodSeconds: 30,
  });
};

/** A Pod has defaults that a template lacks. */
const pod: Defaulter = (struct) =>
  within(struct, ["spec"], (spec) => {
    const complete: Defaulter = (each) => {
      const limits = objectAt(each, "resources", "limits");
      const sized = limits ? within(each, ["resources", "requests"], always(limits)) : each;
      if (spec.hostNetwork !== true) return sized;
      return withEach(sized, "ports", (port) => fill(port, { hostPort: port.containerPort }));
    };
    return fill(withEach(withEach(spec, "containers", complete), "initContainers", complete), {
      enableServiceLinks: true,
    });
  });

const rolling =
  (defaults: JsonObject): Defaulter =>
  (struct) => {
    const strategy = fill(struct, { type: "RollingUpdate" });
    return strategy.type === "RollingUpdate" ? within(strategy, ["rollingUpdate"], always(defaults)) : strategy;
  };

const serviceSpec: Defaulter = (struct) => {
  let spec = fill(struct, { type: "ClusterIP", sessionAffinity: "None" });
  spec =
    spec.sessionAffinity === "ClientIP"
      ? within(spec, ["sessionAffinityConfig", "clientIP"], always({ timeoutSeconds: 10_800 }))
      : withKeys(spec, { sessionAffinityConfig: undefined });
  return fill(spec, {
    externalTrafficPolicy: isExternallyReachable(spec) ? "Cluster" : undefined,
    internalTrafficPolicy: spec.type === "ExternalName" ? undefined : "Cluster",
    allocateLoadBalancerNodePorts: spec.type === "LoadBalancer" ? true : undefined,
  });
};

export function isExternallyReachable({ type, externalIPs }: JsonObject): boolean {
  return type === "NodePort" || type === "LoadBalancer" || (type === "ClusterIP" && externalIPs !== undefined);
}

const templateLabels = (struct: JsonObject): JsonObject | undefined =>
  objectAt(struct, "spec", "template", "metadata", "labels");

const withTemplateLabels: Defaulter = (struct) =>
  within(struct, ["metadata"], always({ labels: templateLabels(struct) }));

const job: Defaulter = (struct) =>
  within(withTemplateLabels(struct), ["spec"], (spec) =>
    fill(spec, {
      completions: spec.parallelism === undefined ? 1 : undefined,
      parallelism: 1,
      backoffLimit: spec.backoffLimitPerIndex === undefined ? 6 : 2 ** 31 - 1,
      completionMode: "NonIndexed",
      suspend: false,
      manualSelector: false,
      podReplacementPolicy: spec.podFailurePolicy === undefined ? "TerminatingOrFailed" : "Failed",
    }),
  );

const secret: Defaulter = (struct) => {
  const typed = fill(struct, { type: "Opaque" });
  if (!isObject(struct.stringData)) return typed;
  const data = inBase64(struct.stringData, objectAt(struct, "data"));
  return withKeys(typed, { data, stringData: undefined });
};

const namespace: Defaulter = (struct) => {
  const name = stringAt(struct, "metadata", "name");
  if (name === undefined) return struct;
  return within(struct, ["metadata", "labels"], (labels) => withKeys(labels, { "kubernetes.io/metadata.name": name }));
};

const definitionSpec: Defaulter = (spec) => {
  const kind = stringAt(spec, "names", "kind");
  const names = always({ singular: kind?.toLowerCase(), listKind: kind && `${kind}List` });
  return fill(within(spec, ["names"], names), { conversion: { strategy: "None" } });
};

const SCALE_UP = {
  stabilizationWindowSeconds: 0,
  selectPolicy: "Max",
  policies: [
    { type: "Pods", value: 4, periodSeconds: 15 },
    { type: "Percent", value: 100, periodSeconds: 15 },
  ],
};
const SCALE_DOWN = { selectPolicy: "Max", policies: [{ type: "Percent", value: 100, periodSeconds: 15 }] };
const CPU_METRIC = {
  type: "Resource",
  resource: { name: "cpu", target: { type: "Utilization", averageUtilization: 80 } },
};
const MATCHING = { matchPolicy: "Equivalent", namespaceSelector: {}, objectSelector: {} };
const WEBHOOK = { ...MATCHING, failurePolicy: "Fail", timeoutSeconds: 10 };
const fileMode = always({ defaultMode: 0o644 });
const tcp = always({ protocol: "TCP" });
const deviceRequest: Defaulter = (request) =>
  fill(request, { allocationMode: "ExactCount", count: request.allocationMode === "All" ? undefined : 1 });

/** The defaults that the server's code adds and OpenAPI does not publish, by Go type. Inner structs come first. */
export const DEFAULTS: Readonly<Record<string, Defaulter>> = {
  Container: container,
  EphemeralContainer: container,
  PodSpec: podSpec,
  Pod: pod,
  Probe: always({ timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3 }),
  HTTPGetAction: always({ path: "/", scheme: "HTTP" }),
  ObjectFieldSelector: always({ apiVersion: "v1" }),
  ResourceFieldSelector: always({ divisor: "0" }),
  Volume: (volume) => (Object.keys(volume).length > 1 ? volume : fill(volume, { emptyDir: {} })),
  ConfigMapVolumeSource: fileMode,
  SecretVolumeSource: fileMode,
  DownwardAPIVolumeSource: fileMode,
  ProjectedVolumeSource: fileMode,
  HostPathVolumeSource: always({ type: "" }),
  ServiceAccountTokenProjection: always({ expirationSeconds: 3600 }),

  DeploymentSpec: always({ replicas: 1, revisionHistoryLimit: 10, progressDeadlineSeconds: 600 }),
  DeploymentStrategy: rolling({ maxUnavailable: "25%", maxSurge: "25%" }),
  DaemonSetSpec: always({ revisionHistoryLimit: 10 }),
  DaemonSetUpdateStrategy: rolling({ maxUnavailable: 1, maxSurge: 0 }),
  ReplicaSetSpec: always({ replicas: 1 }),
  ReplicationController: (struct) =>
    within(withTemplateLabels(struct), ["spec"], always({ selector: templateLabels(struct) })),
  StatefulSetSpec: (spec) => {
    const typed = withEach(spec, "volumeClaimTemplates", always({ apiVersion: "v1", kind: "PersistentVolumeClaim" }));
    const filled = fill(typed, { replicas: 1, revisionHistoryLimit: 10, podManagementPolicy: "OrderedReady" });
    const retain = always({ whenDeleted: "Retain", whenScaled: "Retain" });
    return within(filled, ["persistentVolumeClaimRetentionPolicy"], retain);
  },
  StatefulSetUpdateStrategy: (strategy) =>
    strategy.type !== undefined && strategy.rollingUpdate === undefined
      ? strategy
      : rolling({ partition: 0 })(strategy),
  Job: job,
  PodFailurePolicyOnPodConditionsPattern: (pattern) => withKeys(pattern, { status: pattern.status || "True" }),
  CronJobSpec: always({
    concurrencyPolicy: "Allow",
    suspend: false,
    successfulJobsHistoryLimit: 3,
    failedJobsHistoryLimit: 1,
  }),
  HorizontalPodAutoscalerSpec: always({ minReplicas: 1, metrics: [CPU_METRIC] }),
  HorizontalPodAutoscalerSpec_2: always({ minReplicas: 1 }),
  HorizontalPodAutoscalerBehavior: (behavior) =>
    within(within(behavior, ["scaleUp"], always(SCALE_UP)), ["scaleDown"], always(SCALE_DOWN)),

  ServiceSpec: serviceSpec,
  ServicePort: (port) => fill(port, { targetPort: port.port }),
  EndpointPort: tcp,
  EndpointPort_2: always({ name: "", protocol: "TCP" }),
  NetworkPolicyPort: tcp,
  NetworkPolicySpec: (spec) =>
    fill(spec, { policyTypes: listAt(spec, "egress").length > 0 ? ["Ingress", "Egress"] : ["Ingress"] }),
  IngressClassParametersReference: always({ scope: "Cluster" }),

  Secret: secret,
  Namespace: namespace,
  NamespaceStatus: always({ phase: "Active" }),
  LimitRangeItem: (item) => {
    if (item.type !== "Container") return item;
    const withAll = (struct: JsonObject, key: string, values: JsonObject | undefined): JsonObject =>
      values === undefined ? struct : within(struct, [key], always(values));
    const limited = withAll(item, "default", objectAt(item, "max"));
    const requested = withAll(limited, "defaultRequest", objectAt(limited, "default"));
    return withAll(requested, "defaultRequest", objectAt(item, "min"));
  },
  RoleRef: (role) => withKeys(role, { apiGroup: role.apiGroup || RBAC }),
  Subject: (subject) => (subject.kind === "ServiceAccount" ? subject : fill(subject, { apiGroup: RBAC })),
  PriorityClass: always({ preemptionPolicy: "PreemptLowerPriority" }),

  PersistentVolumeClaimSpec: always({ volumeMode: "Filesystem" }),
  PersistentVolumeClaimStatus: always({ phase: "Pending" }),
  PersistentVolume: (volume) =>
    within(volume, ["spec"], always({ volumeMode: "Filesystem", persistentVolumeReclaimPolicy: "Retain" })),
  PersistentVolumeStatus: always({ phase: "Pending" }),
  StorageClass: always({ reclaimPolicy: "Delete", volumeBindingMode: "Immediate" }),
  CSIDriverSpec: always({
    attachRequired: true,
    podInfoOnMount: false,
    storageCapacity: false,
    requiresRepublish: false,
    seLinuxMount: false,
    fsGroupPolicy: "ReadWriteOnceWithFSType",
    volumeLifecycleModes: ["Persistent"],
  }),
  ExactDeviceRequest: deviceRequest,
  DeviceSubRequest: deviceRequest,

  CustomResourceDefinitionSpec: definitionSpec,
  ServiceReference: always({ port: 443 }),
  ServiceReference_2: always({ port: 443 }),
  ValidatingWebhook: always(WEBHOOK),
  MutatingWebhook: always({ ...WEBHOOK, reinvocationPolicy: "Never" }),
  RuleWithOperations: always({ scope: "*" }),
  NamedRuleWithOperations: always({ scope: "*" }),
  MatchResources: always(MATCHING),
  ValidatingAdmissionPolicySpec: always({ failurePolicy: "Fail" }),
  FlowSchemaSpec: (spec) => withKeys(spec, { matchingPrecedence: spec.matchingPrecedence || 1000 }),
};
