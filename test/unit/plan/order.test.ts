import { plan } from "kubeplan";
import { describe, expect, it } from "vitest";
import {
  account,
  annotated,
  certificate,
  CERTIFICATE_CRD,
  claim,
  configMap,
  crd,
  deployment,
  inNamespace,
  job,
  namespace,
  ref,
  role,
  roleBinding,
  secret,
  service,
  token,
} from "../../support/manifests.js";
import { clusterOf, codesOf, desire, follows, idsOf, installed, leftOf, planOf } from "../../support/planning.js";

const dependsOn = (object: any, ...others: string[]) =>
  annotated(object, { "config.kubernetes.io/depends-on": others.join(",") });
const onConfigMap = (name: string) => `/namespaces/shop/ConfigMap/${name}`;
const pod = (spec: any) => deployment("later", { pod: spec });
const container = (fields: any) => deployment("later", { container: fields });
const volume = (source: any) => pod({ volumes: [{ name: "v", ...source }] });
const backend = { namespace: "shop", name: "front" };
const webhook = {
  apiVersion: "admissionregistration.k8s.io/v1",
  kind: "ValidatingWebhookConfiguration",
  metadata: { name: "later" },
  webhooks: [{ name: "a.b.test", clientConfig: { service: backend } }],
};
const api = {
  apiVersion: "apiregistration.k8s.io/v1",
  kind: "APIService",
  metadata: { name: "later" },
  spec: { service: backend },
};
const front = service("front", { selector: { app: "sooner" } });
const cron = {
  apiVersion: "batch/v1",
  kind: "CronJob",
  metadata: { name: "later" },
  spec: { schedule: "* * * * *", jobTemplate: { spec: job("x", { pod: { serviceAccountName: "sooner" } }).spec } },
};
const dropped = (object: any) => annotated(object, { "kubeplan/keep": "false" });

const EDGES: Record<string, [later: any, sooner: any, ...others: any[]]> = {
  "a namespace": [inNamespace("sooner", configMap("later")), dropped(namespace("sooner"))],
  "a token's account": [token("later", "sooner"), account("sooner")],
  "a pod's account": [pod({ serviceAccountName: "sooner" }), account("sooner")],
  "a CronJob's account": [cron, account("sooner")],
  "a pull secret": [pod({ imagePullSecrets: [{ name: "sooner" }] }), secret("sooner")],
  "a priority class": [
    pod({ priorityClassName: "sooner" }),
    { apiVersion: "scheduling.k8s.io/v1", kind: "PriorityClass", metadata: { name: "sooner" }, value: 1 },
  ],
  "a mounted ConfigMap": [volume({ configMap: { name: "sooner" } }), configMap("sooner")],
  "an optional Secret": [volume({ secret: { secretName: "sooner", optional: true } }), secret("sooner")],
  "a projected Secret": [volume({ projected: { sources: [{ secret: { name: "sooner" } }] } }), secret("sooner")],
  "a CSI Secret": [volume({ csi: { driver: "d", nodePublishSecretRef: { name: "sooner" } } }), secret("sooner")],
  "a claim": [volume({ persistentVolumeClaim: { claimName: "sooner" } }), dropped(claim("sooner"))],
  "an env source": [container({ envFrom: [{ configMapRef: { name: "sooner" } }] }), configMap("sooner")],
  "an init container's key": [
    pod({
      initContainers: [
        { name: "i", image: "i", env: [{ name: "A", valueFrom: { secretKeyRef: { name: "sooner", key: "k" } } }] },
      ],
    }),
    secret("sooner"),
  ],
  "a role": [roleBinding("later", "sooner"), role("sooner")],
  "an issuer": [
    { ...certificate("later"), spec: { issuerRef: { name: "sooner" } } },
    { apiVersion: "cert-manager.io/v1", kind: "Issuer", metadata: { name: "sooner" } },
  ],
  "a webhook's workload": [webhook, deployment("sooner"), front],
  "an APIService's workload": [api, deployment("sooner"), front],
  "a sibling owner": [configMap("later", {}, { ownerReferences: [ref(account("sooner"))] }), account("sooner")],
  "depends-on": [dependsOn(secret("later"), onConfigMap("sooner")), configMap("sooner")],
};

