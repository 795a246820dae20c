// npm run example: plans a small shop, upgrades it, and shows that nothing is left to do. It needs no cluster.
import { getOrElseW } from "fp-ts/lib/Either.js";
import { applyPlan, explain, explainErrors, plan, snapshot, type Desired, type InputErrors } from "kubeplan";

const orFail = getOrElseW((errors: InputErrors) => {
  throw new Error(explainErrors(errors));
});

const owner = {
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name: "shop", namespace: "default", uid: "8d4e2f", resourceVersion: "7" },
};

function shop(image: string, secretName: string): Desired {
  const labels = { app: "shop" };
  const pod = {
    serviceAccountName: "shop",
    containers: [{ name: "web", image, envFrom: [{ secretRef: { name: secretName } }] }],
  };
  return {
    manager: "shop-controller",
    owner,
    objects: [
      {
        apiVersion: "apps/v1",
        kind: "Deployment",
        metadata: { name: "web" },
        spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } },
      },
      {
        apiVersion: "v1",
        kind: "Service",
        metadata: { name: "web" },
        spec: { selector: labels, ports: [{ port: 80 }] },
      },
      { apiVersion: "v1", kind: "Secret", metadata: { name: secretName }, stringData: { password: "not-shown" } },
      { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "shop" } },
    ],
  };
}

let cluster = orFail(snapshot([owner]));
for (const [title, desired] of [
  ["Install", shop("shop:1.0", "db-v1")],
  ["Upgrade", shop("shop:1.1", "db-v2")],
  ["The same again", shop("shop:1.1", "db-v2")],
] as const) {
  const next = orFail(plan(cluster, desired));
  console.log(`== ${title}\n\n${explain(next, { color: process.stdout.isTTY })}\n`);
  cluster = applyPlan(cluster, next);
}
