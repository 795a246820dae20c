// The manifests of four typical applications. Each lists an object after those it refers to.
import type { ApiObject } from "../../src/index.js";
import type { JsonObject } from "../../src/model/json/json.js";
import { labelsOf, podTemplate, selectorOf, settings, type App } from "./pods.js";

const RBAC = "rbac.authorization.k8s.io";

function manifest(app: App, apiVersion: string, kind: string, content: JsonObject, name = app.name): ApiObject {
  return { apiVersion, kind, metadata: { name, namespace: app.namespace, labels: labelsOf(app) }, ...content };
}

function basics(app: App): ApiObject[] {
  const { random } = app;
  const lines = Object.entries(settings(random, 5, 40)).map(([key, value]) => `${key.toLowerCase()} = ${value}\n`);
  return [
    manifest(app, "v1", "ServiceAccount", { automountServiceAccountToken: random.chance(50) }),
    manifest(app, "v1", "ConfigMap", { data: { ...settings(random, 0, 6), "app.conf": lines.join("") } }),
    manifest(app, "v1", "Secret", { type: "Opaque", stringData: { password: random.hex(24), token: random.hex(64) } }),
  ];
}

function deployment(app: App, serves: boolean, replicas: number | undefined): ApiObject {
  const spec = { replicas, selector: { matchLabels: selectorOf(app) }, template: podTemplate(app, serves) };
  return manifest(app, "apps/v1", "Deployment", { spec });
}

function service(app: App, extra: JsonObject = {}, name = app.name): ApiObject {
  const spec = { selector: selectorOf(app), ports: [{ name: "http", port: 80, targetPort: "http" }], ...extra };
  return manifest(app, "v1", "Service", { spec }, name);
}

function budget(app: App): ApiObject {
  const spec = { maxUnavailable: 1, selector: { matchLabels: selectorOf(app) } };
  return manifest(app, "policy/v1", "PodDisruptionBudget", { spec });
}

function ingress(app: App): ApiObject {
  const path = { path: "/", pathType: "Prefix", backend: { service: { name: app.name, port: { name: "http" } } } };
  const spec = { ingressClassName: "nginx", rules: [{ host: `${app.name}.example.test`, http: { paths: [path] } }] };
  return manifest(app, "networking.k8s.io/v1", "Ingress", { spec });
}

function autoscaler(app: App): ApiObject {
  const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name: app.name };
  const cpu = { type: "Resource", resource: { name: "cpu", target: { type: "Utilization", averageUtilization: 70 } } };
  const spec = { scaleTargetRef, minReplicas: 2, maxReplicas: 10, metrics: [cpu] };
  return manifest(app, "autoscaling/v2", "HorizontalPodAutoscaler", { spec });
}

function networkPolicy(app: App): ApiObject {
  const from = [{ namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": "ingress" } } }];
  const spec = { podSelector: { matchLabels: selectorOf(app) }, ingress: [{ from, ports: [{ port: 8080 }] }] };
  return manifest(app, "networking.k8s.io/v1", "NetworkPolicy", { spec });
}

function monitor(app: App): ApiObject {
  const spec = { selector: { matchLabels: selectorOf(app) }, endpoints: [{ port: "http", interval: "30s" }] };
  return manifest(app, "monitoring.coreos.com/v1", "ServiceMonitor", { spec });
}

export function webService(app: App): ApiObject[] {
  const scales = app.random.chance(40);
  return [
    ...basics(app),
    deployment(app, true, scales ? undefined : 2),
    service(app),
    ...(scales ? [autoscaler(app)] : []),
    ...[ingress, budget, networkPolicy, monitor].filter(() => app.random.chance(50)).map((make) => make(app)),
  ];
}

export function worker(app: App): ApiObject[] {
  const { name, namespace } = app;
  const rules = [
    { apiGroups: [""], resources: ["configmaps", "pods", "services"], verbs: ["get", "list", "watch"] },
    { apiGroups: [""], resources: ["events"], verbs: ["create", "patch"] },
    { apiGroups: ["coordination.k8s.io"], resources: ["leases"], verbs: ["get", "create", "update"] },
  ];
  return [
    ...basics(app),
    manifest(app, `${RBAC}/v1`, "Role", { rules }),
    manifest(app, `${RBAC}/v1`, "RoleBinding", {
      roleRef: { apiGroup: RBAC, kind: "Role", name },
      subjects: [{ kind: "ServiceAccount", name, namespace }],
    }),
    deployment(app, false, 1),
  ];
}

export function database(app: App): ApiObject[] {
  const serviceName = `${app.name}-headless`;
  const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "20Gi" } } };
  const spec = {
    serviceName,
    replicas: 3,
    selector: { matchLabels: selectorOf(app) },
    template: podTemplate(app, true),
    volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claim }],
  };
  return [
    ...basics(app),
    service(app),
    service(app, { clusterIP: "None" }, serviceName),
    manifest(app, "apps/v1", "StatefulSet", { spec }),
    budget(app),
  ];
}

export function scheduledJob(app: App): ApiObject[] {
  const jobTemplate = { spec: { backoffLimit: 2, template: podTemplate(app, false, { restartPolicy: "OnFailure" }) } };
  const spec = { schedule: `${app.random.between(0, 59)} 3 * * *`, concurrencyPolicy: "Forbid", jobTemplate };
  return [...basics(app), manifest(app, "batch/v1", "CronJob", { spec })];
}
