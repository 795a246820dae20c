// What a blueprint is put together from. Each part has a few variants, and going from one to another is an update.
import type { Desired } from "../../model/desired.js";
import { ACCOUNT_NAME, DEPENDS_ON, KEEP, OPTIONAL, RECREATE } from "../../model/format.js";
import type { JsonObject } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import { refOf, type Ref } from "../../model/ref.js";
import { annotated, certificate, configMap, core, definition, object, podTemplate, RBAC } from "./shapes.js";
import { ELSEWHERE, FILLED_IN, HOLD, HOME, LEFTOVER, NEEDS } from "./fixtures.js";
import type { StatefulPartName } from "./stateful/settings.js";

export interface Piece extends Pick<Desired, "contributions" | "stamps" | "sweep" | "status" | "standardConditions"> {
  readonly objects?: readonly ApiObject[];
}

/** Names start with the owner's, so that two owners clash only where a part means them to. */
type Part = (owner: Ref) => readonly Piece[];

const alone = (...variants: readonly ApiObject[]): Piece[] => variants.map((each) => ({ objects: [each] }));
const env = (...names: string[]): JsonObject => ({ env: names.map((name) => ({ name, value: "on" })) });

const CLAIM = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };

const settings: Part = ({ name }) =>
  alone(configMap(`${name}-settings`, { mode: "fast" }), configMap(`${name}-settings`, { mode: "safe", level: "2" }), {
    ...configMap(`${name}-settings`, { mode: "fixed" }),
    immutable: true,
  });

const secret: Part = ({ name }) =>
  alone(
    object("v1/Secret", `${name}-secret`, { stringData: { password: "first-password" } }),
    object("v1/Secret", `${name}-secret`, { stringData: { password: "second-password", pin: "pin-0000" } }),
    object("v1/Secret", `${name}-secret`, { stringData: { password: "second-password", pin: "pin-abcd" } }),
    object("v1/Secret", `${name}-secret`, { stringData: { password: "first-password" }, type: "example.com/login" }),
  );

const web: Part = ({ name }) => {
  const deployment = (spec: JsonObject, container: JsonObject, pod: JsonObject = {}, app = name): ApiObject =>
    object("apps/v1/Deployment", `${name}-web`, {
      spec: { selector: { matchLabels: { app } }, template: podTemplate(app, container, pod), ...spec },
    });
  const envFrom = [{ configMapRef: { name: `${name}-settings` } }];
  const volumes = (secretName: string): JsonObject[] => [{ name: "keys", secret: { secretName } }];
  return alone(
    deployment({ replicas: 2 }, { envFrom, ...env("A", "B"), livenessProbe: { httpGet: { port: 80 } } }),
    deployment(
      { strategy: { type: "Recreate" } },
      { ...env("B", "A"), livenessProbe: { tcpSocket: { port: 80 } }, resources: { limits: { cpu: "0.5" } } },
      { serviceAccountName: `${name}-runner`, volumes: volumes(`${name}-secret`) },
    ),
    deployment({ replicas: 3 }, { envFrom, image: "short:1" }, { imagePullSecrets: [{ name: "registry" }] }),
    deployment({}, {}, { volumes: volumes(`${name}-key`) }),
    deployment({}, { envFrom }, {}, "relabelled"),
  );
};

const stamp: Part = ({ name }) => {
  const to = { apiVersion: "apps/v1", kind: "Deployment", name: `${name}-web` };
  const [key, source] = ["example.com/version", core("ConfigMap", `${name}-settings`)];
  return [
    { stamps: [{ from: [source], to, key, value: "resourceVersion", at: ["annotation", "podLabel"] }] },
    { stamps: [{ from: [source, core("Secret", `${name}-secret`)], to, key }] },
    { stamps: [{ from: [core("Secret", "registry")], to, key }] },
  ];
};

const account: Part = ({ name }) =>
  alone(
    object("v1/ServiceAccount", `${name}-runner`),
    object("v1/ServiceAccount", `${name}-runner`, { imagePullSecrets: [{ name: `${name}-secret` }] }),
  );

const token: Part = ({ name }) => {
  const blank = object("v1/Secret", `${name}-token`, { type: "kubernetes.io/service-account-token" });
  return alone(annotated(blank, ACCOUNT_NAME, `${name}-runner`), annotated(blank, ACCOUNT_NAME, "visitor"));
};

