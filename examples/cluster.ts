// What the example operators share: their flags, their connection, and the manifests that install them.
import https from "node:https";
import { parseArgs } from "node:util";
import { KubeConfig } from "@kubernetes/client-node";
import { explainErrors, snapshot, type Desired, type KubeObject } from "kubeplan";
import { controllerPermissions } from "kubeplan/controller";
import { fromKubeConfig } from "kubeplan/run";

/** Reads `--kubeconfig FILE [--identity NAME] [--shard INDEX/COUNT]`. In a pod, use `config.loadFromCluster()`. */
export function fromFlags(name: string) {
  const text = { type: "string" } as const;
  const { kubeconfig, identity, shard } = parseArgs({
    options: { kubeconfig: text, identity: text, shard: text },
  }).values;
  if (kubeconfig === undefined)
    throw new Error("Usage: main.ts --kubeconfig FILE [--identity NAME] [--shard INDEX/COUNT]");
  const config = new KubeConfig();
  config.loadFromFile(kubeconfig);
  const [index = 0, count] = shard?.split("/").map(Number) ?? [];
  return {
    send: fromKubeConfig(config, https),
    lease: { namespace: name, name, identity },
    shard: count === undefined ? undefined : { index, count },
  };
}

/** The CRD, and a ServiceAccount that may do just what the operator needs, for `kubectl apply -f -`. */
export function printInstall(name: string, crd: KubeObject, fullest: Desired<unknown>): void {
  const known = snapshot([crd]);
  const needed =
    known._tag === "Left"
      ? known
      : controllerPermissions([fullest], { snapshot: known.right, lease: { namespace: name, name } });
  if (needed._tag === "Left") throw new Error(explainErrors(needed.left));
  const apiGroup = "rbac.authorization.k8s.io";
  const roles = needed.right.flatMap(({ namespace, rules }) => {
    const [kind, common] = [
      namespace ? "Role" : "ClusterRole",
      { apiVersion: `${apiGroup}/v1`, metadata: { name, namespace } },
    ];
    const subjects = [{ kind: "ServiceAccount", name, namespace: name }];
    return [
      { ...common, kind, rules },
      { ...common, kind: `${kind}Binding`, roleRef: { apiGroup, kind, name }, subjects },
    ];
  });
  const home = [
    { apiVersion: "v1", kind: "Namespace", metadata: { name } },
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { name, namespace: name } },
  ];
  console.log(JSON.stringify({ apiVersion: "v1", kind: "List", items: [crd, ...home, ...roles] }, undefined, 2));
}
