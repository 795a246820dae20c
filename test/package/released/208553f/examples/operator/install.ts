// Prints the CRD, and a ServiceAccount that may do just what the operator needs, for `kubectl apply -f -`.
import { SITE_CRD } from "./crd.js";
import { RULES } from "./needs.js";

const RBAC = "rbac.authorization.k8s.io";
const name = "site-operator";

const items = [
  SITE_CRD,
  { apiVersion: "v1", kind: "Namespace", metadata: { name } },
  { apiVersion: "v1", kind: "ServiceAccount", metadata: { name, namespace: name } },
  { apiVersion: `${RBAC}/v1`, kind: "ClusterRole", metadata: { name }, rules: RULES },
  {
    apiVersion: `${RBAC}/v1`,
    kind: "ClusterRoleBinding",
    metadata: { name },
    roleRef: { apiGroup: RBAC, kind: "ClusterRole", name },
    subjects: [{ kind: "ServiceAccount", name, namespace: name }],
  },
];

console.log(JSON.stringify({ apiVersion: "v1", kind: "List", items }, undefined, 2));
