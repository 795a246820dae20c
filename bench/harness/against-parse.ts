// The cost of `snapshot` and `plan` beside that of parsing their input.
import { checkPlan, checkQuietAfter } from "../workloads/check.js";
import { times } from "../workloads/random.js";
import { inputOf, parse, snapshotAndPlan, type Input, type Workload } from "../workloads/workload.js";
import { median, timed, type Cost } from "./clock.js";
import { count, progress, rounded, type Point, type Settings } from "./measure.js";
import { profile } from "./profile.js";

const WARM_UP_RUNS = 100;

export interface Comparison extends Point {
  readonly ratio: number;
  readonly detail: string;
}

/** V8 drops compiled code when no object is left with a layout that it has seen. A controller's cache always has some. */
const layouts: Input[] = [];

/** Lets the compiler optimise the paths that workloads take, on small ones of the same shape. */
export function warmUp(make: () => readonly Workload[], { quick }: Settings): void {
  if (quick) return;
  for (const workload of make()) {
    for (let run = 0; run < WARM_UP_RUNS; run++) snapshotAndPlan(inputOf(workload));
    layouts.push(inputOf(workload));
  }
}

export async function againstParse(workload: Workload, settings: Settings, name: string): Promise<Comparison> {
  const { size } = workload;
  const runs = times(settings.repetitions, (index) => {
    const run = runOnce(workload, settings);
    const took = `parse ${rounded(run.parse.cpuMs)} ms, plan ${rounded(run.plan.cpuMs)} ms`;
    if (run.parse.cpuMs + run.plan.cpuMs > 1000)
      progress(`${count(size)}, ${index + 1} of ${settings.repetitions}: ${took}`);
    return run;
  });
  if (settings.profile) {
    const input = inputOf(workload);
    await profile(name, () => snapshotAndPlan(input));
  }

  const each = (side: keyof Run): number => (median(runs.map((run) => run[side].cpuMs)) * 1000) / size;
  const gc = (side: keyof Run): number => Math.round(median(runs.map((run) => run[side].gcShare)) * 100);
  const said = (side: keyof Run): string => `${side} ${rounded(each(side))} µs (${gc(side)}% GC)`;
  const ratios = runs.map((run) => run.plan.cpuMs / run.parse.cpuMs);
  const range = `${runs.length} runs, ${rounded(Math.min(...ratios))} to ${rounded(Math.max(...ratios))}`;
  const detail = `${said("plan")}, ${said("parse")}${runs.length === 1 ? "" : `; ${range}`}`;
  return { size, parse: each("parse"), plan: each("plan"), ratio: median(ratios), detail };
}

interface Run {
  readonly parse: Cost;
  readonly plan: Cost;
}

function runOnce(workload: Workload, { quick }: Settings): Run {
  const [input, parseCost] = timedParse(workload);
  const [result, planCost] = timed(() => snapshotAndPlan(input));
  checkPlan(result, workload);
  if (quick) checkQuietAfter(result, input);
  return { parse: parseCost, plan: planCost };
}

/** In a function of its own, so that what the workload leaves out of the plan can be collected. */
function timedParse(workload: Workload): readonly [Input, Cost] {
  const [parsed, cost] = timed(() => parse(workload));
  return [inputOf(workload, parsed), cost];
}
