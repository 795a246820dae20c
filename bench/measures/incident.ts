import { againstParse, warmUp } from "../harness/against-parse.js";
import { count, TARGET_SIZE, type Measure, type Row } from "../harness/measure.js";
import type { Incident } from "../workloads/incidents.js";

const WARM_UP_SIZE = 500;

/** `title` has a # where the size goes. */
export function incident(make: Incident, fullSize: number, title: string, per: string): Measure {
  let workloads: ReturnType<Incident> | undefined;
  return async (settings, name) => {
    const size = Math.round((fullSize * settings.size) / TARGET_SIZE);
    if (workloads === undefined) warmUp(() => Object.values(make(WARM_UP_SIZE)), settings);
    workloads ??= make(size);
    const rows: Row[] = [];
    for (const [situation, workload] of Object.entries(workloads)) {
      const { ratio, detail, plan } = await againstParse(
        workload,
        settings,
        `${name}-${situation.replace(/\W+/g, "-")}`,
      );
      const measure = `${title.replace("#", count(size))}, ${situation}`;
      const spent = { amount: plan, unit: "µs" };
      rows.push({ measure, value: ratio, unit: "× parse", detail: `per ${per}: ${detail}`, spent });
    }
    return rows;
  };
}
