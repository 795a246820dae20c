// Objects that kubectl or Helm installed are taken over without a restart.
import { fileURLToPath } from "node:url";
import { afterAll, describe, expect, it } from "vitest";
import { parseAllDocuments } from "yaml";
import { lastOfEach, prepare } from "../scenarios/corpus.js";
import { corpusProjects } from "../support/corpus.js";
import { managersOf, World } from "../support/world.js";
import { realBackend } from "./support/backend.js";
import { startControlPlane } from "./support/control-plane.js";

const plane = await startControlPlane();
afterAll(plane.stop);
const backend = realBackend(plane);
const CHART = fileURLToPath(new URL("chart", import.meta.url));

function exec(program: "kubectl" | "helm", args: string[], objects?: any[]): string {
  const { status, stdout, stderr } = plane.exec(
    program,
    args,
    objects && JSON.stringify({ apiVersion: "v1", kind: "List", items: objects }),
  );
  expect(status, stderr).toBe(0);
  return stdout;
}

const render = (): any[] =>
  parseAllDocuments(exec("helm", ["template", "shop", CHART])).map((document) => document.toJS());

/** Adopts `objects`, and checks that each is the same object with the same spec. */
async function adopt(world: World, objects: any[]): Promise<void> {
  const essence = async () =>
    Promise.all(
      objects.map(async (object) =>
        world.get(object).then(({ metadata, spec, data }) => [metadata.name, metadata.uid, spec, data]),
      ),
    );
  const before = await essence();
  expect(new Set((await world.reconcile(objects)).problems.map(({ code }) => code))).toEqual(new Set(["not-ours"]));
  await world.converge({ objects, policy: { adopt: true } });
  expect(await essence()).toEqual(before);
  for (const object of objects) {
    const live = await world.get(object);
    expect(managersOf(live).filter((manager) => /^(kubectl|helm)/.test(manager))).toEqual([]);
    expect(Object.keys(live.metadata.annotations).filter((key) => /last-applied|meta\.helm/.test(key))).toEqual([]);
  }
}

const INSTALLERS: Record<string, (namespace: string) => unknown> = {
  "kubectl apply": (namespace) => exec("kubectl", ["apply", "-n", namespace, "-f", "-"], render()),
  "kubectl apply --server-side": (namespace) =>
    exec("kubectl", ["apply", "--server-side", "-n", namespace, "-f", "-"], render()),
  "helm install": (namespace) => exec("helm", ["install", "shop", CHART, "-n", namespace]),
};

it.for(Object.keys(INSTALLERS))(
  "a chart from %s is adopted, and a field dropped afterwards goes",
  async (installer) => {
    const world = await World.start(backend);
    INSTALLERS[installer]!(world.ns);
    exec("kubectl", ["rollout", "restart", "deployment/shop", "-n", world.ns]);
    const objects = render();
    const [settings, login, web] = ["ConfigMap", "Secret", "Deployment"].map((kind) =>
      objects.find((object) => object.kind === kind),
    );
    const before = (await world.get(web)).spec.template;
    await world.converge({ objects, policy: { adopt: true } });
    expect((await world.get(web)).spec.template).toEqual(before);

    delete settings.data.size;
    delete login.stringData.user;
    delete web.spec.minReadySeconds;
    await world.converge(objects);
    const [liveSettings, liveLogin, liveWeb] = await Promise.all(
      [settings, login, web].map((object) => world.get(object)),
    );
    expect([liveSettings.data, Object.keys(liveLogin.data), liveWeb.spec.minReadySeconds]).toEqual([
      { colour: "green" },
      ["password"],
      undefined,
    ]);
  },
);

it.for(Object.keys(INSTALLERS))("nothing but ownership changes when %s's objects are adopted", async (installer) => {
  const world = await World.start(backend);
  INSTALLERS[installer]!(world.ns);
  await adopt(world, render());
});

// kubectl cannot install a CRD together with its resources, nor a repeated object.
const projects = corpusProjects().filter(({ versions: [first] }) => {
  const objects: any[] = first?.objects ?? [];
  return (
    lastOfEach(objects, "").length === objects.length &&
    objects.every(({ apiVersion }) => /^(v1$|[a-z]+\/|.*\.k8s\.io\/)/.test(apiVersion))
  );
});

describe.runIf(projects.length > 0)("the corpus", () => {
  it.for(
    projects.map((project, index) => ({
      project,
      name: project.name,
      flags: index % 2 === 0 ? [] : ["--server-side"],
    })),
  )("$name is adopted from kubectl apply $flags", async ({ project, flags }) => {
    const world = await prepare(backend, project);
    const objects: any[] = project.versions[0]!.objects;
    exec(
      "kubectl",
      ["apply", ...flags, "-f", "-"],
      objects.map((object) => ({ ...object, metadata: { namespace: world.ns, ...object.metadata } })),
    );
    await backend.sleep(1000);
    await adopt(world, objects);

    const next = structuredClone(objects);
    const workload = next.find(({ kind }) => kind === "Deployment" || kind === "CronJob");
    const containerOf = ({ spec }: any) => (spec.jobTemplate?.spec ?? spec).template.spec.containers[0];
    const field = ["args", "command", "env"].find((name) => containerOf(workload)[name]?.length > 0)!;
    expect(containerOf(await world.get(workload))[field]).toBeDefined();
    delete containerOf(workload)[field];
    await world.converge(next);
    expect(containerOf(await world.get(workload))[field]).toBeUndefined();
  });
});
