import { describe, it } from "vitest";
import { installAndUpgrade } from "../scenarios/corpus.js";
import { corpusProjects } from "../support/corpus.js";
import { memoryBackend } from "../support/memory.js";

const projects = corpusProjects();

describe.runIf(projects.length > 0)("the corpus on the in-memory cluster", () => {
  it.for(projects)("$name installs, upgrades and goes quiet", (project) => installAndUpgrade(memoryBackend(), project));
});
