// Real projects install, upgrade and go quiet.
import { expect } from "vitest";
import { builtinKind } from "../../src/model/kinds/builtin.js";
import { corpusDefinitions, type CorpusProject } from "../support/corpus.js";
import { configMap, namespace } from "../support/manifests.js";
import { PART_OF, World, type Backend } from "../support/world.js";

const groupOf = ({ apiVersion }: any): string => (apiVersion.includes("/") ? apiVersion.split("/")[0] : "");
const isClusterScoped = (object: any): boolean => builtinKind(object.apiVersion, object.kind)?.namespaced === false;

function identity(object: any, fallback: string): string {
  return [
    groupOf(object),
    object.kind,
    isClusterScoped(object) ? "" : (object.metadata.namespace ?? fallback),
    object.metadata.name,
  ].join("/");
}

/** Where a project's RBAC subjects say that it lives, if its objects do not. */
export function homeOf({ versions }: CorpusProject): string {
  const objects: any[] = versions.flatMap((version) => version.objects);
  const accounts = objects.filter(({ kind, metadata }) => kind === "ServiceAccount" && !metadata.namespace);
  const subjects = objects.flatMap((object) => object.subjects ?? []);
  return (
    subjects.find(({ name, namespace: place }) => place && accounts.some(({ metadata }) => metadata.name === name))
      ?.namespace ?? "default"
  );
}

export function lastOfEach(objects: any[], home: string): any[] {
  return [...new Map(objects.map((object) => [identity(object, home), object])).values()];
}

/** Creates the namespaces and CRDs that a project takes for granted, and an owner for it. */
export async function prepare(backend: Backend, project: CorpusProject): Promise<World> {
  const world = new World(backend, homeOf(project));
  const objects: any[] = project.versions.flatMap((version) => version.objects);
  const declares = (kind: string, name: string): boolean =>
    objects.some((object) => object.kind === kind && object.metadata.name === name);
  for (const name of new Set([
    world.ns,
    ...objects.flatMap((object) => (isClusterScoped(object) ? [] : (object.metadata.namespace ?? []))),
  ])) {
    if (!declares("Namespace", name) && !(await world.get(namespace(name)))) await world.create(namespace(name));
  }
  for (const definition of corpusDefinitions() as any[]) {
    const isUsed = objects.some(
      (object) => object.kind === definition.spec.names.kind && groupOf(object) === definition.spec.group,
    );
    if (isUsed && !declares("CustomResourceDefinition", definition.metadata.name)) await world.define(definition);
  }
  world.owner = await world.create(configMap(`set-${project.name}`, {}));
  return world;
}

export interface Stage {
  readonly world: World;
  readonly objects: any[];
}

export async function installAndUpgrade(
  backend: Backend,
  project: CorpusProject,
  check?: (stage: Stage) => Promise<void>,
): Promise<void> {
  const world = await prepare(backend, project);
  let previous: any[] = [];
  for (const version of project.versions) {
    const objects = lastOfEach(version.objects, world.ns);
    const withRepeats = { objects: version.objects.toReversed(), policy: { recreate: previous.length > 0 } };
    const clashing = version.objects.filter(
      (object) => !objects.some((kept) => JSON.stringify(kept) === JSON.stringify(object)),
    );
    if (clashing.length > 0) {
      const refused = await world.reconcile(withRepeats);
      const errors = refused.state === "invalid" ? refused.errors : [];
      expect(new Set(errors.map(({ code, at, object }) => `${code} ${at.length} ${object}`))).toEqual(
        new Set(clashing.map(({ kind, metadata }: any) => `conflict 2 ${kind} ${metadata.namespace}/${metadata.name}`)),
      );
      expect(world.writes).toEqual([]);
    }
    const spec = clashing.length > 0 ? { ...withRepeats, objects: objects.toReversed() } : withRepeats;
    const { problems } = await world.reconcile(spec);
    expect(
      world.writes.filter(({ status }) => status === 422 || status === 400 || status >= 500).map(({ path }) => path),
    ).toEqual([]);

    expect(problems.filter(({ code }) => code !== "still-needed")).toEqual([]);
    if (problems.length > 0) await finishRollouts(world, spec);
    await world.converge(spec);
    expect(world.writes).toEqual([]);
    for (const object of objects)
      expect((await world.get(object))?.metadata.labels[PART_OF], identity(object, world.ns)).toBeDefined();
    const wanted = new Set(objects.map((object) => identity(object, world.ns)));
    for (const stale of previous.filter((object) => !wanted.has(identity(object, world.ns)))) {
      const live = await world.get(stale);
      const isKept = ["Namespace", "CustomResourceDefinition", "PersistentVolumeClaim"].includes(stale.kind);
      expect(isKept ? live.metadata.labels?.[PART_OF] : live, identity(stale, world.ns)).toBeUndefined();
    }
    await check?.({ world, objects });
    previous = objects;
  }
}

/** No pod ever runs here, so this reports them as ready until nothing waits for older ones. */
async function finishRollouts(world: World, spec: object): Promise<void> {
  const status = { phase: "Running", conditions: [{ type: "Ready", status: "True" }] };
  await world.eventually(async () => {
    for (const pod of (await world.call("GET", "/api/v1/pods")).json.items)
      await world.patch({ apiVersion: "v1", kind: "Pod", ...pod }, { status }, "kubelet", "status");
    expect((await world.reconcile(spec)).problems).toEqual([]);
  });
}