describe.each(Object.entries(EDGES))("%s", (_, objects) => {
  const state = clusterOf(CERTIFICATE_CRD, crd("cert-manager.io", "Issuer"));

  it("is created first, and nothing else waits", () => {
    const created = planOf([...objects, configMap("bystander")], state);
    expect(follows(created, /create:.*\/later$/, /create:.*\/sooner$/)).toBe(true);
    expect(follows(created, /create:.*\/bystander$/, /create:.*\/sooner$/)).toBe(false);
  });

  it("is deleted last", () => {
    const pruned = planOf([configMap("bystander")], installed(objects, state));
    expect(follows(pruned, /delete:.*\/sooner$/, /delete:.*\/later$/)).toBe(true);
  });
});

it("waits for a CRD to be established before its resources", () => {
  const created = planOf([certificate("c"), CERTIFICATE_CRD]);
  expect(follows(created, /create:Certificate/, /wait-established/)).toBe(true);
  expect(follows(created, /wait-established/, /create:CustomResourceDefinition/)).toBe(true);
  expect(idsOf(planOf([CERTIFICATE_CRD])).join()).not.toContain("wait");
});

it("deletes after the write that stops using the object, and not while that write is held", () => {
  const using = (name: string) => deployment("web", { pod: { volumes: [{ name: "v", configMap: { name } }] } });
  const state = installed([using("old"), configMap("old")]);
  expect(follows(planOf([using("new"), configMap("new")], state), /delete:.*old/, /update:.*web/)).toBe(true);
  const held = planOf([using("new"), configMap("new", { wrong: 1 })], state);
  expect([idsOf(held), held.blocked[0]?.holds?.map(({ name }) => name)]).toEqual([[], ["old", "web"]]);
});

it("follows the caller's rules", () => {
  const dependencies = [
    ({ kind }: any) => (kind === "ConfigMap" ? [{ ...ref(deployment("web")), until: "ready" as const }] : []),
  ];
  const created = planOf([configMap("a"), deployment("web")], clusterOf(), { dependencies });
  expect(follows(created, /create:ConfigMap/, /wait-ready:Deployment/)).toBe(true);
});

it("opens with the fence and the inventory, and guards every write", () => {
  const { steps } = planOf(
    [configMap("new"), secret("changed", { a: "2" })],
    installed([secret("changed"), account("stale")]),
  );
  expect(steps.map(({ id }) => id.split(":")[0])).toEqual([
    "confirm",
    "widen",
    "create",
    "update",
    "delete",
    "verify",
    "narrow",
  ]);
  const guards = steps.flatMap((step: any) => (step.body ? [step.body.preconditions ?? step.body.metadata] : []));
  expect(
    guards.map(({ uid, resourceVersion }) => (resourceVersion === "1" ? "absent" : Boolean(uid && resourceVersion))),
  ).toEqual([true, "absent", true, true, true]);
});

it("prints a cycle of hard edges", () => {
  const objects = [
    dependsOn(configMap("b"), onConfigMap("c")),
    dependsOn(configMap("a"), onConfigMap("b")),
    dependsOn(configMap("c"), onConfigMap("a")),
  ];
  expect(leftOf(plan(clusterOf(), desire(objects)))).toMatchObject([
    {
      code: "cycle",
      cause: expect.stringContaining("ConfigMap shop/a -> ConfigMap shop/b -> ConfigMap shop/c -> ConfigMap shop/a"),
    },
  ]);
});

it("lets an advisory edge give way to a hard one", () => {
  const web = deployment("web", { pod: { volumes: [{ name: "v", configMap: { name: "mine" } }] } });
  const created = planOf([web, configMap("mine", {}, { ownerReferences: [ref(web)] })]);
  expect(follows(created, /create:ConfigMap/, /create:Deployment/)).toBe(true);
  expect(created.blocked).toEqual([]);
});

it("orders a chain deeper than the call stack", () => {
  const chain = Array.from({ length: 15_000 }, (_, index) =>
    index === 14_999 ? configMap(`c${index}`) : dependsOn(configMap(`c${index}`), onConfigMap(`c${index + 1}`)),
  );
  const { steps } = planOf(chain);
  expect([steps[2]?.target.name, steps.at(-1)?.target.name]).toEqual(["c14999", "c0"]);
});

it("holds only what depends on a problem", () => {
  const state = clusterOf(inNamespace("shop", configMap("theirs")), namespace("existing"));
  const objects = [
    configMap("theirs"),
    volume({ configMap: { name: "theirs" } }),
    namespace("existing"),
    inNamespace("existing", secret("inside")),
  ];
  const partial = planOf(objects, state);
  expect(codesOf(partial)).toEqual(["not-ours theirs", "not-ours existing"]);
  expect(idsOf(partial).filter((id) => id.startsWith("create"))).toEqual(["create:Secret/existing/inside"]);
});
