import { againstParse, warmUp } from "../harness/against-parse.js";
import { count, type Measure } from "../harness/measure.js";
import { SMALLEST_MIX, type Scenario } from "../workloads/mix.js";
import { realistic } from "../workloads/realistic.js";

export function planning(scenario: Scenario, title: string, atMost: number): Measure {
  return async (settings, name) => {
    warmUp(() => [realistic(SMALLEST_MIX, scenario)], settings);
    const { ratio, detail, plan } = await againstParse(realistic(settings.size, scenario), settings, name);
    const measure = `${count(settings.size)} objects, ${title}`;
    return [
      { measure, target: { atMost }, value: ratio, unit: "× parse", detail, spent: { amount: plan, unit: "µs" } },
    ];
  };
}
