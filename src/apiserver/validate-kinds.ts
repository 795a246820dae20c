import { isEmpty, listAt, numberAt, objectAt, own, stringAt, valueAt, type JsonObject } from "../model/json/json.js";
import type { ApiObject } from "../model/object.js";
import { isExternallyReachable } from "./defaults.js";
import { selects } from "./label-selector.js";
import { duplicate, forbidden, invalidValue, required, tooLong, unsupported } from "./refusal.js";
import type { Cause } from "./request.js";
import { eachItem, uniqueNames, unless, validatePodSpec } from "./validate-pod.js";

type Check = (object: ApiObject) => Cause[];

const MOST_DATA_BYTES = 1024 * 1024;
const DATA_KEY = /^(?!\.$|\.\.)[\w.-]{1,253}$/;
const UNTIL_DONE = ["OnFailure", "Never"];

function template(spec: JsonObject | undefined, at: string, restartPolicies: readonly string[]): Cause[] {
  const claims = listAt(spec, "volumeClaimTemplates").map((claim) => stringAt(claim, "metadata", "name"));
  return validatePodSpec(objectAt(spec, "template", "spec") ?? {}, `${at}.template.spec`, restartPolicies, claims);
}

function selection(object: ApiObject): Cause[] {
  const selector = objectAt(object, "spec", "selector");
  if (selector === undefined) return [required("spec.selector")];
  if (isEmpty(selector)) return [invalidValue("spec.selector", "empty selector is invalid")];
  const cause = invalidValue("spec.template.metadata.labels", "`selector` does not match template `labels`");
  return unless(selects(selector, objectAt(object, "spec", "template", "metadata", "labels")), cause);
}

const workload: Check = (object) => [
  ...unless((numberAt(object, "spec", "replicas") ?? 0) >= 0, invalidValue("spec.replicas", "must not be negative")),
  ...selection(object),
  ...template(objectAt(object, "spec"), "spec", ["Always"]),
];

/** `mixed` is the cause for a `rollingUpdate` beside the `other` type, in the kinds that refuse that. */
function strategy(object: ApiObject, key: string, other: string, mixed?: (field: string) => Cause): Cause[] {
  const { type, rollingUpdate } = objectAt(object, "spec", key) ?? {};
  if (type === other) return mixed && rollingUpdate !== undefined ? [mixed(`spec.${key}.rollingUpdate`)] : [];
  return unless(type === "RollingUpdate", unsupported(`spec.${key}`, `supported values: RollingUpdate, ${other}`));
}

/** Each of these counts is of some of the replicas, so it cannot exceed `status.replicas`. */
function replicaCounts(object: ApiObject, ...keys: string[]): Cause[] {
  const count = (key: string): number => numberAt(object, "status", key) ?? 0;
  const tooMany = (key: string, than: string): Cause[] =>
    unless(count(key) <= count(than), invalidValue(`status.${key}`, `cannot be greater than status.${than}`));
  return [...keys.flatMap((key) => tooMany(key, "replicas")), ...tooMany("availableReplicas", "readyReplicas")];
}

