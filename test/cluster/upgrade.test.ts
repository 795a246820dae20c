// What an earlier release installed is taken up as it is.
import { describe, expect, it, onTestFinished } from "vitest";
import { buildCommit, loadLibrary } from "../../bench/harness/builds.js";
import { lastOfEach, prepare } from "../scenarios/corpus.js";
import { corpusProjects } from "../support/corpus.js";
import {
  account,
  clusterRole,
  configMap,
  deployment,
  job,
  ref,
  secret,
  service,
  statefulSet,
  token,
} from "../support/manifests.js";
import { shop, stamped } from "../support/shop.js";
import { dependingOn, endJob, reading, setPodPhase } from "../support/situations.js";
import { World } from "../support/world.js";
import { realBackend } from "./support/backend.js";
import { startControlPlane } from "./support/control-plane.js";

const released = await loadLibrary(buildCommit("208553f"));

async function takesUp(world: World, spec: object): Promise<void> {
  const installed = await released.reconcile(await world.desired(spec), world.backend.send, { waitMs: 20_000 });
  expect(installed.state).toBe("converged");
  await world.converge(spec);
  const owner = await world.path(world.owner);
  expect(world.writes.map(({ path }) => path).filter((path) => !path.startsWith(`${owner}?`))).toEqual([]);
}

it("a set with stamps, a contribution and a declared dependency needs no write to a member", async () => {
  const plane = await startControlPlane();
  onTestFinished(plane.stop);
  const world = await World.start(realBackend(plane));
  await world.create(account("visitor"));
  await takesUp(world, {
    objects: [
      configMap("settings"),
      dependingOn(configMap("settings"), world.ns, secret("key")),
      reading("web", "settings"),
      service("web"),
      statefulSet("db"),
      account("runner"),
      token("runner", "runner"),
      clusterRole("reader"),
    ],
    stamps: [{ from: [ref(configMap("settings"))], to: ref(deployment("web")), key: "example.com/settings" }],
    contributions: [{ target: ref(account("visitor")), path: ["imagePullSecrets"], entries: [{ name: "key" }] }],
  });
});

/** What a pod or a client would notice. */
async function noticeable(world: World): Promise<object[]> {
  const kinds = [deployment(""), statefulSet(""), job(""), secret(""), { apiVersion: "v1", kind: "Pod" }];
  const all = (await Promise.all(kinds.map((kind) => world.list(kind)))).flat();
  return all.map(({ metadata: { name, uid, deletionTimestamp }, spec, data }) => ({
    name,
    uid,
    deletionTimestamp,
    content: spec?.template ?? data,
  }));
}

it.for([
  { commit: "208553f", specOf: stamped, jobs: [] },
  { commit: "fdc3e51", specOf: shop, jobs: ["migrate", "seed", "index"] },
])("what $commit installed keeps its pods and values, and no Job runs again", async ({ commit, specOf, jobs }) => {
  const earlier = await loadLibrary(buildCommit(commit));
  const plane = await startControlPlane();
  onTestFinished(plane.stop);
  const world = await World.start(realBackend(plane));
  const install = async (spec: object) =>
    expect(await earlier.reconcile(await world.desired(spec), plane.send)).toMatchObject({ state: "converged" });

  // The first pass gives the owner the label that the pods then inherit.
  await install({ objects: [configMap("first")] });
  const { labels } = (await world.patch(world.owner, { metadata: { labels: { team: "blue" } } })).metadata;
  expect(labels).toHaveProperty(["applyset.kubernetes.io/id"]);
  const spec = specOf(labels);
  await install(spec);
  for (const name of ["web", "db"]) await setPodPhase(world, name, "Running");
  for (const name of jobs) await endJob(world, name, "Succeeded");
  await install(spec);
  await world.expectGone(job("seed"), job("index"));
  await world.eventually(async () =>
    expect(await world.list({ apiVersion: "v1", kind: "Pod" })).toHaveLength(jobs.length > 0 ? 3 : 2),
  );
  const before = await noticeable(world);

  // An update sends each workload's whole body, with the stamps and labels that today's planner gives it.
  const updated = spec.objects.map((each) =>
    each.apiVersion === "apps/v1" ? { ...each, spec: { ...each.spec, minReadySeconds: 1 } } : each,
  );
  for (const objects of [spec.objects, updated]) {
    await world.converge({ ...spec, objects });
    expect(world.writes.filter(({ method, status }) => method === "DELETE" || status === 201)).toEqual([]);
    for (const workload of [deployment("web"), statefulSet("db")])
      await world.eventually(async () => {
        const { metadata, status } = await world.get(workload);
        expect(status.observedGeneration).toBe(metadata.generation);
      });
    expect(await noticeable(world)).toEqual(before);
  }
});

const projects = corpusProjects();

describe.runIf(projects.length > 0)("the corpus", () => {
  it.for(projects)("$name needs no write to a member", { timeout: 600_000 }, async (project) => {
    const plane = await startControlPlane();
    onTestFinished(plane.stop);
    const world = await prepare(realBackend(plane), project);
    await takesUp(world, { objects: lastOfEach(project.versions.at(-1)!.objects, world.ns) });
  });
});
