import * as k8s from "@kubernetes/client-node";
import { createCluster, type Cluster } from "kubeplan/testing";
import { serve } from "kubeplan/testing/server";
import { expect, onTestFinished, test, vi } from "vitest";

const namespace = "default";
const STRATEGIC = k8s.setHeaderOptions("Content-Type", k8s.PatchStrategy.StrategicMergePatch);
const settings = (name: string) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name, namespace } });
const web = {
  metadata: { name: "web" },
  spec: {
    selector: { matchLabels: { app: "web" } },
    template: {
      metadata: { labels: { app: "web" } },
      spec: { containers: ["main", "side"].map((name) => ({ name, image: `${name}:1` })) },
    },
  },
};

async function connect(cluster: Pick<Cluster, "send">): Promise<k8s.KubeConfig> {
  const { kubeconfig, close } = await serve(cluster);
  onTestFinished(close);
  const config = new k8s.KubeConfig();
  config.loadFromString(kubeconfig);
  return config;
}

test("the typed API creates, patches, scales and deletes", async () => {
  const apps = (await connect(createCluster())).makeApiClient(k8s.AppsV1Api);
  const at = { namespace, name: "web" };
  await apps.createNamespacedDeployment({ namespace, body: web });
  const body = { spec: { template: { spec: { containers: [{ name: "side", image: "side:2" }] } } } };
  const patched = await apps.patchNamespacedDeployment({ ...at, body }, STRATEGIC);
  expect(patched.spec?.template.spec?.containers.map(({ image }) => image)).toEqual(["main:1", "side:2"]);
  await apps.patchNamespacedDeploymentScale({ ...at, body: { spec: { replicas: 3 } } }, STRATEGIC);
  expect((await apps.listNamespacedDeployment({ namespace })).items[0]?.status?.readyReplicas).toBe(3);
  await apps.deleteNamespacedDeployment(at);
  await expect(apps.readNamespacedDeployment(at)).rejects.toMatchObject({ code: 404 });
});

test("writing back what was read changes nothing, although the client adds milliseconds to times", async () => {
  const cluster = createCluster();
  const apps = (await connect(cluster)).makeApiClient(k8s.AppsV1Api);
  const at = { namespace, name: "web" };
  await apps.createNamespacedDeployment({ namespace, body: web });
  const [body, before] = [await apps.readNamespacedDeployment(at), cluster.list()];
  await apps.replaceNamespacedDeployment({ ...at, body });
  await apps.replaceNamespacedDeploymentStatus({ ...at, body });
  expect(cluster.list()).toEqual(before);
});

test("the generic API finds a kind by discovery, and patches strategically by default", async () => {
  const objects = k8s.KubernetesObjectApi.makeApiClient(await connect(createCluster()));
  const held = (finalizer: string) => ({ ...settings("a"), metadata: { name: "a", finalizers: [finalizer] } });
  await objects.create(held("example.test/a"));
  expect((await objects.patch(held("example.test/b"))).metadata.finalizers).toEqual([
    "example.test/b",
    "example.test/a",
  ]);
});

test("an informer follows changes, and lists again when its resourceVersion has expired", async () => {
  const cluster = createCluster({ objects: [settings("a")] });
  const config = await connect(cluster);
  const core = config.makeApiClient(k8s.CoreV1Api);
  let lists = 0;
  const informer = k8s.makeInformer(config, "/api/v1/namespaces/default/configmaps", () => {
    lists++;
    return core.listNamespacedConfigMap({ namespace });
  });
  const seen: string[] = [];
  for (const verb of ["add", "update", "delete"] as const)
    informer.on(verb, ({ metadata }) => void seen.push(`${verb} ${metadata?.name}`));
  await informer.start();
  onTestFinished(() => informer.stop());

  cluster.patch(settings("a"), { data: { key: "1" } });
  cluster.delete(settings("a"));
  await vi.waitFor(() => expect(seen).toEqual(["add a", "update a", "delete a"]), 20_000);
  cluster.create(settings("b"));
  cluster.compact();
  await vi.waitFor(() => expect(seen.at(-1)).toBe("add b"), 20_000);
  expect(lists).toBe(2);
});
