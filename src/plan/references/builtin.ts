// One function for each way in which a well-known kind names another object.
import { listAt, stringAt, type Json } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import { accountOfToken } from "../input/well-known.js";
import { MENTIONED, OWNED, reference, SERVED, type Reference, type Relation } from "./reference.js";

const RBAC = "rbac.authorization.k8s.io";
const CERT_MANAGER = "cert-manager.io";

type Finder = (object: ApiObject, namespace: string) => readonly Reference[];

function named(relation: Relation, group: string, kind: string, namespace: string, name?: string): Reference[] {
  return name === undefined ? [] : [reference(relation, group, kind, namespace, name)];
}

/** The token controller deletes a token Secret whose account it cannot find. */
const tokenAccount: Finder = (secret, namespace) =>
  named(OWNED, "", "ServiceAccount", namespace, accountOfToken(secret));

/** Unless the writer is an administrator, a binding to a role that does not exist is refused. */
const boundRole: Finder = (binding, namespace) => {
  const kind = stringAt(binding, "roleRef", "kind") ?? "";
  return named(SERVED, RBAC, kind, kind === "Role" ? namespace : "", stringAt(binding, "roleRef", "name"));
};

const boundAccounts: Finder = (binding, namespace) =>
  listAt(binding, "subjects")
    .filter((subject) => stringAt(subject, "kind") === "ServiceAccount")
    .flatMap((subject) =>
      named(MENTIONED, "", "ServiceAccount", stringAt(subject, "namespace") ?? namespace, stringAt(subject, "name")),
    );

const issuer: Finder = (certificate, namespace) => {
  const field = (name: string): string | undefined => stringAt(certificate, "spec", "issuerRef", name);
  const kind = field("kind") ?? "Issuer";
  // An external issuer's scope is its own affair, so both places are tried. Only a wanted one adds an edge.
  return [namespace, ""].flatMap((place) => named(SERVED, field("group") ?? CERT_MANAGER, kind, place, field("name")));
};

const service = (holder: Json | undefined, ...path: string[]): Reference[] =>
  named(SERVED, "", "Service", stringAt(holder, ...path, "namespace") ?? "", stringAt(holder, ...path, "name"));

/** A webhook or an aggregated API without its server makes other requests fail. */
const webhookServices: Finder = (configuration) =>
  listAt(configuration, "webhooks").flatMap((hook) => service(hook, "clientConfig", "service"));
const apiBackend: Finder = (api) => service(api, "spec", "service");

const admissionPolicy: Finder = (binding) =>
  named(
    SERVED,
    "admissionregistration.k8s.io",
    binding.kind.replace(/Binding$/, ""),
    "",
    stringAt(binding, "spec", "policyName"),
  );

const pullSecrets: Finder = (account, namespace) =>
  listAt(account, "imagePullSecrets").flatMap((secret) =>
    named(MENTIONED, "", "Secret", namespace, stringAt(secret, "name")),
  );

const storage: Finder = (claim) => [
  ...named(MENTIONED, "storage.k8s.io", "StorageClass", "", stringAt(claim, "spec", "storageClassName")),
  ...named(MENTIONED, "", "PersistentVolume", "", stringAt(claim, "spec", "volumeName")),
];

const ingressBackends: Finder = (ingress, namespace) => {
  const paths = listAt(ingress, "spec", "rules").flatMap((rule) => listAt(rule, "http", "paths"));
  const services = [
    stringAt(ingress, "spec", "defaultBackend", "service", "name"),
    ...paths.map((path) => stringAt(path, "backend", "service", "name")),
  ];
  return [
    ...services.flatMap((name) => named(MENTIONED, "", "Service", namespace, name)),
    ...listAt(ingress, "spec", "tls").flatMap((tls) =>
      named(MENTIONED, "", "Secret", namespace, stringAt(tls, "secretName")),
    ),
  ];
};

interface KindFinders {
  readonly group: string;
  readonly finders: readonly Finder[];
  /** Whether a Service that it names stands for the workloads behind that Service too. */
  readonly callsPods?: boolean;
}

const webhooks: KindFinders = { group: "admissionregistration.k8s.io", finders: [webhookServices], callsPods: true };
const bindings: KindFinders = { group: RBAC, finders: [boundRole, boundAccounts] };
const policyBindings: KindFinders = { group: "admissionregistration.k8s.io", finders: [admissionPolicy] };

export const FINDERS_BY_KIND: ReadonlyMap<string, KindFinders> = new Map([
  ["Secret", { group: "", finders: [tokenAccount] }],
  ["ServiceAccount", { group: "", finders: [pullSecrets] }],
  ["PersistentVolumeClaim", { group: "", finders: [storage] }],
  ["RoleBinding", bindings],
  ["ClusterRoleBinding", bindings],
  ["Ingress", { group: "networking.k8s.io", finders: [ingressBackends] }],
  ["Certificate", { group: CERT_MANAGER, finders: [issuer] }],
  ["MutatingWebhookConfiguration", webhooks],
  ["ValidatingWebhookConfiguration", webhooks],
  ["MutatingAdmissionPolicyBinding", policyBindings],
  ["ValidatingAdmissionPolicyBinding", policyBindings],
  ["APIService", { group: "apiregistration.k8s.io", finders: [apiBackend], callsPods: true }],
]);
