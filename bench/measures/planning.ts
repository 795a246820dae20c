import type { Workload } from "../workloads/workload.js";
import { againstParse, warmUp } from "../harness/against-parse.js";
import { count, type Measure } from "../harness/measure.js";
import { SMALLEST_MIX, type Scenario } from "../workloads/mix.js";
import { realistic } from "../workloads/realistic.js";

export function planning(scenario: Scenario, title: string, atMost: number): Measure {
  let workload: Workload | undefined;
  return async (settings, name) => {
    if (workload === undefined) warmUp(() => [realistic(SMALLEST_MIX, scenario)], settings);
    workload ??= realistic(settings.size, scenario);
    const { ratio, detail, plan } = await againstParse(workload, settings, name);
    const measure = `${count(settings.size)} objects, ${title}`;
    return [
      { measure, target: { atMost }, value: ratio, unit: "× parse", detail, spent: { amount: plan, unit: "µs" } },
    ];
  };
}
