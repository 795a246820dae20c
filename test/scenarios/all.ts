import { describe } from "vitest";
import type { Backend } from "../support/world.js";
import { byProducts } from "./by-products.js";
import { cases, hasCases } from "./cases.js";
import { claimTemplates } from "./claim-templates.js";
import { contributions } from "./contributions.js";
import { deadEnds } from "./dead-ends.js";
import { derive } from "./derive.js";
import { drift } from "./drift.js";
import { gates } from "./gates.js";
import { goingAway } from "./going-away.js";
import { adoption, readiness, terminating } from "./handover.js";
import { immutable } from "./immutable.js";
import { lifecycle } from "./lifecycle.js";
import { proof } from "./proof.js";
import { restores } from "./restores.js";
import { deletes, fields } from "./safety.js";
import { scenariosOn } from "./scenario.js";
import { ownership, pruning } from "./sets.js";
import { stamps } from "./stamps.js";
import { managers, status } from "./status.js";
import { transitions } from "./transitions.js";
import { transport } from "./transport.js";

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
  proof,
  goingAway,
  gates,
  restores,
  claimTemplates,
  transport,
  deadEnds,
  derive,
  lifecycle,
  ...(hasCases && { cases }),
};

export function allScenarios(backend: () => Backend): void {
  for (const [name, suite] of Object.entries(SUITES)) {
    describe(name, () => {
      suite(scenariosOn(backend));
    });
  }
}
