import { equal, isObject, listAt, numberAt, stringAt, valueAt, words, type Json } from "../model/json/json.js";
import { quantityAmount } from "../diff/quantity.js";
import { forbidden, invalidValue } from "./refusal.js";
import { among, banned, each, fixed, fixedExcept, IMMUTABLE, wasSet, when } from "./rule.js";
import type { Condition, Rule, Update } from "./rule.js";
import { isEstablished } from "../model/kinds/custom.js";

const fixedIfImmutable = (...paths: string[]): Rule =>
  when(
    ({ before }) => before.immutable === true,
    ...["immutable", ...paths].map((path) => banned(path, "field is immutable when `immutable` is set")),
  );

const isUnstarted: Condition = ({ before }) =>
  valueAt(before, ["spec", "suspend"]) === true && valueAt(before, ["status", "startTime"]) === undefined;

/** A suspended Job that never started may still be told where to run. */
const jobTemplate: Rule = (update) => {
  if (!isUnstarted(update)) return fixed("spec.template")(update);
  const cause = invalidValue("spec.template", IMMUTABLE);
  return [
    fixedExcept("spec.template.spec", among("nodeSelector", "tolerations", "schedulingGates", "affinity"), cause),
    fixedExcept("spec.template.spec.affinity", among("nodeAffinity"), cause),
  ].flatMap((rule) => rule(update));
};

const isElastic: Condition = ({ after }) =>
  stringAt(after, "spec", "completionMode") === "Indexed" &&
  numberAt(after, "spec", "completions") === numberAt(after, "spec", "parallelism");

const bothAre =
  (holds: (type: string | undefined) => boolean): Condition =>
  ({ before, after }) =>
    holds(stringAt(before, "spec", "type")) && holds(stringAt(after, "spec", "type"));

/** The first item may not change once it is set, though a second may come and go. */
function primary(list: string, shown: string): Rule {
  return ({ before, after }) => {
    const [was, is] = [before, after].map(
      (object) => stringAt(object, "spec", shown) ?? stringAt(object, "spec", list, 0),
    );
    if (was === undefined || is === undefined || was === is) return [];
    return [{ ...invalidValue(`spec.${list}[0]`, "may not change once set"), path: ["spec", shown] }];
  };
}

const STORAGE = ["spec", "resources", "requests", "storage"];
const CLAIM_IS_FIXED = forbidden(
  "spec",
  "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims",
);
const isBound: Condition = ({ before }) => stringAt(before, "status", "phase") === "Bound";

function claimMayChange(key: string, update: Update): boolean {
  if (key === "volumeName" || key === "storageClassName") return !wasSet("spec", key)(update);
  if (key === "resources") return isBound(update) && !update.differs(["spec", "resources", "limits"]);
  return key === "volumeAttributesClassName" && isBound(update);
}

const claimShrinks: Rule = ({ before, after }) => {
  const [was = 0n, is = 0n] = [before, after].map((claim) => quantityAmount(valueAt(claim, STORAGE)));
  const capacity = quantityAmount(valueAt(before, ["status", "capacity", "storage"])) ?? 0n;
  if (is >= was || is > capacity) return [];
  return [{ ...forbidden(STORAGE.join("."), "field can not be less than status.capacity"), path: STORAGE }];
};

function podMayChange(key: string, { before, after, differs }: Update): boolean {
  const [was, is] = [listAt(before, "spec", key), listAt(after, "spec", key)];
  const without = (ignored: string, item: Json | undefined): Json | undefined =>
    isObject(item) ? { ...item, [ignored]: undefined } : item;
  switch (key) {
    case "containers":
    case "initContainers":
      return (
        was.length === is.length && was.every((item, at) => equal(without("image", item), without("image", is[at])))
      );
    case "tolerations":
      return was.every((item) =>
        is.some((other) => equal(without("tolerationSeconds", item), without("tolerationSeconds", other))),
      );
    case "schedulingGates":
      return is.every((gate) => was.some((other) => equal(gate, other)));
    case "activeDeadlineSeconds":
      return (numberAt(after, "spec", key) ?? Infinity) <= (numberAt(before, "spec", key) ?? Infinity);
    case "nodeSelector":
    case "affinity":
      return listAt(before, "spec", "schedulingGates").length > 0 && !differs(["spec", "affinity", "podAffinity"]);
    default:
      return false;
  }
}

const driverChanges: Rule = ({ before, after }) =>
  listAt(after, "spec", "drivers").flatMap((driver, index) => {
    const former = listAt(before, "spec", "drivers").find(
      (each) => stringAt(each, "name") === stringAt(driver, "name"),
    );
    const changed =
      former !== undefined &&
      ["nodeID", "topologyKeys"].some((key) => !equal(valueAt(former, [key]), valueAt(driver, [key])));
    return changed ? [{ ...invalidValue("spec.drivers", IMMUTABLE), path: ["spec", "drivers", index] }] : [];
  });

/** The newer Event API fixes these fields, and reports them under their older names. */
const EVENT_FIELDS = Object.entries({
  regarding: "involvedObject",
  note: "message",
  reason: "reason",
  type: "type",
  action: "action",
  related: "related",
  eventTime: "eventTime",
  reportingController: "reportingController",
  reportingInstance: "reportingInstance",
}).map(([key, field]) => fixed(key, invalidValue(field, IMMUTABLE)));

