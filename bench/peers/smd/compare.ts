// `snapshot` and `plan` against structured-merge-diff's apply, on the same unchanged objects.
import { execFileSync } from "node:child_process";
import type { ApiObject } from "../../../src/index.js";
import { againstParse, warmUp } from "../../harness/against-parse.js";
import { median } from "../../harness/clock.js";
import { rounded, type Measure } from "../../harness/measure.js";
import { mix, SMALLEST_MIX } from "../../workloads/mix.js";
import { kindOf } from "../../workloads/server.js";
import { inputOf, MANAGER, parse, snapshotAndPlan, writeOf } from "../../workloads/workload.js";
import { buildDriver } from "./build.js";
import { TypeTable } from "./schema.js";

const SIZE = 5000;
const ROW = {
  measure: "Per unchanged object, against structured-merge-diff",
  target: { atLeast: 30 },
  unit: "× faster",
};

interface Pair {
  readonly type: string;
  readonly live: ApiObject;
  readonly body: ApiObject;
  readonly managedFields: unknown;
}

interface Report {
  readonly cpuMs: readonly number[];
  readonly changed: readonly boolean[];
}

/** Each live object with the body that created it. The server, too, takes `managedFields` out before it merges. */
function pairs(table: TypeTable): Pair[] {
  const workload = mix(SIZE, "create");
  const parsed = parse(workload);
  const stored = new Map(parsed.live.map((object) => [writeOf("create", object), object]));
  return snapshotAndPlan(inputOf(workload, parsed)).steps.flatMap((step) => {
    if (step.action !== "create") return [];
    const [live, body] = [stored.get(writeOf(step.action, step.target)) as ApiObject, step.body as ApiObject];
    return {
      type: table.nameOf(kindOf(live).schema),
      live: { ...live, metadata: { ...live.metadata, managedFields: undefined } },
      body: { ...body, metadata: { ...body.metadata, resourceVersion: undefined } },
      managedFields: live.metadata.managedFields,
    };
  });
}

export const againstStructuredMergeDiff: Measure = async (settings, name) => {
  const driver = buildDriver();
  if ("missing" in driver) return [{ ...ROW, detail: driver.missing }];

  warmUp(() => [mix(SMALLEST_MIX, "unchanged")], settings);
  const ours = await againstParse(mix(SIZE, "unchanged"), settings, name);

  const table = new TypeTable();
  const work = pairs(table);
  const job = { schema: { types: table.types }, manager: MANAGER, repetitions: settings.repetitions, pairs: work };
  const report = JSON.parse(execFileSync(driver.program, { input: JSON.stringify(job), encoding: "utf8" })) as Report;
  // It knows no defaults, so it takes some objects for changed. A ConfigMap has none to excuse that.
  const changed = work.filter((_, index) => report.changed[index]);
  if (changed.some(({ live }) => live.kind === "ConfigMap")) throw new Error("The peer's input is not unchanged");

  const theirs = (median(report.cpuMs) * 1000) / work.length;
  const share = Math.round((100 * changed.length) / work.length);
  const detail = `${rounded(ours.plan)} µs against ${rounded(theirs)} µs; it also validates and merges, and finds ${share}% changed`;
  return [{ ...ROW, value: theirs / ours.plan, detail, spent: { amount: ours.plan, unit: "µs" } }];
};
