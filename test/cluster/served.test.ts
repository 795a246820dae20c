// Real programs, unmodified, against `serve`.
import { execFile, spawn } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { createCluster, type ClusterOptions, type Controller } from "kubeplan/testing";
import { serve } from "kubeplan/testing/server";
import { expect, onTestFinished, test, vi } from "vitest";
import { deployment } from "../support/manifests.js";
import { binaries } from "./support/binaries.js";

async function served(options?: ClusterOptions) {
  const cluster = createCluster(options);
  const { kubeconfig, close } = await serve(cluster);
  const folder = mkdtempSync(join(tmpdir(), "kubeplan-served-"));
  onTestFinished(async () => (await close(), rmSync(folder, { recursive: true })));
  const file = (name: string, text: string): string => (writeFileSync(join(folder, name), text), join(folder, name));
  const [flag, env] = [`--kubeconfig=${file("kubeconfig", kubeconfig)}`, { HOME: folder }];
  const kubectl = async (...args: string[]): Promise<string> =>
    (await promisify(execFile)(join(binaries(), "kubectl"), [flag, ...args], { env })).stdout.trim();
  return { cluster, file, flag, env, kubectl };
}

const kubelet: Controller = {
  name: "kubelet",
  watches: ({ before, object }) => before === undefined && object.kind === "Pod",
  react: ({ object }, client) => {
    const status = {
      phase: "Running",
      conditions: [{ type: "Ready", status: "True", lastTransitionTime: client.now() }],
    };
    client.patch(object, { status }, { subresource: "status" });
  },
};

test("kube-controller-manager rolls a Deployment out, and replaces a Pod, on watches in protobuf", async () => {
  const { cluster, flag, env, kubectl } = await served({ without: ["workloads"], controllers: [kubelet] });
  const flags = [
    "--controllers=deployment-controller,replicaset-controller",
    "--leader-elect=false",
    "--secure-port=0",
  ];
  const manager = spawn(join(binaries(), "kube-controller-manager"), [flag, ...flags], { env, stdio: "ignore" });
  onTestFinished(() => void manager.kill("SIGKILL"));
  const pods = (): any[] => cluster.list({ apiVersion: "v1", kind: "Pod" });
  const images = (): string[] => pods().map(({ spec }) => spec.containers[0].image);

  const web: any = deployment("web");
  cluster.apply({ ...web, spec: { ...web.spec, replicas: 3 } });
  await kubectl("rollout", "status", "deploy/web", "--timeout=60s");
  const lists = (): number =>
    cluster.log.filter(({ request }) => request.method === "GET" && request.path.startsWith("/api/v1/pods?")).length;
  const listed = lists();
  await kubectl("set", "image", "deploy/web", "*=app:2");
  await kubectl("rollout", "status", "deploy/web", "--timeout=60s");
  expect(images()).toEqual(["app:2", "app:2", "app:2"]);
  expect(cluster.list({ apiVersion: "apps/v1", kind: "ReplicaSet" })).toHaveLength(2);

  cluster.delete(pods()[0]);
  await vi.waitFor(() => expect(images()).toHaveLength(3), 30_000);
  expect(lists()).toBe(listed);
  const creations = cluster.log.filter(({ request }) => request.method === "POST" && request.path.endsWith("/pods"));
  expect(creations[0]!.request.headers.accept).toMatch(/^application\/vnd.kubernetes.protobuf/);
  expect(cluster.log.filter(({ reply }) => reply.status >= 500)).toEqual([]);
});

test("kubectl applies, patches, scales, converts and deletes, by short names", async () => {
  const { file, kubectl } = await served();
  const settings = (data: string): string =>
    file("cm.yaml", `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {${data}}`);
  await kubectl("apply", "-f", settings("old: x, kept: x"));
  await kubectl("apply", "-f", settings("kept: z"));
  expect(await kubectl("get", "cm", "a", "-o", "jsonpath={.data}")).toBe('{"kept":"z"}');

  await kubectl("apply", "--server-side", "-f", file("web.json", JSON.stringify(deployment("web"))));
  await kubectl("scale", "deploy", "web", "--replicas=2");
  await kubectl("wait", "deploy/web", "--for=jsonpath={.status.readyReplicas}=2");
  const spec = {
    scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" },
    maxReplicas: 4,
    targetCPUUtilizationPercentage: 70,
  };
  await kubectl(
    "apply",
    "-f",
    file(
      "hpa.json",
      JSON.stringify({
        apiVersion: "autoscaling/v1",
        kind: "HorizontalPodAutoscaler",
        metadata: { name: "web" },
        spec,
      }),
    ),
  );
  expect(
    await kubectl("get", "hpa", "web", "-o", "jsonpath={.spec.metrics[0].resource.target.averageUtilization}"),
  ).toBe("70");
  expect(await kubectl("get", "all")).toMatch(/deployment.apps\/web[^]*autoscaling\/web/);

  await kubectl("delete", "deploy,hpa", "web");
  expect(await kubectl("get", "all", "-o", "name")).toBe("");
});

test("kubectl creates objects and asks what it may do, and Helm installs, upgrades and uninstalls", async () => {
  const { cluster, flag, env, kubectl } = await served();
  await kubectl("create", "secret", "generic", "login", "--from-literal=user=ann");
  expect(await kubectl("get", "secret", "login", "-o", "jsonpath={.data.user}")).toBe(btoa("ann"));
  expect(await kubectl("auth", "can-i", "delete", "pods")).toBe("yes");
  await expect(kubectl("create", "secret", "generic", "login")).rejects.toThrow("already exists");

  const helm = (...args: string[]) => promisify(execFile)(join(binaries(), "helm"), [flag, ...args], { env });
  const deployments = () => cluster.list({ apiVersion: "apps/v1", kind: "Deployment" });
  await helm("install", "shop", join(import.meta.dirname, "chart"), "--wait");
  await helm("upgrade", "shop", join(import.meta.dirname, "chart"));
  expect(deployments()).toHaveLength(1);
  await helm("uninstall", "shop");
  expect(deployments()).toEqual([]);
  expect(cluster.log.filter(({ reply }) => reply.status >= 500)).toEqual([]);
});
