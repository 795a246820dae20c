import { describe, expect, it, onTestFinished } from "vitest";
import { installAndUpgrade } from "../scenarios/corpus.js";
import { corpusProjects } from "../support/corpus.js";
import { realBackend } from "./support/backend.js";
import { startControlPlane } from "./support/control-plane.js";

const projects = corpusProjects();

describe.runIf(projects.length > 0)("the corpus on a real control plane", () => {
  it.for(projects)("$name installs, upgrades and goes quiet", { timeout: 600_000 }, async (project) => {
    const plane = await startControlPlane();
    onTestFinished(plane.stop);
    await installAndUpgrade(realBackend(plane), project, async ({ world, objects }) => {
      const items = objects.map((object) => ({ ...object, metadata: { namespace: world.ns, ...object.metadata } }));
      // Unforced, kubectl reports a conflict for every value that the server defaults or respells.
      const diff = plane.exec(
        "kubectl",
        ["diff", "--server-side", "--force-conflicts", "-f", "-"],
        JSON.stringify({ apiVersion: "v1", kind: "List", items }),
      );
      expect({ status: diff.status, stdout: diff.stdout }, diff.stderr).toEqual({ status: 0, stdout: "" });
    });
  });
});
