// Each object that has to be there first, and that is deleted last.
import { expect, it } from "vitest";
import { configMap, crd, deployment, roleBinding, secret, service, statefulSet } from "../../support/manifests.js";
import { follows, installed, planOf } from "../../support/planning.js";

const object = (apiVersion: string, kind: string, content: any = {}): any => ({
  apiVersion,
  kind,
  metadata: { name: "it" },
  ...content,
});
const ADMISSION = "admissionregistration.k8s.io/v1";
const storageClass = object("storage.k8s.io/v1", "StorageClass", { provisioner: "disk.test" });
const networkPolicy = (podSelector: any) => object("networking.k8s.io/v1", "NetworkPolicy", { spec: { podSelector } });
const binding = (subject: any) => roleBinding("it", "reader", [subject]);
const policyBinding = (paramRef: any) => ({
  ...object(ADMISSION, "ValidatingAdmissionPolicyBinding", { spec: { policyName: "policy", paramRef } }),
  metadata: { name: "user" },
});
const named = (name: string, manifest: any) => ({ ...manifest, metadata: { name } });
const converted = crd("example.com", "User");
converted.spec.conversion = {
  strategy: "Webhook",
  webhook: { conversionReviewVersions: ["v1"], clientConfig: { service: { namespace: "shop", name: "it" } } },
};

const EDGES: Record<string, [any, any]> = {
  "a binding of its account": [
    binding({ kind: "ServiceAccount", name: "runner", namespace: "shop" }),
    deployment("user", { pod: { serviceAccountName: "runner" } }),
  ],
  "a binding of all accounts there": [
    binding({ kind: "Group", name: "system:serviceaccounts:shop" }),
    deployment("user"),
  ],
  "a NetworkPolicy for its labels": [networkPolicy({ matchLabels: { app: "user" } }), deployment("user")],
  "a NetworkPolicy by expression": [
    networkPolicy({ matchExpressions: [{ key: "app", operator: "Exists" }] }),
    deployment("user"),
  ],
  "a LimitRange": [object("v1", "LimitRange"), deployment("user")],
  "a RuntimeClass": [
    object("node.k8s.io/v1", "RuntimeClass", { handler: "h" }),
    deployment("user", { pod: { runtimeClassName: "it" } }),
  ],
  "a ResourceClaimTemplate": [
    object("resource.k8s.io/v1", "ResourceClaimTemplate"),
    deployment("user", { pod: { resourceClaims: [{ name: "gpu", resourceClaimTemplateName: "it" }] } }),
  ],
  "a claim template's class": [
    storageClass,
    statefulSet("user", {
      spec: { volumeClaimTemplates: [{ metadata: { name: "data" }, spec: { storageClassName: "it" } }] },
    }),
  ],
  "an ephemeral volume's class": [
    storageClass,
    deployment("user", {
      pod: { volumes: [{ name: "v", ephemeral: { volumeClaimTemplate: { spec: { storageClassName: "it" } } } }] },
    }),
  ],
  "an IngressClass": [
    object("networking.k8s.io/v1", "IngressClass"),
    named("user", object("networking.k8s.io/v1", "Ingress", { spec: { ingressClassName: "it" } })),
  ],
  "a volume's CSI Secret": [
    secret("it"),
    named(
      "user",
      object("v1", "PersistentVolume", {
        spec: { csi: { driver: "d", volumeHandle: "h", nodeStageSecretRef: { name: "it", namespace: "shop" } } },
      }),
    ),
  ],
  "a class's CSI Secret": [
    secret("it"),
    named("user", {
      ...storageClass,
      parameters: {
        "csi.storage.k8s.io/provisioner-secret-name": "it",
        "csi.storage.k8s.io/provisioner-secret-namespace": "shop",
      },
    }),
  ],
  "parameters by name": [configMap("it"), policyBinding({ name: "it", namespace: "shop" })],
  "parameters by selector": [
    configMap("it", {}, { labels: { a: "b" } }),
    policyBinding({ selector: { matchLabels: { a: "b" } } }),
  ],
  "a conversion Service": [service("it"), converted],
};

it.each(Object.entries(EDGES))("an object comes after %s, and goes before", (_, pair) => {
  const spec = pair.map((each) => ({
    ...each,
    metadata: { ...each.metadata, annotations: { "kubeplan/keep": "false" } },
  }));
  expect(follows(planOf(spec), /^create:.*\/user/, /^create:.*\/it$/)).toBe(true);
  expect(
    follows(planOf({ policy: { allowEmpty: true } }, installed(spec)), /^delete:.*\/it$/, /^delete:.*\/user/),
  ).toBe(true);
});

it.each([
  networkPolicy({ matchLabels: { app: "other" } }),
  binding({ kind: "ServiceAccount", name: "other", namespace: "shop" }),
])("a workload does not wait for a $kind that is for others", (other) =>
  expect(follows(planOf([other, deployment("user")]), /^create:.*\/user/, /^create:.*\/it$/)).toBe(false),
);
