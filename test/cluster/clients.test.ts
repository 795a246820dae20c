// Objects that come back through client-node's typed APIs have to plan as the server's own JSON does.
import * as k8s from "@kubernetes/client-node";
import { plan, snapshot, type Desired } from "kubeplan";
import { describe, expect, it, onTestFinished } from "vitest";
import { installAndUpgrade } from "../scenarios/corpus.js";
import { corpusProjects } from "../support/corpus.js";
import { APP_CRD, deployment, secret, service } from "../support/manifests.js";
import { MANAGER, World } from "../support/world.js";
import { realBackend } from "./support/backend.js";
import { startControlPlane, type ControlPlane } from "./support/control-plane.js";

const TYPED_APIS: Record<string, k8s.ApiConstructor<any>> = {
  v1: k8s.CoreV1Api,
  "admissionregistration.k8s.io/v1": k8s.AdmissionregistrationV1Api,
  "apiextensions.k8s.io/v1": k8s.ApiextensionsV1Api,
  "apiregistration.k8s.io/v1": k8s.ApiregistrationV1Api,
  "apps/v1": k8s.AppsV1Api,
  "autoscaling/v1": k8s.AutoscalingV1Api,
  "autoscaling/v2": k8s.AutoscalingV2Api,
  "batch/v1": k8s.BatchV1Api,
  "coordination.k8s.io/v1": k8s.CoordinationV1Api,
  "flowcontrol.apiserver.k8s.io/v1": k8s.FlowcontrolApiserverV1Api,
  "networking.k8s.io/v1": k8s.NetworkingV1Api,
  "policy/v1": k8s.PolicyV1Api,
  "rbac.authorization.k8s.io/v1": k8s.RbacAuthorizationV1Api,
  "scheduling.k8s.io/v1": k8s.SchedulingV1Api,
  "storage.k8s.io/v1": k8s.StorageV1Api,
};

/** Bare items, as an informer holds them: those of built-in kinds are instances without a `kind`. */
async function readTyped(plane: ControlPlane, examples: readonly any[]): Promise<any[]> {
  const config = new k8s.KubeConfig();
  config.loadFromFile(plane.kubeconfig);
  const items: any[] = [];
  for (const { apiVersion, kind } of new Map([...examples, APP_CRD].map((each) => [each.kind, each])).values()) {
    const typed = TYPED_APIS[apiVersion];
    const api = typed && config.makeApiClient(typed);
    const list = api
      ? await (api[`list${kind}ForAllNamespaces`] ?? api[`list${kind}`]).call(api)
      : await k8s.KubernetesObjectApi.makeApiClient(config).list(apiVersion, kind);
    items.push(...list.items);
  }
  return items;
}

async function expectQuiet(plane: ControlPlane, world: World, objects: readonly any[]): Promise<any[]> {
  const items = await readTyped(plane, [...objects, world.owner]);
  const owner = items.find(({ metadata }) => metadata.uid === world.owner.metadata.uid);
  const desired: Desired = { manager: MANAGER, owner, objects };
  const live = snapshot(items);
  expect(live._tag === "Left" ? live : plan(live.right, desired)).toMatchObject({ right: { steps: [], blocked: [] } });
  return items;
}

it("keeps renamed fields on the way to the server and back", async () => {
  const plane = await startControlPlane({ controllers: false });
  onTestFinished(plane.stop);
  const world = await World.start(realBackend(plane));
  const from = [{ podSelector: { matchLabels: { app: "web" } } }];
  const policy: k8s.V1NetworkPolicy = {
    apiVersion: "networking.k8s.io/v1",
    kind: "NetworkPolicy",
    metadata: { name: "closed" },
    spec: { podSelector: {}, ingress: [{ _from: from }] },
  };
  const limits: k8s.V1LimitRange = {
    apiVersion: "v1",
    kind: "LimitRange",
    metadata: { name: "limits" },
    spec: { limits: [{ type: "Container", _default: { cpu: "0.5" } }] },
  };
  const objects = [policy, limits, deployment("web"), service("web"), secret("password")];
  await world.converge(objects);
  expect((await world.get(policy)).spec.ingress).toEqual([{ from }]);
  expect((await world.get(limits)).spec.limits[0].default).toEqual({ cpu: "500m" });
  const items = await expectQuiet(plane, world, objects);

  // A contribution writes the whole list back, with the rules that client-node had renamed.
  const cached = snapshot(items);
  if (cached._tag === "Left") throw new Error("the items were refused");
  const target = { apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy", name: "closed" };
  const entry: k8s.V1NetworkPolicyIngressRule = { _from: [{ ipBlock: { cidr: "192.0.2.0/24" } }] };
  const contributions = [{ target, path: ["spec", "ingress"], entries: [entry] }];
  await world.reconcile({ owner: await world.addOwner("guest"), contributions }, { snapshot: cached.right });
  expect((await world.get(policy)).spec.ingress).toEqual([{ from }, { from: entry._from }]);
});

const projects = corpusProjects();

describe.runIf(projects.length > 0)("the corpus, read back through client-node", () => {
  it.for(projects)("gives empty plans for $name", { timeout: 600_000 }, async (project) => {
    const plane = await startControlPlane();
    onTestFinished(plane.stop);
    const newest = { ...project, versions: project.versions.slice(-1) };
    await installAndUpgrade(realBackend(plane), newest, async ({ world, objects }) => {
      await expectQuiet(plane, world, objects);
      // The same manifests as client-node's classes have the same digests.
      await expectQuiet(plane, world, objects.map(asModel));
    });
  });
});

const asModel = (object: object): unknown => k8s.loadYaml(JSON.stringify(object));
