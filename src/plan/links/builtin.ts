// One function for each way in which a well-known kind names another object.
import { ACCOUNT_NAME } from "../../model/format.js";
import { listAt, stringAt, type Json } from "../../model/json/json.js";
import { isSecret, type ApiObject } from "../../model/object.js";
import { GATED, link, MENTIONED, SERVED, type Bond, type Link } from "./link.js";

const RBAC = "rbac.authorization.k8s.io";
const CERT_MANAGER = "cert-manager.io";

type Rule = (object: ApiObject, namespace: string) => readonly Link[];

function named(bond: Bond, group: string, kind: string, namespace: string, name: string | undefined): Link[] {
  return name === undefined ? [] : [link(bond, group, kind, namespace, name)];
}

export function accountOfToken(object: ApiObject): string | undefined {
  const isToken = isSecret(object) && object.type === "kubernetes.io/service-account-token";
  return isToken ? object.metadata.annotations?.[ACCOUNT_NAME] || undefined : undefined;
}

/** The token controller deletes a token Secret whose account it cannot find. */
const tokenAccount: Rule = (secret, namespace) => named(GATED, "", "ServiceAccount", namespace, accountOfToken(secret));

/** Unless the writer is an administrator, a binding to a role that does not exist is refused. */
const boundRole: Rule = (binding, namespace) => {
  const kind = stringAt(binding, "roleRef", "kind") ?? "";
  return named(SERVED, RBAC, kind, kind === "Role" ? namespace : "", stringAt(binding, "roleRef", "name"));
};

const boundAccounts: Rule = (binding, namespace) =>
  listAt(binding, "subjects")
    .filter((subject) => stringAt(subject, "kind") === "ServiceAccount")
    .flatMap((subject) =>
      named(MENTIONED, "", "ServiceAccount", stringAt(subject, "namespace") ?? namespace, stringAt(subject, "name")),
    );

const issuer: Rule = (certificate, namespace) => {
  const field = (name: string): string | undefined => stringAt(certificate, "spec", "issuerRef", name);
  const kind = field("kind") ?? "Issuer";
  // An external issuer's scope is its own affair, so both places are tried. Only members give order.
  return [namespace, ""].flatMap((place) => named(SERVED, field("group") ?? CERT_MANAGER, kind, place, field("name")));
};

const service = (reference: Json | undefined, ...path: string[]): Link[] =>
  named(SERVED, "", "Service", stringAt(reference, ...path, "namespace") ?? "", stringAt(reference, ...path, "name"));

/** A webhook or an aggregated API without its server makes other requests fail. */
const webhookServices: Rule = (configuration) =>
  listAt(configuration, "webhooks").flatMap((hook) => service(hook, "clientConfig", "service"));
const apiBackend: Rule = (api) => service(api, "spec", "service");

const admissionPolicy: Rule = (binding) =>
  named(
    SERVED,
    "admissionregistration.k8s.io",
    binding.kind.replace(/Binding$/, ""),
    "",
    stringAt(binding, "spec", "policyName"),
  );

const pullSecrets: Rule = (account, namespace) =>
  listAt(account, "imagePullSecrets").flatMap((secret) =>
    named(MENTIONED, "", "Secret", namespace, stringAt(secret, "name")),
  );

const storage: Rule = (claim) => [
  ...named(MENTIONED, "storage.k8s.io", "StorageClass", "", stringAt(claim, "spec", "storageClassName")),
  ...named(MENTIONED, "", "PersistentVolume", "", stringAt(claim, "spec", "volumeName")),
];

const ingressBackends: Rule = (ingress, namespace) => {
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

interface KindRules {
  readonly group: string;
  readonly rules: readonly Rule[];
  /** Whether a Service that it names stands for the workloads behind that Service too. */
  readonly callsPods?: boolean;
}

const webhooks: KindRules = { group: "admissionregistration.k8s.io", rules: [webhookServices], callsPods: true };
const bindings: KindRules = { group: RBAC, rules: [boundRole, boundAccounts] };
const policyBindings: KindRules = { group: "admissionregistration.k8s.io", rules: [admissionPolicy] };

export const RULES_BY_KIND: ReadonlyMap<string, KindRules> = new Map([
  ["Secret", { group: "", rules: [tokenAccount] }],
  ["ServiceAccount", { group: "", rules: [pullSecrets] }],
  ["PersistentVolumeClaim", { group: "", rules: [storage] }],
  ["RoleBinding", bindings],
  ["ClusterRoleBinding", bindings],
  ["Ingress", { group: "networking.k8s.io", rules: [ingressBackends] }],
  ["Certificate", { group: CERT_MANAGER, rules: [issuer] }],
  ["MutatingWebhookConfiguration", webhooks],
  ["ValidatingWebhookConfiguration", webhooks],
  ["MutatingAdmissionPolicyBinding", policyBindings],
  ["ValidatingAdmissionPolicyBinding", policyBindings],
  ["APIService", { group: "apiregistration.k8s.io", rules: [apiBackend], callsPods: true }],
]);
