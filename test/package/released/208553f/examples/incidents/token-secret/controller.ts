// An installer whose bundle lists a token Secret before the ServiceAccount that is generated for it.
import type { Desired } from "kubeplan";
import { API, conditions, crd, integer, list, text, type Resource } from "../resources.js";

export type Install = Resource<{ readonly accounts: readonly string[] }, { readonly created?: readonly string[] }>;

export const definitions = [
  crd("Install", { accounts: list(text) }, { observedGeneration: integer, conditions, created: list(text) }),
  crd("Release", {}, {}),
];

const RBAC = "rbac.authorization.k8s.io";

/** In the order in which a bundle comes. */
export function manifests({ metadata: { name: release, namespace }, spec }: Install) {
  const tokens = spec.accounts.map((name) => ({
    apiVersion: "v1",
    kind: "Secret",
    type: "kubernetes.io/service-account-token",
    metadata: {
      name: `${name}-token`,
      annotations: { "kubernetes.io/service-account.name": name },
      // The uid is from wherever the bundle was built. The plan puts in the current one.
      ownerReferences: [{ apiVersion: API, kind: "Release", name: release, uid: "from-another-cluster" }],
    },
  }));
  const generated = spec.accounts.flatMap((name) => [
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { name } },
    {
      apiVersion: `${RBAC}/v1`,
      kind: "Role",
      metadata: { name },
      rules: [{ apiGroups: [""], resources: ["configmaps"], verbs: ["get"] }],
    },
    {
      apiVersion: `${RBAC}/v1`,
      kind: "RoleBinding",
      metadata: { name },
      roleRef: { apiGroup: RBAC, kind: "Role", name },
      subjects: [{ kind: "ServiceAccount", name, namespace }],
    },
  ]);
  return [{ apiVersion: API, kind: "Release", metadata: { name: release } }, ...tokens, ...generated];
}

/** Order comes from references, and no step is remembered as done. */
export function desired(install: Install): Desired {
  return { manager: "installer", owner: install, objects: manifests(install), standardConditions: true };
}