const rbac: Part = ({ name }) => [
  ...["get", "list"].map((verb) => ({
    objects: [
      object(`${RBAC}/v1/RoleBinding`, `${name}-binding`, {
        roleRef: { apiGroup: RBAC, kind: "Role", name: `${name}-${verb}` },
        subjects: [{ kind: "ServiceAccount", name: `${name}-runner`, namespace: HOME }],
      }),
      object(`${RBAC}/v1/Role`, `${name}-${verb}`, {
        rules: [{ apiGroups: [""], resources: ["pods"], verbs: [verb] }],
      }),
    ],
  })),
  {
    objects: [
      object(`${RBAC}/v1/RoleBinding`, `${name}-binding`, {
        roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: `${name}-probe` },
      }),
      object(`${RBAC}/v1/ClusterRole`, `${name}-probe`, { rules: [{ nonResourceURLs: ["/healthz"], verbs: ["get"] }] }),
    ],
  },
];

const service: Part = ({ name }) => {
  const serving = (type: string, ...ports: number[]): ApiObject =>
    object("v1/Service", `${name}-web`, {
      spec: { type, selector: { app: name }, ports: ports.map((port) => ({ name: `p${port}`, port })) },
    });
  return alone(serving("ClusterIP", 80), serving("NodePort", 80, 443), serving("ClusterIP", 443, 80));
};

/** A node port passes from one Service to another, and a headless Service is replaced. Some successors are refused. */
const exposure: Part = ({ name }) => {
  const nodePort = name.endsWith("two") ? 30_902 : 30_901;
  const exposed = (suffix: string, spec: JsonObject): ApiObject =>
    annotated(object("v1/Service", `${name}-${suffix}`, { spec }), RECREATE, "true");
  const ports = [80, 81, 82].map((port) => ({ name: `p${port}`, port }));
  return alone(
    exposed("door", { type: "NodePort", ports: [{ port: 80, nodePort }] }),
    exposed("gate", { type: "NodePort", ports: [{ port: 80, nodePort }] }),
    exposed("arch", { type: "NodePort", ports: [{ port: 100_000, nodePort }] }),
    exposed("hall", { clusterIP: "None", ports }),
    exposed("hall", { type: "NodePort", ports }),
  );
};

const remote: Part = ({ name }) =>
  alone(
    configMap(`${name}-remote`, { at: "a distance" }, { namespace: ELSEWHERE }),
    configMap(`${name}-remote`, { at: "home" }),
    object(`${RBAC}/v1/ClusterRole`, `${name}-remote`, { rules: [{ nonResourceURLs: ["/"], verbs: ["get"] }] }),
  );

const annex: Part = ({ name }) => {
  const namespace = object("v1/Namespace", `${name}-annex`);
  const [pruned, tenant] = [annotated(namespace, KEEP, "false"), configMap("a", {}, { namespace: `${name}-annex` })];
  const data = object("v1/PersistentVolumeClaim", "a", { spec: CLAIM }, { namespace: `${name}-annex` });
  return [[tenant, pruned], [tenant, namespace], [pruned], [data, pruned]].map((objects) => ({ objects }));
};

const widget: Part = ({ name }) => {
  const fixed = { type: "string", "x-kubernetes-validations": [{ rule: "self == oldSelf" }] };
  const sizes = { type: "object", additionalProperties: { type: "integer" } };
  const spec = { type: "object", properties: { shape: fixed, sizes } };
  const crd = annotated(definition(`${name}.example.com`, "Widget", { spec }), KEEP, "false");
  return [
    { shape: "round", sizes: { small: 1 } },
    { shape: "round", sizes: {} },
    { shape: "square", sizes: { large: 2 } },
  ].map((each) => ({ objects: [object(`${name}.example.com/v1/Widget`, "widget", { spec: each }), crd] }));
};

/** Nothing defines the first kind, and the part `widget` defines the second. */
const optional: Part = ({ name }) =>
  alone(
    ...["nowhere.example.com/v1/Gadget", `${name}.example.com/v1/Widget`].map((type) =>
      annotated(object(type, `${name}-optional`), OPTIONAL, "true"),
    ),
  );

const certificates: Part = ({ name }) => {
  const issuer = object("cert-manager.io/v1/Issuer", `${name}-issuer`, { spec: { selfSigned: {} } });
  const ca = { secretName: `${name}-key`, namespace: HOME };
  const issued = (host: string, key: string): ApiObject =>
    certificate(`${name}-${host}`, `${name}-${key}`, `${name}-issuer`);
  return [
    { objects: [issued("a", "key")] },
    { objects: [issued("a", "new-key")] },
    { objects: [issued("a", "key"), issued("b", "other-key"), issuer] },
    { objects: [issued("b", "key")] },
    { objects: [object("cert-manager.io/v1/Issuer", `${name}-ca`, { spec: { ca } }, { namespace: ELSEWHERE })] },
  ];
};

