// What installs an operator: its CRDs, namespace, account, rights and Deployment.
import { stringify } from "yaml";
import type { Permissions } from "../analysis/permissions/grants.js";
import type { KubeObject } from "../model/object.js";
import type { ManifestsFlags } from "./flags.js";
import type { OperatorOptions } from "./options.js";
import { crdsOf, rightsOf } from "./rights.js";

const RBAC = "rbac.authorization.k8s.io";
const PORT = 8080;

export async function manifestsCommand(operator: OperatorOptions, flags: ManifestsFlags): Promise<number> {
  const { name } = operator;
  const { namespace = name } = flags;
  const rights = await rightsOf(operator, { namespace, name }, flags.watch);
  const items = [
    ...crdsOf(operator),
    ...(/^(default$|kube-)/.test(namespace)
      ? []
      : [{ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } }]),
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { name, namespace } },
    ...rights.flatMap((each) => rolesOf(each, name, namespace)),
    deploymentOf(operator, flags, namespace),
  ];
  // kubectl reads YAML 1.1, in which a bare `on` or `y` is not text.
  const asYaml = (item: KubeObject): string => stringify(item, { version: "1.1", aliasDuplicateObjects: false });
  process.stdout.write(
    flags.output === "json"
      ? `${JSON.stringify({ apiVersion: "v1", kind: "List", items }, undefined, 2)}\n`
      : items.map(asYaml).join("---\n"),
  );
  return 0;
}

function rolesOf({ namespace, rules }: Permissions, account: string, home: string): KubeObject[] {
  const kind = namespace === undefined ? "ClusterRole" : "Role";
  // Two installations in different namespaces must not overwrite each other's roles.
  const name = home === account ? account : `${account}-${home}`;
  const [apiVersion, metadata] = [`${RBAC}/v1`, { name, namespace }];
  const subjects = [{ kind: "ServiceAccount", name: account, namespace: home }];
  return [
    { apiVersion, kind, metadata, rules },
    { apiVersion, kind: `${kind}Binding`, metadata, roleRef: { apiGroup: RBAC, kind, name }, subjects },
  ];
}

/** It meets the restricted Pod Security Standard. */
function deploymentOf(operator: OperatorOptions, flags: ManifestsFlags, namespace: string): KubeObject {
  const { name } = operator;
  const { image = operator.image ?? `${name}:latest`, replicas, watch, maxRestarting } = flags;
  const labels = { "app.kubernetes.io/name": name };
  const container = {
    name: "operator",
    image,
    args: [
      "run",
      `--namespace=${namespace}`,
      `--listen=:${PORT}`,
      ...(watch ? [`--watch=${watch.join(",")}`] : []),
      ...(maxRestarting ? [`--max-restarting=${maxRestarting}`] : []),
    ],
    ports: [{ name: "http", containerPort: PORT }],
    livenessProbe: { httpGet: { path: "/healthz", port: PORT }, timeoutSeconds: 10, failureThreshold: 6 },
    readinessProbe: { httpGet: { path: "/readyz", port: PORT }, timeoutSeconds: 5 },
    resources: { requests: { cpu: "100m", memory: "256Mi" } },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ["ALL"] } },
  };
  const pod = {
    serviceAccountName: name,
    // Running passes get 30 s to end.
    terminationGracePeriodSeconds: 45,
    securityContext: { runAsNonRoot: true, runAsUser: 65532, seccompProfile: { type: "RuntimeDefault" } },
    containers: [container],
  };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name, namespace, labels },
    spec: { replicas, selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } },
  };
}
