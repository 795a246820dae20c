// What Kubernetes' controllers make from the members. A controller's snapshot holds these too.
import type { ApiObject } from "../../src/index.js";
import { objectAt } from "../../src/model/json/json.js";
import { Random, times } from "./random.js";

export const DESCENDANT_KINDS = new Set(["ReplicaSet", "Pod", "Endpoints", "EndpointSlice"]);

const PODS_PER_DEPLOYMENT = 2;

export function descendantsOf(members: readonly ApiObject[]): ApiObject[] {
  const random = new Random(1);
  const made = (
    apiVersion: string,
    kind: string,
    suffix: string,
    from: ApiObject,
    metadata: object,
    rest: object,
  ): ApiObject => {
    const { name, namespace, uid } = from.metadata;
    const managedFields = [
      {
        manager: "kube-controller-manager",
        operation: "Update",
        apiVersion,
        fieldsV1: { "f:metadata": { "f:labels": {} } },
      },
    ];
    const ownerReferences = [{ apiVersion: from.apiVersion, kind: from.kind, name, uid, controller: true }];
    const identity = {
      name: name + suffix,
      namespace,
      uid: random.uid(),
      creationTimestamp: from.metadata.creationTimestamp,
      resourceVersion: String(random.between(2e6, 9e6)),
    };
    return { apiVersion, kind, metadata: { ...identity, ownerReferences, managedFields, ...metadata }, ...rest };
  };

  const ofDeployment = (deployment: ApiObject): ApiObject[] => {
    const template = objectAt(deployment, "spec", "template");
    const labels = { ...objectAt(template, "metadata", "labels"), "pod-template-hash": "5d8f7c9b6" };
    const { annotations } = deployment.metadata;
    const replicaSet = made(
      "apps/v1",
      "ReplicaSet",
      "-5d8f7c9b6",
      deployment,
      { labels, annotations },
      { spec: { template } },
    );
    const pod = { spec: template?.spec, status: { phase: "Running" } };
    return [
      replicaSet,
      ...times(PODS_PER_DEPLOYMENT, (index) => made("v1", "Pod", `-${index}`, replicaSet, { labels }, pod)),
    ];
  };

  // Both inherit the Service's labels, and with them the label of its set.
  const ofService = (service: ApiObject): ApiObject[] => {
    const { labels, name } = service.metadata;
    const ofSlice = { labels: { ...labels, "kubernetes.io/service-name": name } };
    return [
      made("v1", "Endpoints", "", service, { labels, ownerReferences: [] }, { subsets: [] }),
      made("discovery.k8s.io/v1", "EndpointSlice", "-x7k2p", service, ofSlice, { addressType: "IPv4", endpoints: [] }),
    ];
  };

  return members.flatMap((each) =>
    each.kind === "Deployment" ? ofDeployment(each) : each.kind === "Service" ? ofService(each) : [],
  );
}