const service: Check = (object) => {
  const spec = objectAt(object, "spec") ?? {};
  const { type, clusterIP } = spec;
  const ports = listAt(spec, "ports");
  const seen = new Set<string>();
  const onlyIf = (allowed: boolean, key: string, cause = forbidden): Cause[] =>
    unless(allowed || spec[key] === undefined, cause(`spec.${key}`, "may not be set for this `type`"));
  const known = ["ClusterIP", "NodePort", "LoadBalancer", "ExternalName"].includes(stringAt(spec, "type") ?? "");
  const dualStack = spec.ipFamilyPolicy === "RequireDualStack" || listAt(spec, "ipFamilies").includes("IPv6");
  const exposed = type === "NodePort" || type === "LoadBalancer";
  return [
    ...unless(known, unsupported("spec.type")),
    ...unless(ports.length > 0 || clusterIP === "None" || type === "ExternalName", required("spec.ports")),
    ...unless(type !== "ExternalName" || spec.externalName, required("spec.externalName")),
    ...unless(
      !exposed || clusterIP !== "None",
      invalidValue("spec.clusterIPs[0]", "may not be 'None' for this `type`"),
    ),
    ...["clusterIPs", "ipFamilies", "ipFamilyPolicy", "clusterIP"].flatMap((key) =>
      onlyIf(type !== "ExternalName", key),
    ),
    ...["allocateLoadBalancerNodePorts", "loadBalancerClass", "loadBalancerSourceRanges"].flatMap((key) =>
      onlyIf(type === "LoadBalancer", key),
    ),
    ...onlyIf(isExternallyReachable(spec), "externalTrafficPolicy", invalidValue),
    ...unless(
      !dualStack || (clusterIP === "None" && spec.selector === undefined),
      invalidValue("spec.ipFamilyPolicy", "this cluster is not configured for dual-stack services"),
    ),
    ...unless(clusterIP === undefined || spec.clusterIPs, required("spec.clusterIPs")),
    ...uniqueNames(spec, "ports", "spec"),
    ...eachItem(spec, "ports", "spec", (port, at) => {
      const number = numberAt(port, "port") ?? 0;
      const key = `${number}/${stringAt(port, "protocol")}`;
      const repeated = seen.has(key);
      seen.add(key);
      return [
        ...unless(!repeated, duplicate(at)),
        ...unless(number >= 1 && number <= 65_535, invalidValue(`${at}.port`, "must be between 1 and 65535")),
        ...unless(port.name || ports.length === 1, required(`${at}.name`)),
        ...unless(
          type !== "ClusterIP" || !port.nodePort,
          forbidden(`${at}.nodePort`, "may not be used when `type` is 'ClusterIP'"),
        ),
      ];
    }),
  ];
};

/** `bytesPerCharacter` is 3/4 for base64. */
function data(object: ApiObject, bytesPerCharacter: Readonly<Record<string, number>>): Cause[] {
  let size = 0;
  const causes = Object.entries(bytesPerCharacter).flatMap(([field, factor]) =>
    Object.entries(objectAt(object, field) ?? {}).flatMap(([key, value]) => {
      size += typeof value === "string" ? Math.floor(value.length * factor) : 0;
      return unless(DATA_KEY.test(key), invalidValue(`${field}[${key}]`, "not a valid key"));
    }),
  );
  const cause = tooLong("data", `may not be more than ${MOST_DATA_BYTES} bytes`);
  return [...causes, ...unless(size <= MOST_DATA_BYTES, cause)];
}

const SECRET_KEYS: Readonly<Record<string, readonly string[]>> = {
  "kubernetes.io/tls": ["tls.crt", "tls.key"],
  "kubernetes.io/dockerconfigjson": [".dockerconfigjson"],
  "kubernetes.io/dockercfg": [".dockercfg"],
  "kubernetes.io/ssh-auth": ["ssh-privatekey"],
};

const secret: Check = (object) => {
  const account = "kubernetes.io/service-account.name";
  const named = object.type !== "kubernetes.io/service-account-token" || object.metadata.annotations?.[account];
  return [
    ...data(object, { data: 3 / 4 }),
    ...unless(named, required(`metadata.annotations[${account}]`)),
    ...(own(SECRET_KEYS, stringAt(object, "type") ?? "") ?? []).flatMap((key) =>
      unless(valueAt(object, ["data", key]) !== undefined, required(`data[${key}]`)),
    ),
  ];
};

const role: Check = (object) =>
  eachItem(object, "rules", "", (rule, at) =>
    (rule.nonResourceURLs ? ["verbs"] : ["verbs", "apiGroups", "resources"]).flatMap((key) =>
      unless(rule[key], required(`${at}.${key}`)),
    ),
  );

const binding =
  (...roleKinds: string[]): Check =>
  (object) => [
    ...unless(roleKinds.includes(stringAt(object, "roleRef", "kind") ?? ""), unsupported("roleRef.kind")),
    ...unless(stringAt(object, "roleRef", "name"), required("roleRef.name")),
    ...eachItem(object, "subjects", "", ({ kind, name, namespace }, at) => [
      ...unless(name, required(`${at}.name`)),
      ...unless(kind !== "ServiceAccount" || namespace || object.metadata.namespace, required(`${at}.namespace`)),
    ]),
  ];

