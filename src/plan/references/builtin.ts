// One function for each way in which a well-known kind names another object.
import { selects } from "../../apiserver/label-selector.js";
import { listAt, NONE, objectAt, stringAt, type Json } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import { concatMap } from "../../model/order.js";
import { groupOf } from "../../model/ref.js";
import { claimsOfTemplates, limitsIn, referenceTo, type Neighbours } from "./neighbours.js";
import { CLASSED, MENTIONED, reference, SERVED, type Reference, type WeakRelation } from "./reference.js";

const RBAC = "rbac.authorization.k8s.io";
const CERT_MANAGER = "cert-manager.io";

type Finder = (object: ApiObject, namespace: string, neighbours: Neighbours) => readonly Reference[];

function named(relation: WeakRelation, group: string, kind: string, namespace: string, name?: string): Reference[] {
  return name === undefined ? [] : [reference(relation, group, kind, namespace, name)];
}

/** Unless the writer is an administrator, a binding to a role that does not exist is refused. */
const boundRole: Finder = (binding, namespace) => {
  const kind = stringAt(binding, "roleRef", "kind") ?? "";
  return named(SERVED, RBAC, kind, kind === "Role" ? namespace : "", stringAt(binding, "roleRef", "name"));
};

const boundAccounts: Finder = (binding, namespace) =>
  concatMap(listAt(binding, "subjects"), (subject): readonly Reference[] =>
    stringAt(subject, "kind") === "ServiceAccount"
      ? named(MENTIONED, "", "ServiceAccount", stringAt(subject, "namespace") ?? namespace, stringAt(subject, "name"))
      : NONE,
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

const conversionService: Finder = (crd) => service(crd, "spec", "conversion", "webhook", "clientConfig", "service");

/** A binding without its parameters can deny every request. Their kind is in the policy. */
const admissionPolicy: Finder = (binding, _, neighbours) => {
  const policies = named(
    SERVED,
    "admissionregistration.k8s.io",
    binding.kind.replace(/Binding$/, ""),
    "",
    stringAt(binding, "spec", "policyName"),
  );
  const type = objectAt(policies[0] && neighbours.get(policies[0]), "spec", "paramKind");
  const parameters = objectAt(binding, "spec", "paramRef");
  if (parameters === undefined) return policies;
  // Where the policy is not among the objects, its parameters are most often a ConfigMap.
  const kind = { group: groupOf(stringAt(type, "apiVersion") ?? "v1"), kind: stringAt(type, "kind") ?? "ConfigMap" };
  const selector = objectAt(parameters, "selector");
  const chosen = neighbours
    .ofKind(kind, stringAt(parameters, "namespace"))
    .filter(({ metadata }) =>
      selector === undefined ? metadata.name === parameters.name : selects(selector, metadata.labels),
    );
  return [...policies, ...referenceTo(SERVED, chosen)];
};

const pullSecrets: Finder = (account, namespace) =>
  concatMap(listAt(account, "imagePullSecrets"), (secret) =>
    named(MENTIONED, "", "Secret", namespace, stringAt(secret, "name")),
  );

const storageClass = (holder: Json): Reference[] =>
  named(CLASSED, "storage.k8s.io", "StorageClass", "", stringAt(holder, "spec", "storageClassName"));

const storage: Finder = (claim, namespace, neighbours) => [
  ...storageClass(claim),
  ...named(MENTIONED, "", "PersistentVolume", "", stringAt(claim, "spec", "volumeName")),
  ...limitsIn(namespace, neighbours),
];

const claimTemplates: Finder = (set) => listAt(set, "spec", "volumeClaimTemplates").flatMap(storageClass);

const volumeSecrets: Finder = (volume) =>
  Object.entries(objectAt(volume, "spec", "csi") ?? {})
    .filter(([field]) => field.endsWith("SecretRef"))
    .flatMap(([, secret]) =>
      named(CLASSED, "", "Secret", stringAt(secret, "namespace") ?? "", stringAt(secret, "name")),
    );

const classSecrets: Finder = (storageClass) =>
  Object.keys(objectAt(storageClass, "parameters") ?? {})
    .filter((key) => /^csi\.storage\.k8s\.io\/.*secret-name$/.test(key))
    .flatMap((key) =>
      named(
        CLASSED,
        "",
        "Secret",
        stringAt(storageClass, "parameters", `${key}space`) ?? "",
        stringAt(storageClass, "parameters", key),
      ),
    );

const ingressClass: Finder = (ingress) =>
  named(CLASSED, "networking.k8s.io", "IngressClass", "", stringAt(ingress, "spec", "ingressClassName"));

const ingressBackends: Finder = (ingress, namespace) => {
  const paths = concatMap(listAt(ingress, "spec", "rules"), (rule) => listAt(rule, "http", "paths"));
  const services = [
    stringAt(ingress, "spec", "defaultBackend", "service", "name"),
    ...paths.map((path) => stringAt(path, "backend", "service", "name")),
  ];
  return [
    ...concatMap(services, (name) => named(MENTIONED, "", "Service", namespace, name)),
    ...concatMap(listAt(ingress, "spec", "tls"), (tls) =>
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
  ["ServiceAccount", { group: "", finders: [pullSecrets] }],
  ["PersistentVolumeClaim", { group: "", finders: [storage] }],
  ["RoleBinding", bindings],
  ["ClusterRoleBinding", bindings],
  ["Ingress", { group: "networking.k8s.io", finders: [ingressBackends, ingressClass] }],
  ["StatefulSet", { group: "apps", finders: [claimTemplates, claimsOfTemplates] }],
  ["PersistentVolume", { group: "", finders: [storageClass, volumeSecrets] }],
  ["StorageClass", { group: "storage.k8s.io", finders: [classSecrets] }],
  ["CustomResourceDefinition", { group: "apiextensions.k8s.io", finders: [conversionService], callsPods: true }],
  ["Certificate", { group: CERT_MANAGER, finders: [issuer] }],
  ["MutatingWebhookConfiguration", webhooks],
  ["ValidatingWebhookConfiguration", webhooks],
  ["MutatingAdmissionPolicyBinding", policyBindings],
  ["ValidatingAdmissionPolicyBinding", policyBindings],
  ["APIService", { group: "apiregistration.k8s.io", finders: [apiBackend], callsPods: true }],
]);
