import { objectsOf, plan, snapshot } from "../harness/library.js";
import { warmUp } from "../harness/against-parse.js";
import { collectGarbage } from "../harness/clock.js";
import { rounded, type Measure } from "../harness/measure.js";
import { checkPlan } from "../workloads/check.js";
import { mix, SMALLEST_MIX } from "../workloads/mix.js";
import { NOW, orThrow, parse } from "../workloads/workload.js";

/** Typed arrays keep their content outside the heap, and count too. */
function bytesInUse(): number {
  collectGarbage();
  collectGarbage();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

export const heap: Measure = async (settings) => {
  warmUp(() => [mix(SMALLEST_MIX, "unchanged")], settings);
  const workload = mix(settings.size, "unchanged");
  const withText = bytesInUse();
  const input = parse(workload);
  const withInput = bytesInUse();
  const state = orThrow(snapshot(input.live));
  const result = orThrow(plan(state, input.desired, { now: NOW }));
  const withPlan = bytesInUse();

  // Using them here also keeps them alive until the last reading.
  checkPlan(result, workload);
  if (objectsOf(state).length !== input.live.length) throw new Error("The snapshot lost objects");

  const [parsed, retained] = [withInput - withText, withPlan - withInput];
  const text = [...workload.livePages, ...workload.manifestPages].reduce((sum, page) => sum + page.length, 0);
  const each = (bytes: number): string => `${rounded(bytes / workload.size)} B`;
  const detail = `per object: ${each(retained)} retained, ${each(parsed)} parsed, ${each(text)} of text`;
  const measure = "Heap retained beyond the parsed input";
  const spent = { amount: retained / workload.size, unit: "B" };
  return [{ measure, target: { atMost: 25 }, value: (100 * retained) / parsed, unit: "%", detail, spent }];
};
