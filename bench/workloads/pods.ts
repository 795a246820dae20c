// Pod templates with about as much in them as a Helm chart's.
import type { JsonObject } from "../../src/model/json/json.js";
import { times, type Random } from "./random.js";

export interface App {
  readonly name: string;
  readonly namespace: string;
  readonly random: Random;
}

const SUBJECTS = ["DATABASE", "CACHE", "QUEUE", "LOG", "HTTP", "AUTH", "TRACE", "STORAGE", "MAIL", "SEARCH"];
const ASPECTS = ["URL", "TIMEOUT", "LEVEL", "POOL_SIZE", "RETRIES", "REGION", "MODE"];

export function settings(random: Random, least: number, most: number): Record<string, string> {
  const setting = (): [string, string] => [
    `${random.pick(SUBJECTS)}_${random.pick(ASPECTS)}`,
    random.pick(["true", "info", String(random.between(1, 900)), `https://${random.hex(8)}.example.test/v1`]),
  ];
  return Object.fromEntries(times(random.between(least, most), setting));
}

export function selectorOf({ name }: App): Record<string, string> {
  return { "app.kubernetes.io/name": name, "app.kubernetes.io/instance": `${name}-production` };
}

export function labelsOf(app: App): Record<string, string> {
  return { ...selectorOf(app), "app.kubernetes.io/version": "1.4.2", "app.kubernetes.io/managed-by": "platform" };
}

function resources(random: Random): JsonObject {
  return {
    requests: { cpu: random.pick(["50m", "250m", "0.5"]), memory: random.pick(["64Mi", "256Mi"]) },
    limits: { memory: random.pick(["512Mi", "1Gi"]) },
  };
}

function mainContainer({ name, random }: App, serves: boolean): JsonObject {
  const probe = (path: string): JsonObject => ({ httpGet: { path, port: "http" }, initialDelaySeconds: 5 });
  return {
    name,
    image: `registry.example.test/apps/${name}:1.4.2`,
    args: ["--config=/etc/app/app.conf"],
    env: [
      ...Object.entries(settings(random, 2, 10)).map(([key, value]) => ({ name: key, value })),
      { name: "POD_NAME", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } },
      { name: "PASSWORD", valueFrom: { secretKeyRef: { name, key: "password" } } },
    ],
    ...(serves && {
      ports: [{ name: "http", containerPort: 8080 }],
      livenessProbe: probe("/healthz"),
      readinessProbe: probe("/readyz"),
    }),
    resources: resources(random),
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ["ALL"] } },
    volumeMounts: [
      { name: "config", mountPath: "/etc/app", readOnly: true },
      { name: "scratch", mountPath: "/tmp" },
    ],
  };
}

export function podTemplate(app: App, serves: boolean, extra: JsonObject = {}): JsonObject {
  const { name, random } = app;
  const sidecar = {
    name: "metrics",
    image: "registry.example.test/tools/exporter:0.15.0",
    ports: [{ name: "metrics", containerPort: 9102 }],
    resources: resources(random),
  };
  const spread = {
    maxSkew: 1,
    topologyKey: "topology.kubernetes.io/zone",
    whenUnsatisfiable: "ScheduleAnyway",
    labelSelector: { matchLabels: selectorOf(app) },
  };
  return {
    metadata: { labels: labelsOf(app), annotations: { "checksum/config": random.hex(64) } },
    spec: {
      serviceAccountName: name,
      securityContext: { runAsNonRoot: true, fsGroup: 1000 },
      containers: [mainContainer(app, serves), ...(serves && random.chance(30) ? [sidecar] : [])],
      volumes: [
        { name: "config", configMap: { name } },
        { name: "scratch", emptyDir: {} },
      ],
      ...(serves && random.chance(40) && { topologySpreadConstraints: [spread] }),
      ...extra,
    },
  };
}
