// The guards of outside calls, their undo, and the rotation of a password.
import { edit, scenario, type Mutations } from "../mutation.js";

const [MAKE, UNDO, STEPS] = ["make", "undo", "steps"].map((name) => `plan/rules/calls/${name}.ts`) as [
  string,
  string,
  string,
];

export const MUTATIONS: Mutations = {
  "stand-in-decides": edit(
    "plan/derive/hopeful.ts",
    " || standIns.mayHaveDecided(text)",
    "",
    scenario("whose result derive compares"),
  ),
  "call-awaits": edit(MAKE, "awaits: unheld", "awaits: []", scenario("waits until its members are ready")),
  "call-stored-first": edit(
    MAKE,
    "usesNewValue ? derived",
    "false ? derived",
    scenario("only once that password is stored"),
  ),
  "call-keeps-members": edit(MAKE, "call.undo === undefined ?", "true ?", scenario("stays until the calls")),
  "call-not-ready": edit(MAKE, "message === undefined ?", "true ?", scenario("not Ready while a call hangs")),
  "call-intent": edit(
    "plan/input/calls.ts",
    'due === "new" || due === "changed"',
    'due === "new"',
    scenario("begun and taken back"),
  ),
  "call-earlier-owner": edit(
    "plan/input/calls.ts",
    "const isOurs = ",
    "const isOurs = true || ",
    scenario("belongs to an earlier owner"),
  ),
  "call-masked": edit("run/call.ts", "secrets.length === 0", "true", scenario("not even a part of its input")),
  "call-backoff": edit("run/backoff.ts", "time < until", "false", scenario("left alone for longer")),
  "result-awaited": edit(
    "plan/guards/partial-derive.ts",
    "awaited && deferredProblem(awaited, facts)",
    "undefined",
    scenario("stay while it is made again"),
  ),
  "undo-awaits": edit(UNDO, "leaving.some(mayReturn)", "false", scenario("stay while it is made again")),
  "undo-held": edit(UNDO, "if (held !== undefined)", "if (false)", scenario("undoes nothing")),
  "undo-empty": edit(UNDO, "!rendersNothing(facts)", "true", scenario("undoes nothing")),
  "undo-order": edit(UNDO, "(other.undo?.order ?? 0) - (one.undo?.order ?? 0)", "0", scenario("then undoes")),
  "undo-before-members": edit(UNDO, "call.undo?.after ?? NONE", "NONE", scenario("stays until the calls")),
  "undo-intent": edit(STEPS, "start = stored.ended", "start = false", scenario("whatever a crash interrupts")),
  "undo-unstarted": edit(UNDO, "hasStarted &&", "", scenario("never started")),
  "undo-lost": edit("plan/derive/calls.ts", "live ? NONE : recorded", "NONE", scenario("without their Secret")),
  "undo-teardown": edit("plan/rules/removals/teardown.ts", "!skipsLastWork(context)", "false", scenario("then undoes")),
  "undo-after-finalize": edit(
    "plan/rules/removals/teardown.ts",
    "!isFinalizing(context)",
    "true",
    scenario("then undoes"),
  ),
  "undo-unready": edit(UNDO, "return foundUnready", "return false", scenario("undoes nothing")),
  "undo-restored": edit(
    "plan/rules/lost-calls.ts",
    "recorded.length > 0 ? NONE",
    "true ? NONE",
    scenario("has lost its annotations"),
  ),
  "result-forgotten": edit(UNDO, "!names.has(name)", "true", scenario("left and come back")),
  "call-credentials": edit(
    "plan/owner/masks.ts",
    "credentials(facts).length === 0",
    "true",
    scenario("shows no supplied password"),
  ),
  "stamp-awaits": edit(
    "plan/guards/partial-derive.ts",
    "!losesSource(task)",
    "true",
    scenario("stay while it is made again"),
  ),
  "rotation-waits": edit(
    "plan/derive/rotation.ts",
    "if (unfinished !== undefined)",
    "if (false)",
    scenario("further rotation waits"),
  ),
  "rotation-partial": edit("plan/derive/rotation.ts", "usesCalls &&", "false &&", scenario("further rotation waits")),
  "supplied-secret": edit(
    "plan/derive/values.ts",
    "!isOurs(live, this.#context)",
    "false",
    scenario("user has supplied"),
  ),
};
