// The manifests of a reference graph. Each node is one object, and each link is a field or annotation that names another.
import type { ApiObject, PlanOptions, Ref } from "kubeplan";

export const HOME = "default";
export const ANNEX = "annex";
export const SWEPT = { "example.com/made-by": "an-older-version" };
export const HOLD = "example.com/hold";
const [NEEDS, MAKES, MADE_FOR] = ["example.com/needs", "example.com/makes", "example.com/made-for"];
const RBAC = "rbac.authorization.k8s.io";
const OPEN = { type: "object", "x-kubernetes-preserve-unknown-fields": true };

export const CHOICES = {
  keep: { "kubeplan/keep": "true" },
  discard: { "kubeplan/keep": "false" },
  recreate: { "kubeplan/recreate": "true" },
  adopt: { "kubeplan/adopt": "true" },
  "create-only": { "kubeplan/create-only": "true" },
  ignore: {},
};

export const LINKS = ["field", "depends-on", "owner", "needs", "needs ready", "makes"] as const;

export interface Node {
  readonly shape: Shape;
  /** `found` is wanted and somebody else made it, `foreign` is not wanted either, and `absent` is only referred to. */
  readonly fate: "new" | "same" | "changed" | "departing" | "misspelt" | "found" | "foreign" | "absent";
  /** `to` counts among the earlier nodes, or among all of them if `anywhere` is set, which can close a cycle. */
  readonly links: readonly {
    readonly by: (typeof LINKS)[number];
    readonly to: number;
    readonly anywhere: boolean;
    readonly only?: Revision | undefined;
  }[];
  readonly inAnnex: boolean;
  /** The second API version, for kinds that have two. */
  readonly otherVersion: "never" | "always" | "after";
  readonly choice?: keyof typeof CHOICES | undefined;
  readonly mishap?: "terminating" | "deleted" | "edited" | "labelled" | undefined;
}

export type Revision = "before" | "after";

interface Context {
  readonly name: string;
  /** 2 for the later manifest of a changed node, and otherwise 1. */
  readonly edition: number;
  /** The names of the nodes of one shape that this one's fields refer to. */
  readonly named: (shape: string) => string[];
}

interface Design {
  readonly kind?: string;
  readonly versions: readonly string[];
  readonly clusterScoped?: true;
  /** A field for `kubeplan/ignore`. */
  readonly ignorable?: string;
  readonly content: (context: Context) => Record<string, any>;
}

export function definition(kind: string, edition = 1, group = "example.com", scope = "Namespaced"): ApiObject {
  const plural = `${kind.toLowerCase()}s`;
  const properties = { spec: OPEN, status: OPEN, ...(edition > 1 && { extra: OPEN }) };
  const schema = { openAPIV3Schema: { type: "object", properties } };
  const versions = ["v1", "v2"].map((name) => ({
    name,
    served: true,
    storage: name === "v1",
    subresources: { status: {} },
    schema,
  }));
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope, names: { kind, plural }, versions },
  };
}

function template({ name, edition, named }: Context, more = {}) {
  const envFrom = named("ConfigMap").map((each, index) => ({ configMapRef: { name: each, optional: index > 0 } }));
  const volumes = [
    ...[...named("Secret"), ...named("Token"), ...named("Certificate").map((each) => `${each}-tls`)].map((each) => ({
      name: each,
      secret: { secretName: each },
    })),
    ...named("PersistentVolumeClaim").map((each) => ({ name: each, persistentVolumeClaim: { claimName: each } })),
  ];
  const containers = [{ name: "main", image: `registry.invalid/app:${edition}`, envFrom }];
  const spec = { containers, volumes, serviceAccountName: named("ServiceAccount")[0], ...more };
  return { metadata: { labels: { app: name } }, spec };
}

const workload = (context: Context) => ({
  spec: { replicas: context.edition, selector: { matchLabels: { app: context.name } }, template: template(context) },
});
const custom: Design = {
  versions: ["example.com/v1", "example.com/v2"],
  ignorable: "spec.size",
  content: ({ edition }) => ({ spec: { size: edition } }),
};
const rules = ({ edition }: Context) => ({
  rules: [{ apiGroups: [""], resources: ["pods"], verbs: ["get", "list"].slice(0, edition) }],
});

