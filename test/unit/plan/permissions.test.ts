import { permissions } from "kubeplan";
import { expect, it } from "vitest";
import {
  account,
  certificate,
  CERTIFICATE_CRD,
  claim,
  clusterRole,
  deployment,
  inNamespace,
  ref,
  roleBinding,
  secret,
} from "../../support/manifests.js";
import { clusterOf, desire, leftOf, OWNER, rightOf } from "../../support/planning.js";

const lines = (spec: any, options?: any) =>
  rightOf(permissions(desire(spec), options))
    .flatMap(({ namespace = "*", rules }) =>
      rules.flatMap(({ resources = [], verbs, resourceNames }) =>
        resources.map(
          (resource) => `${namespace} ${resource}${resourceNames ? `/${resourceNames.join()}` : ""} ${verbs.join()}`,
        ),
      ),
    )
    .toSorted();

it("gives members what they need where they are, and only `get` for what they name", () => {
  const web = deployment("web", { pod: { serviceAccountName: "external" } });
  expect(lines([web, inNamespace("far", claim("data"))])).toEqual([
    "far deployments list",
    "far persistentvolumeclaims create,get,list,patch",
    "shop configmaps get,patch",
    "shop configmaps/finalizers update",
    "shop deployments create,delete,get,list,patch",
    "shop persistentvolumeclaims list",
    "shop pods list",
    "shop serviceaccounts get",
  ]);
});

it("covers by-products, contributions, sweeps and what is left to prune", () => {
  const annotations = { "applyset.kubernetes.io/contains-group-kinds": "Service" };
  const spec = {
    owner: { ...OWNER, metadata: { ...OWNER.metadata, annotations } },
    objects: [certificate("c")],
    contributions: [
      { target: { ...ref(account("a")), namespace: "far" }, path: ["imagePullSecrets"], entries: [{ name: "x" }] },
    ],
    sweep: [{ apiVersion: "batch/v1", kind: "Job", matchLabels: { old: "yes" } }],
  };
  expect(lines(spec, { snapshot: clusterOf(CERTIFICATE_CRD) })).toEqual(
    expect.arrayContaining([
      "far serviceaccounts get,patch",
      "shop jobs delete,get,list",
      "shop secrets delete,get",
      "shop services delete,get,list,patch",
    ]),
  );
});

it("holds the rules that it grants, and binds others' roles by name", () => {
  expect(lines([clusterRole("mine"), roleBinding("b", "theirs")])).toEqual(
    expect.arrayContaining(["* configmaps get", "shop roles/theirs bind"]),
  );
});

it("does not guess a plural", () => {
  expect(leftOf(permissions(desire([certificate("c"), secret("s")])))).toMatchObject([
    { object: "Certificate.cert-manager.io" },
  ]);
});
