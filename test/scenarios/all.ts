import { describe } from "vitest";
import type { Backend } from "../support/world.js";
import { byProducts } from "./by-products.js";
import { cases, hasCases } from "./cases.js";
import { contributions } from "./contributions.js";
import { drift } from "./drift.js";
import { adoption, readiness, terminating } from "./handover.js";
import { immutable } from "./immutable.js";
import { deletes, fields } from "./safety.js";
import { scenariosOn } from "./scenario.js";
import { ownership, pruning } from "./sets.js";
import { stamps } from "./stamps.js";
import { managers, status } from "./status.js";
import { transitions } from "./transitions.js";

const SUITES = {
  drift,
  pruning,
  ownership,
  status,
  managers,
  stamps,
  contributions,
  byProducts,
  immutable,
  transitions,
  adoption,
  terminating,
  readiness,
  deletes,
  fields,
  ...(hasCases && { cases }),
};

export function allScenarios(backend: () => Backend): void {
  for (const [name, suite] of Object.entries(SUITES)) {
    describe(name, () => {
      suite(scenariosOn(backend));
    });
  }
}