const DESIGNS = {
  Namespace: { versions: ["v1"], clusterScoped: true, content: () => ({}) },
  CustomResourceDefinition: {
    versions: ["apiextensions.k8s.io/v1"],
    clusterScoped: true,
    content: ({ edition }) => ({ spec: definition("Widget", edition).spec }),
  },
  /** Its CRD is a node of the graph. */
  Widget: custom,
  /** Its CRD is in the cluster, and in no snapshot. */
  Gizmo: custom,
  ConfigMap: {
    versions: ["v1"],
    ignorable: "data.mode",
    content: ({ edition }) => ({ data: { mode: `mode-${edition}`, fixed: "yes" } }),
  },
  Secret: {
    versions: ["v1"],
    ignorable: "data.key",
    content: ({ edition }) => ({ stringData: { key: `key-${edition}` } }),
  },
  ServiceAccount: { versions: ["v1"], content: ({ edition }) => ({ automountServiceAccountToken: edition > 1 }) },
  Token: {
    kind: "Secret",
    versions: ["v1"],
    content: ({ named }) => ({
      type: "kubernetes.io/service-account-token",
      metadata: { annotations: { "kubernetes.io/service-account.name": named("ServiceAccount")[0] ?? "default" } },
    }),
  },
  Service: {
    versions: ["v1"],
    ignorable: "spec.ports",
    content: ({ edition, named }) => ({
      spec: { selector: { app: named("Deployment")[0] ?? "none" }, ports: [{ port: 79 + edition }] },
    }),
  },
  ResourceQuota: {
    versions: ["v1"],
    ignorable: "spec.hard.cpu",
    // The server stores these as 500m and 1500m.
    content: ({ edition }) => ({ spec: { hard: { cpu: `${edition - 0.5}` } } }),
  },
  PersistentVolumeClaim: {
    versions: ["v1"],
    content: ({ edition }) => ({
      spec: {
        accessModes: [edition > 1 ? "ReadWriteMany" : "ReadWriteOnce"],
        resources: { requests: { storage: "1Gi" } },
      },
    }),
  },
  Deployment: { versions: ["apps/v1"], ignorable: "spec.replicas", content: workload },
  StatefulSet: {
    versions: ["apps/v1"],
    content: (context) => ({ spec: { ...workload(context).spec, serviceName: `service-${context.edition}` } }),
  },
  Job: {
    versions: ["batch/v1"],
    content: (context) => ({ spec: { template: template(context, { restartPolicy: "Never" }) } }),
  },
  HorizontalPodAutoscaler: {
    versions: ["autoscaling/v2", "autoscaling/v1"],
    content: ({ edition, named }) => ({
      spec: {
        maxReplicas: 2 + edition,
        scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: named("Deployment")[0] ?? "none" },
      },
    }),
  },
  Issuer: { versions: ["cert-manager.io/v1"], content: ({ edition }) => ({ spec: { selfSigned: { edition } } }) },
  Certificate: {
    versions: ["cert-manager.io/v1"],
    content: ({ name, edition, named }) => ({
      spec: {
        secretName: edition > 1 ? `${name}-new` : `${name}-tls`,
        issuerRef: { name: named("Issuer")[0] ?? "none" },
      },
    }),
  },
  Role: { versions: [`${RBAC}/v1`], content: rules },
  ClusterRole: { versions: [`${RBAC}/v1`], clusterScoped: true, content: rules },
  RoleBinding: {
    versions: [`${RBAC}/v1`],
    content: ({ edition, named }) => ({
      roleRef: { apiGroup: RBAC, kind: "Role", name: named("Role")[0] ?? `role-${edition}-elsewhere` },
      subjects: named("ServiceAccount").map((name) => ({ kind: "ServiceAccount", name, namespace: HOME })),
    }),
  },
  ValidatingWebhookConfiguration: {
    versions: ["admissionregistration.k8s.io/v1"],
    clusterScoped: true,
    content: ({ edition, named }) => ({
      webhooks: [
        {
          name: "check.example.com",
          admissionReviewVersions: ["v1"],
          sideEffects: "None",
          timeoutSeconds: edition,
          clientConfig: { service: { namespace: HOME, name: named("Service")[0] ?? "none" } },
        },
      ],
    }),
  },
} satisfies Record<string, Design>;

