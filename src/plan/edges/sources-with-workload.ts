import type { Rule } from "../rules/facts.js";
import { edge, result } from "../tasks/result.js";

/** Writing a stamp's source while its workload is held would leave the two out of step. */
export const sourcesWithWorkload: Rule = ({ stamps, writes, policy }) => {
  const edges = [...stamps]
    .filter(([workload]) => workload.stored !== undefined || policy.whenMissing === "hold")
    .flatMap(([workload, placed]) =>
      placed
        .flatMap(({ sources }) => sources)
        .flatMap((source) => edge(writes.get(source), writes.get(workload), "hold-only")),
    );
  return result({ edges });
};