const contribution: Part = () => {
  const to = (target: NonNullable<Desired["contributions"]>[number]["target"], ...names: string[]): Piece => ({
    contributions: [{ target, path: ["imagePullSecrets"], entries: names.map((name) => ({ name })) }],
  });
  const [visitor, labelled] = [core("ServiceAccount", "visitor"), { apiVersion: "v1", kind: "ServiceAccount" }];
  return [
    to(visitor, "shared"),
    to(visitor, "shared", "original", "extra"),
    to({ ...core("ServiceAccount", "default"), namespace: ELSEWHERE }, "shared"),
    to({ ...labelled, matchLabels: { pulls: "yes" } }, "extra"),
  ];
};

const sweep: Part = () =>
  [["v1/ConfigMap"], ["cert-manager.io/v1/Certificate", "v1/Secret"]].map((types) => ({
    sweep: types.map((type) => {
      const { apiVersion, kind } = object(type, "");
      return { apiVersion, kind, matchLabels: LEFTOVER };
    }),
  }));

/** Both exist already: one from `kubectl apply`, one from this controller's former self. */
const found: Part = () => alone(configMap("found", { mode: "ours" }), configMap("found", { level: "1" }));
const legacy: Part = () => alone(configMap("legacy", { mode: "ours" }), configMap("legacy", { seeded: "by us" }));

const fragment: Part = ({ apiVersion, kind, name }) => {
  const ofOwner = (content: JsonObject, metadata?: JsonObject): ApiObject =>
    object(`${apiVersion}/${kind}`, name, content, metadata);
  const [labelled, field] = [ofOwner({}, { labels: { tier: "gold" } }), kind === "ConfigMap" ? "data" : "spec"];
  const nested = kind === "ConfigMap" ? "a" : { zone: "a" };
  const contents = [{ gate: "open" }, { [FILLED_IN]: nested }].map((each) => ofOwner({ [field]: each }));
  return [{ objects: [labelled] }, ...contents.map((each) => ({ objects: [labelled, each] }))];
};

const status: Part = () => [
  { status: { names: ["a", "b"], counts: { a: 1 } } },
  { status: [{ names: ["b"] }, { counts: {} }] },
  { status: ({ unready }) => ({ names: unready.map(({ target }) => target.kind + target.name) }) },
  { standardConditions: true },
];

const child: Part = ({ name }) => {
  const ownerReferences = [{ ...core("ConfigMap", `${name}-settings`), uid: "outdated" }];
  return alone(configMap(`${name}-child`, { of: "a sibling" }, { ownerReferences }), configMap(`${name}-child`, {}));
};

const follower: Part = ({ name }) =>
  alone(
    annotated(configMap(`${name}-follower`, {}), DEPENDS_ON, `apps/namespaces/${HOME}/Deployment/${name}-web`),
    annotated(configMap(`${name}-follower`, {}), NEEDS, `${name}-settings`),
    annotated(configMap(`${name}-follower`, {}, { finalizers: [HOLD] }), DEPENDS_ON, `/Secret/${name}-secret`),
  );

const held: Part = ({ name }) =>
  alone(...[HOME, ELSEWHERE].map((namespace) => configMap(`${name}-held`, {}, { namespace, finalizers: [HOLD] })));

const job: Part = ({ name }) => {
  const running = (image: string): ApiObject =>
    object("batch/v1/Job", `${name}-job`, {
      spec: { ttlSecondsAfterFinished: 86_400, template: podTemplate("job", { image }, { restartPolicy: "Never" }) },
    });
  return alone(running("registry.invalid/job:1"), running("registry.invalid/job:2"));
};

const claim: Part = ({ name }) => {
  const data = object("v1/PersistentVolumeClaim", `${name}-data`, { spec: CLAIM });
  return alone(data, annotated(data, KEEP, "false"));
};

/** Each is held by a problem of its own, while the rest of the blueprint goes ahead. */
const misfit: Part = ({ name }) => [
  ...alone(
    object("nowhere.example.com/v1/Gadget", `${name}-misfit`),
    object("v1/Service", `${name}-misfit`, { spec: { ports: [{ port: 100_000 }] } }),
    object("v1/ConfigMap", `${name}-misfit`, { data: { count: 1 } }),
  ),
  { contributions: [{ target: refOf(configMap("bystander", {})), path: ["data"], entries: ["entry"] }] },
];

export const PARTS = {
  settings,
  secret,
  web,
  stamp,
  account,
  token,
  rbac,
  service,
  exposure,
  remote,
  annex,
  widget,
  optional,
  certificates,
  contribution,
  sweep,
  found,
  legacy,
  fragment,
  status,
  child,
  follower,
  held,
  job,
  claim,
  misfit,
} satisfies Record<string, Part>;

export type PlainPartName = keyof typeof PARTS;

/** One feature that a blueprint may use, such as `web`, `stamp` or `database`. */
export type PartName = PlainPartName | StatefulPartName;