export type Shape = keyof typeof DESIGNS;
export const SHAPES = Object.keys(DESIGNS) as Shape[];

export function refTo(nodes: readonly Node[], index: number, revision: Revision = "after"): Ref {
  const { shape, inAnnex, otherVersion } = nodes[index]!;
  const { kind = shape, versions, clusterScoped }: Design = DESIGNS[shape];
  const fixedName = { Namespace: ANNEX, CustomResourceDefinition: "widgets.example.com" }[shape as string];
  return {
    apiVersion: versions.at(otherVersion === "always" || otherVersion === revision ? -1 : 0)!,
    kind,
    name: fixedName ?? `${shape.toLowerCase()}-${index}`,
    ...(!clusterScoped && { namespace: inAnnex ? ANNEX : HOME }),
  };
}

function dependsOn({ apiVersion, kind, namespace, name }: Ref): string {
  return [apiVersion.split("/").at(-2) ?? "", ...(namespace ? ["namespaces", namespace] : []), kind, name].join("/");
}

export function manifestOf(nodes: readonly Node[], index: number, revision: Revision): ApiObject {
  const { shape, fate, links, choice, mishap } = nodes[index]!;
  const { content, ignorable }: Design = DESIGNS[shape];
  const { apiVersion, kind, name, namespace } = refTo(nodes, index, revision);
  const linked = (way: string): number[] => [
    ...new Set(
      links
        .filter(({ by, only = revision, anywhere }) => by === way && only === revision && (anywhere || index > 0))
        .map(({ to, anywhere }) => to % (anywhere ? nodes.length : index))
        .filter((other) => other !== index),
    ),
  ];
  const refs = (way: string): Ref[] => linked(way).map((other) => refTo(nodes, other, revision));
  // A field can name only some shapes, so it picks among the nodes of each.
  const named = (wanted: string): string[] => {
    const names = nodes.flatMap((each, other) => (each.shape === wanted ? refTo(nodes, other).name : []));
    const fields = links.filter(({ by, only = revision }) => by === "field" && only === revision);
    return [...new Set(fields.flatMap(({ to }) => names[to % (names.length + 1)] ?? []))];
  };
  const edition = revision === "after" && (fate === "changed" || fate === "found") ? 2 : 1;
  const { metadata, ...rest } = content({ name, edition, named });

  const needs = [...refs("needs"), ...refs("needs ready").map((ref) => ({ ...ref, until: "ready" }))];
  const owners = refs("owner").filter((ref) => ref.namespace === undefined || ref.namespace === namespace);
  const annotations = {
    ...metadata?.annotations,
    ...(choice && CHOICES[choice]),
    ...(choice === "ignore" && ignorable && { "kubeplan/ignore": ignorable }),
    "config.kubernetes.io/depends-on": refs("depends-on").map(dependsOn).join(",") || undefined,
    [NEEDS]: needs.length > 0 ? JSON.stringify(needs) : undefined,
    [MAKES]: linked("makes").length > 0 ? JSON.stringify(refs("makes")) : undefined,
    [MADE_FOR]: fate === "foreign" ? "the-set" : undefined,
  };
  const manifest = {
    apiVersion,
    kind: fate === "misspelt" && revision === "after" ? `${kind}x` : kind,
    metadata: {
      name,
      namespace,
      annotations,
      labels: { edition: `${edition}`, ...((mishap === "labelled" || fate === "foreign") && SWEPT) },
      finalizers: mishap === "terminating" ? [HOLD] : undefined,
      ownerReferences: owners.length > 0 ? owners.map(({ namespace: _, ...owner }) => owner) : undefined,
    },
    ...rest,
  };
  // Through JSON, which drops what is undefined.
  return JSON.parse(JSON.stringify(manifest));
}

const listed = ({ metadata }: ApiObject, key: string): Ref[] => JSON.parse(metadata.annotations?.[key] ?? "[]");

export const GRAPH_OPTIONS: PlanOptions = {
  dependencies: [(object) => listed(object, NEEDS)],
  byProducts: [
    (object) => listed(object, MAKES).map((target) => ({ target, proof: { annotations: { [MADE_FOR]: "the-set" } } })),
  ],
};
