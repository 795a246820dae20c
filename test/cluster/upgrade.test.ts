// What the first release installed is taken up as it is.
import { describe, expect, it, onTestFinished } from "vitest";
import { buildCommit, loadLibrary } from "../../bench/harness/builds.js";
import { lastOfEach, prepare } from "../scenarios/corpus.js";
import { corpusProjects } from "../support/corpus.js";
import {
  account,
  clusterRole,
  configMap,
  deployment,
  ref,
  secret,
  service,
  statefulSet,
  token,
} from "../support/manifests.js";
import { dependingOn, reading } from "../support/situations.js";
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

const projects = corpusProjects();

describe.runIf(projects.length > 0)("the corpus", () => {
  it.for(projects)("$name needs no write to a member", { timeout: 600_000 }, async (project) => {
    const plane = await startControlPlane();
    onTestFinished(plane.stop);
    const world = await prepare(realBackend(plane), project);
    await takesUp(world, { objects: lastOfEach(project.versions.at(-1)!.objects, world.ns) });
  });
});
