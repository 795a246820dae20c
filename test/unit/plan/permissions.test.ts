import { call, permissions, watchesFor } from "kubeplan";
import { expect, it } from "vitest";
import {
  account,
  annotated,
  certificate,
  CERTIFICATE_CRD,
  claim,
  clusterRole,
  configMap,
  deployment,
  inNamespace,
  job,
  ref,
  roleBinding,
  secret,
  statefulSet,
} from "../../support/manifests.js";
import { clusterOf, desire, leftOf, OWNER, rightOf } from "../../support/planning.js";
import { claimTemplate } from "../../support/pods.js";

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

it("gives `delete` on claims only where their ownerReferences may have to change", () => {
  const onClaims = (object: any) => lines([object]).filter((line) => line.includes("persistentvolumeclaims"));
  const db = (spec: object) => statefulSet("db", { spec: { ...claimTemplate("1Gi"), ...spec } });
  const retaining = db({ persistentVolumeClaimRetentionPolicy: { whenDeleted: "Retain" } });
  expect([db({}), retaining, annotated(claim("data"), { "kubeplan/keep": "true" })].flatMap(onClaims)).toEqual([
    "shop persistentvolumeclaims get,list,patch",
    "shop persistentvolumeclaims delete,get,list,patch",
    "shop persistentvolumeclaims create,delete,get,list,patch",
  ]);
});

it("puts the nonResourceURLs of a bound ClusterRole in no namespace", () => {
  const prober = { ...clusterRole("prober"), rules: [{ nonResourceURLs: ["/debug/*"], verbs: ["get"] }] };
  const binding = roleBinding("probers", "prober");
  binding.roleRef.kind = "ClusterRole";
  const grants = rightOf(permissions(desire([prober, binding])));
  const withUrls = grants.filter(({ rules }) => rules.some((rule) => rule.nonResourceURLs?.includes("/debug/*")));
  expect(withUrls.map(({ namespace }) => namespace)).toEqual([undefined]);
});

it("covers calls, what follows from their results, optional objects and a status that lists", () => {
  const user = call("make", { after: [{ apiVersion: "v1", kind: "Service", name: "theirs" }], undo: "drop" });
  const monitor = { apiVersion: "monitoring.coreos.com/v1", kind: "ServiceMonitor", metadata: { name: "db" } };
  const granted = lines({
    objects: [annotated(monitor, { "kubeplan/optional": "true" })],
    derive: (live: any) => (live.result(user) ? [user, account(live.result(user).value.name)] : [user]),
    status: ({ list }: any) => ({ pods: list({ apiVersion: "v1", kind: "Pod", matchLabels: { app: "db" } }).length }),
  });
  const all = "create,delete,get,list,patch";
  expect(granted).toEqual(
    expect.arrayContaining([
      ...["configmaps", "secrets", "serviceaccounts", "servicemonitors"].map((each) => `shop ${each} ${all}`),
      "shop pods list",
      "shop services get",
    ]),
  );
});

it("watches the Jobs that only finalize has", () => {
  const owner = configMap("owner", {}, { namespace: "shop", uid: "1" });
  const watches = watchesFor({
    manager: "m",
    owner,
    objects: [configMap("a")],
    finalize: { objects: [job("backup")] },
  });
  expect(watches).toMatchObject({ right: [{ kind: "ConfigMap" }, { kind: "Job" }] });
});
