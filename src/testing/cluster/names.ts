// The other names under which discovery lists a kind.
import { objectAt, own, stringAt, words, type JsonObject } from "../../model/json/json.js";
import type { Kind } from "../../model/kinds/kind.js";
import { definitionOf } from "./catalog.js";
import type { Storage } from "./storage.js";

const SHORT_NAMES: Readonly<Record<string, string>> = {
  CertificateSigningRequest: "csr",
  ConfigMap: "cm",
  CronJob: "cj",
  CustomResourceDefinition: "crd crds",
  DaemonSet: "ds",
  Deployment: "deploy",
  Endpoints: "ep",
  Event: "ev",
  HorizontalPodAutoscaler: "hpa",
  IPAddress: "ip",
  Ingress: "ing",
  LimitRange: "limits",
  Namespace: "ns",
  NetworkPolicy: "netpol",
  Node: "no",
  PersistentVolume: "pv",
  PersistentVolumeClaim: "pvc",
  Pod: "po",
  PodDisruptionBudget: "pdb",
  PriorityClass: "pc",
  ReplicaSet: "rs",
  ReplicationController: "rc",
  ResourceQuota: "quota",
  Service: "svc",
  ServiceAccount: "sa",
  StatefulSet: "sts",
  StorageClass: "sc",
  VolumeAttributesClass: "vac",
};

const IN_ALL = words(`
  CronJob DaemonSet Deployment HorizontalPodAutoscaler Job Pod ReplicaSet ReplicationController Service StatefulSet`);
const EXTENDS_API = /^(?:admissionregistration|apiextensions|apiregistration)\./;

export function otherNames(storage: Storage, kind: Kind): JsonObject {
  const singularName = kind.kind.toLowerCase();
  if (!kind.custom) {
    const categories = IN_ALL.has(kind.kind) ? ["all"] : EXTENDS_API.test(kind.group) ? ["api-extensions"] : undefined;
    return { singularName, shortNames: own(SHORT_NAMES, kind.kind)?.split(" "), categories };
  }
  const names = objectAt(definitionOf(storage, kind), "spec", "names");
  return {
    singularName: stringAt(names, "singular") ?? singularName,
    shortNames: names?.shortNames,
    categories: names?.categories,
  };
}
