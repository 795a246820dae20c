import { describe } from "vitest";
import type { Backend } from "../support/world.js";
import { byProducts } from "./by-products.js";
import { cases, hasCases } from "./cases.js";
import { calls } from "./calls.js";
import { choices } from "./choices.js";
import { rotation } from "./rotation.js";
import { undo } from "./undo.js";
import { claimSizes } from "./claim-sizes.js";
import { claimTemplates } from "./claim-templates.js";
import { completedJobs } from "./completed-jobs.js";
import { contributions } from "./contributions.js";
import { deadEnds } from "./dead-ends.js";
import { derive } from "./derive.js";
import { drift } from "./drift.js";
import { evidence } from "./evidence.js";
import { gates } from "./gates.js";
import { generatedValues } from "./generated-values.js";
import { goingAway } from "./going-away.js";
import { adoption, readiness, terminating } from "./handover.js";
import { immutable } from "./immutable.js";
import { lastWork } from "./last-work.js";
import { lifecycle } from "./lifecycle.js";
import { ownerMarks } from "./owner-marks.js";
import { proof } from "./proof.js";
import { replacements } from "./replacements.js";
import { restores } from "./restores.js";
import { deletes, fields } from "./safety.js";
import { scenariosOn } from "./scenario.js";
import { secretValues } from "./secret-values.js";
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
  claimSizes,
  completedJobs,
  evidence,
  generatedValues,
  lastWork,
  ownerMarks,
  replacements,
  secretValues,
  calls,
  undo,
  rotation,
  choices,
  ...(hasCases && { cases }),
};

export function allScenarios(backend: () => Backend): void {
  for (const [name, suite] of Object.entries(SUITES)) {
    describe(name, () => {
      suite(scenariosOn(backend));
    });
  }
}