const MUTABLE_IN_STATEFUL_SET = words(`
  replicas ordinals template updateStrategy revisionHistoryLimit persistentVolumeClaimRetentionPolicy minReadySeconds`);
const STATEFUL_SET_IS_FIXED = forbidden(
  "spec",
  `updates to statefulset spec for fields other than ${[...MUTABLE_IN_STATEFUL_SET].join(", ")} are forbidden`,
);
const NO_VOLUME_SOURCE = words(`
  accessModes capacity claimRef mountOptions nodeAffinity persistentVolumeReclaimPolicy storageClassName
  volumeAttributesClassName volumeMode`);
const roleRef = [fixed("roleRef", invalidValue("roleRef", "cannot change roleRef"))];

/** The immutable fields of the built-in kinds. */
export const RULES: Readonly<Record<string, readonly Rule[]>> = {
  Deployment: each("spec.selector"),
  ReplicaSet: each("spec.selector"),
  DaemonSet: each("spec.selector"),
  StatefulSet: [fixedExcept("spec", among(...MUTABLE_IN_STATEFUL_SET), STATEFUL_SET_IS_FIXED)],
  ControllerRevision: each("data"),
  Job: [
    jobTemplate,
    when((update) => !isElastic(update), fixed("spec.completions")),
    ...each("spec.selector", "spec.completionMode", "spec.podFailurePolicy", "spec.backoffLimitPerIndex"),
    ...each("spec.managedBy", "spec.successPolicy"),
  ],
  Pod: [fixedExcept("spec", podMayChange, forbidden("spec", "pod updates may not change fields other than images"))],

  Service: [
    when(
      bothAre((type) => type !== "ExternalName"),
      primary("clusterIPs", "clusterIP"),
    ),
    when(
      bothAre((type) => type === "LoadBalancer"),
      fixed("spec.loadBalancerClass", invalidValue("spec.loadBalancerClass", "may not change once set")),
      when(
        ({ before, after }) => [before, after].every((object) => numberAt(object, "spec", "healthCheckNodePort")),
        banned("spec.healthCheckNodePort", IMMUTABLE),
      ),
    ),
    when(({ after }) => stringAt(after, "spec", "clusterIP") !== "None", primary("ipFamilies", "ipFamilies")),
  ],
  EndpointSlice: each("addressType"),
  IngressClass: each("spec.controller"),
  IPAddress: each("spec.parentRef"),
  ServiceCIDR: [primary("cidrs", "cidrs")],

  ConfigMap: [fixedIfImmutable("data", "binaryData")],
  Secret: [fixed("type"), fixedIfImmutable("data")],
  RoleBinding: roleRef,
  ClusterRoleBinding: roleRef,
  ResourceQuota: [
    when(({ before, after }) => {
      const [was, is] = [before, after].map((quota) => listAt(quota, "spec", "scopes").map(String).toSorted());
      return !equal(was, is);
    }, fixed("spec.scopes")),
  ],
  PriorityClass: [banned("value", "may not be changed in an update."), fixed("preemptionPolicy")],
  Event: [when(({ after }) => after.apiVersion !== "v1", ...EVENT_FIELDS)],
  RuntimeClass: each("handler"),
  Node: ["podCIDRs", "providerID"].map((key) =>
    when(wasSet("spec", key), banned(`spec.${key}`, `node updates may not change ${key} except from "" to valid`)),
  ),
  CustomResourceDefinition: [
    ...each("spec.group", "spec.names.plural"),
    when(({ before }) => isEstablished(before), ...each("spec.scope", "spec.names.kind")),
  ],

  PersistentVolumeClaim: [fixedExcept("spec", claimMayChange, CLAIM_IS_FIXED), claimShrinks],
  PersistentVolume: [
    fixedExcept(
      "spec",
      among(...NO_VOLUME_SOURCE),
      forbidden("spec.persistentvolumesource", "spec.persistentvolumesource is immutable after creation"),
    ),
    fixed("spec.volumeMode", invalidValue("volumeMode", IMMUTABLE)),
    when(wasSet("spec", "nodeAffinity"), fixed("spec.nodeAffinity", invalidValue("nodeAffinity", IMMUTABLE))),
  ],
  StorageClass: [
    ...["parameters", "provisioner", "reclaimPolicy"].map((key) => banned(key, `updates to ${key} are forbidden.`)),
    fixed("volumeBindingMode"),
  ],
  VolumeAttributesClass: ["driverName", "parameters"].map((key) => banned(key, `updates to ${key} are forbidden.`)),
  VolumeAttachment: each("spec"),
  CSIDriver: [
    fixed("spec.attachRequired", invalidValue("spec.attachedRequired", IMMUTABLE)),
    fixed("spec.volumeLifecycleModes"),
  ],
  CSINode: [driverChanges],
  CSIStorageCapacity: each("nodeTopology", "storageClassName"),

  ResourceClaim: each("spec"),
  ResourceClaimTemplate: each("spec"),
  ResourceSlice: each("spec.driver", "spec.nodeName", "spec.pool.name"),
};
