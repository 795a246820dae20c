// Small manifests for tests. None names a namespace unless it is given one.
export const configMap = (name: string, data: any = { key: "value" }, metadata: any = {}): any => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name, ...metadata },
  data,
});

export const secret = (name: string, stringData: any = { password: "hunter2-hunter2" }, metadata: any = {}): any => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name, ...metadata },
  stringData,
});

export const account = (name: string, metadata: any = {}): any => ({
  apiVersion: "v1",
  kind: "ServiceAccount",
  metadata: { name, ...metadata },
});

export const token = (name: string, accountName: string): any => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name, annotations: { "kubernetes.io/service-account.name": accountName } },
  type: "kubernetes.io/service-account-token",
});

export const namespace = (name: string, metadata: any = {}): any => ({
  apiVersion: "v1",
  kind: "Namespace",
  metadata: { name, ...metadata },
});

export const claim = (name: string, metadata: any = {}, spec: any = {}): any => ({
  apiVersion: "v1",
  kind: "PersistentVolumeClaim",
  metadata: { name, ...metadata },
  spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } }, ...spec },
});

export const service = (name: string, spec: any = {}): any => ({
  apiVersion: "v1",
  kind: "Service",
  metadata: { name },
  spec: { selector: { app: name }, ports: [{ name: "web", port: 80 }], ...spec },
});

interface Parts {
  container?: any;
  pod?: any;
  spec?: any;
  metadata?: any;
}

const template = (name: string, { container, pod }: Parts) => ({
  metadata: { labels: { app: name } },
  spec: { containers: [{ name: "main", image: "registry.invalid/app:1", ...container }], ...pod },
});

export const deployment = (name: string, parts: Parts = {}): any => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name, ...parts.metadata },
  spec: { selector: { matchLabels: { app: name } }, template: template(name, parts), ...parts.spec },
});

export const statefulSet = (name: string, parts: Parts = {}): any => ({
  ...deployment(name, { ...parts, spec: { serviceName: name, ...parts.spec } }),
  kind: "StatefulSet",
});

export const job = (name: string, parts: Parts = {}): any => ({
  apiVersion: "batch/v1",
  kind: "Job",
  metadata: { name, ...parts.metadata },
  spec: { template: template(name, { ...parts, pod: { restartPolicy: "Never", ...parts.pod } }), ...parts.spec },
});

const RBAC = "rbac.authorization.k8s.io";

export const role = (name: string, verbs = ["get"], kind = "Role"): any => ({
  apiVersion: `${RBAC}/v1`,
  kind,
  metadata: { name },
  rules: [{ apiGroups: [""], resources: ["configmaps"], verbs }],
});

export const clusterRole = (name: string): any => role(name, ["get"], "ClusterRole");

export const roleBinding = (
  name: string,
  roleName: string,
  subjects: any[] = [{ kind: "User", name: "reader" }],
): any => ({
  apiVersion: `${RBAC}/v1`,
  kind: "RoleBinding",
  metadata: { name },
  roleRef: { apiGroup: RBAC, kind: "Role", name: roleName },
  subjects,
});

export const OPEN = { type: "object", "x-kubernetes-preserve-unknown-fields": true };

export const crd = (
  group: string,
  kind: string,
  properties: any = { spec: OPEN },
  { scope = "Namespaced", versions = ["v1"] } = {},
): any => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `${kind.toLowerCase()}s.${group}` },
  spec: {
    group,
    scope,
    names: { kind, plural: `${kind.toLowerCase()}s` },
    versions: versions.map((name, index) => ({
      name,
      served: true,
      storage: index === 0,
      ...(properties.status && { subresources: { status: {} } }),
      schema: { openAPIV3Schema: { type: "object", properties } },
    })),
  },
});

const text = { type: "string" };
const condition = {
  type: "object",
  required: ["type", "status"],
  properties: {
    type: text,
    status: text,
    reason: text,
    message: text,
    lastTransitionTime: text,
    observedGeneration: { type: "integer" },
  },
};

/** The owner in most tests. */
export const APP_CRD = crd("kubeplan.test", "App", {
  spec: OPEN,
  status: {
    type: "object",
    properties: {
      observedGeneration: { type: "integer" },
      phase: text,
      note: text,
      names: { type: "array", items: text, "x-kubernetes-list-type": "set" },
      steps: { type: "array", items: text },
      counts: { type: "object", additionalProperties: { type: "integer" } },
      conditions: {
        type: "array",
        items: condition,
        "x-kubernetes-list-type": "map",
        "x-kubernetes-list-map-keys": ["type"],
      },
    },
  },
});

export const CERTIFICATE_CRD = crd("cert-manager.io", "Certificate", { spec: OPEN, status: OPEN });

export const certificate = (name: string, secretName = `cert-${name}`, metadata: any = {}): any => ({
  apiVersion: "cert-manager.io/v1",
  kind: "Certificate",
  metadata: { name, ...metadata },
  spec: {
    secretName,
    issuerRef: { name: "authority" },
    ...(metadata.labels && { secretTemplate: { labels: metadata.labels } }),
  },
});

export const annotated = (object: any, annotations: any): any => ({
  ...object,
  metadata: { ...object.metadata, annotations: { ...object.metadata.annotations, ...annotations } },
});

export const inNamespace = (name: string, object: any): any => ({
  ...object,
  metadata: { ...object.metadata, namespace: name },
});

export const ref = ({ apiVersion, kind, metadata }: any): any => ({
  apiVersion,
  kind,
  name: metadata.name,
  ...(metadata.namespace && { namespace: metadata.namespace }),
});