const definition: Check = (crd) => {
  const name = `${stringAt(crd, "spec", "names", "plural")}.${stringAt(crd, "spec", "group")}`;
  const versions = listAt(crd, "spec", "versions");
  const stored = versions.filter((version) => valueAt(version, ["storage"]) === true);
  return [
    ...unless(crd.metadata.name === name, invalidValue("metadata.name", 'must be spec.names.plural+"."+spec.group')),
    ...unless(stringAt(crd, "spec", "names", "kind"), required("spec.names.kind")),
    ...unless(/^(?:Namespaced|Cluster)$/.test(stringAt(crd, "spec", "scope") ?? ""), unsupported("spec.scope")),
    ...unless(
      stored.length === 1,
      invalidValue("spec.versions", "must have exactly one version marked as storage version"),
    ),
    ...eachItem(crd.spec, "versions", "spec", (version, at) =>
      unless(objectAt(version, "schema", "openAPIV3Schema"), required(`${at}.schema.openAPIV3Schema`)),
    ),
    ...listAt(crd, "status", "storedVersions").flatMap((version, index) =>
      unless(
        versions.some((each) => stringAt(each, "name") === version),
        invalidValue(`status.storedVersions[${index}]`, "must appear in spec.versions"),
      ),
    ),
  ];
};

/** The checks that a controller is likely to run into: unions, required fields and limits. */
export const KIND_CHECKS: Readonly<Record<string, Check>> = {
  Deployment: (object) => [
    ...workload(object),
    ...strategy(object, "strategy", "Recreate", (field) =>
      forbidden(field, "may not be specified when strategy `type` is 'Recreate'"),
    ),
    ...replicaCounts(object, "updatedReplicas", "readyReplicas", "availableReplicas"),
  ],
  StatefulSet: (object) => [
    ...workload(object),
    ...strategy(object, "updateStrategy", "OnDelete", (field) =>
      invalidValue(field, "only allowed for updateStrategy 'RollingUpdate'"),
    ),
    ...replicaCounts(object, "updatedReplicas", "readyReplicas", "currentReplicas", "availableReplicas"),
  ],
  DaemonSet: (object) => [...workload(object), ...strategy(object, "updateStrategy", "OnDelete")],
  ReplicaSet: workload,
  ReplicationController: (object) => template(objectAt(object, "spec"), "spec", ["Always"]),
  PodTemplate: (object) =>
    validatePodSpec(objectAt(object, "template", "spec") ?? {}, "template.spec", ["Always", ...UNTIL_DONE]),
  Job: (object) => [...selection(object), ...template(objectAt(object, "spec"), "spec", UNTIL_DONE)],
  CronJob: (object) => [
    ...unless(stringAt(object, "spec", "schedule"), required("spec.schedule")),
    ...template(objectAt(object, "spec", "jobTemplate", "spec"), "spec.jobTemplate.spec", UNTIL_DONE),
  ],
  Pod: (object) => validatePodSpec(objectAt(object, "spec") ?? {}, "spec", ["Always", ...UNTIL_DONE]),
  Service: service,
  ConfigMap: (object) => data(object, { data: 1, binaryData: 3 / 4 }),
  Secret: secret,
  Role: role,
  ClusterRole: role,
  RoleBinding: binding("Role", "ClusterRole"),
  ClusterRoleBinding: binding("ClusterRole"),
  PersistentVolumeClaim: ({ spec }) => [
    ...unless(listAt(spec, "accessModes").length > 0, required("spec.accessModes")),
    ...unless(stringAt(spec, "resources", "requests", "storage"), required("spec.resources[storage]")),
  ],
  PodDisruptionBudget: ({ spec }) =>
    unless(
      ["minAvailable", "maxUnavailable"].some((key) => valueAt(spec, [key]) === undefined),
      invalidValue("spec", "minAvailable and maxUnavailable cannot be both set"),
    ),
  CustomResourceDefinition: definition,
};
