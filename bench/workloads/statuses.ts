// What other controllers write once an object is healthy.
import type { ApiObject } from "../../src/index.js";
import { numberAt, type JsonObject } from "../../src/model/json/json.js";
import { NOW } from "./workload.js";

export interface Reaction {
  readonly manager: string;
  readonly body: JsonObject;
}

function met(type: string, reason: string, message: string): JsonObject {
  return { type, status: "True", reason, message, lastTransitionTime: NOW };
}

export function statusOf(object: ApiObject): Reaction | undefined {
  const { name, generation: observedGeneration } = object.metadata;
  const replicas = numberAt(object, "spec", "replicas") ?? 1;
  const counts = { replicas, readyReplicas: replicas, availableReplicas: replicas, updatedReplicas: replicas };
  const revision = `${name}-7d9c6b5f48`;
  const by = (manager: string, status: JsonObject, rest?: JsonObject): Reaction => ({
    manager,
    body: { ...rest, status },
  });
  const CORE = "kube-controller-manager";

  switch (object.kind) {
    case "Deployment": {
      const conditions = [
        met("Available", "MinimumReplicasAvailable", "Deployment has minimum availability."),
        met("Progressing", "NewReplicaSetAvailable", `ReplicaSet "${revision}" has successfully progressed.`),
      ].map((condition) => ({ ...condition, lastUpdateTime: NOW }));
      const metadata = { annotations: { "deployment.kubernetes.io/revision": "1" } };
      return by(CORE, { observedGeneration, ...counts, conditions }, { metadata });
    }
    case "StatefulSet": {
      const revisions = { currentRevision: revision, updateRevision: revision, collisionCount: 0 };
      return by(CORE, { observedGeneration, ...counts, currentReplicas: replicas, ...revisions });
    }
    case "CronJob":
      return by(CORE, { lastScheduleTime: NOW, lastSuccessfulTime: NOW });
    case "PodDisruptionBudget": {
      const conditions = [{ ...met("DisruptionAllowed", "SufficientPods", ""), observedGeneration }];
      const pods = { currentHealthy: 2, desiredHealthy: 1, disruptionsAllowed: 1, expectedPods: 2 };
      return by(CORE, { observedGeneration, ...pods, conditions });
    }
    case "HorizontalPodAutoscaler":
      return by(CORE, {
        currentReplicas: 2,
        desiredReplicas: 2,
        currentMetrics: [{ type: "Resource", resource: { name: "cpu", current: { averageUtilization: 41 } } }],
        conditions: [
          met("AbleToScale", "ReadyForNewScale", "recommended size matches current size"),
          met("ScalingActive", "ValidMetricFound", "the replica count follows the utilization of the cpu resource"),
        ],
      });
    case "Ingress":
      return by("nginx-ingress-controller", { loadBalancer: { ingress: [{ ip: "192.0.2.10" }] } });
    case "Certificate": {
      const conditions = [
        { ...met("Ready", "Ready", "Certificate is up to date and has not expired"), observedGeneration },
      ];
      return by("cert-manager-certificates-readiness", { conditions, notBefore: NOW, notAfter: NOW, revision: 1 });
    }
    case "CustomResourceDefinition":
      return by("kube-apiserver", { conditions: [met("Established", "InitialNamesAccepted", "")] });
    default:
      return undefined;
  }
}
