import { NONE } from "../../model/json/json.js";
import { remember } from "../tasks/recording.js";
import { result } from "../tasks/result.js";
import type { SetRule } from "./facts.js";
import { WITH_LISTED_PODS } from "./workloads.js";

/** While a delete that waits for pods is held, the kinds of their workloads stay on record, so that the next plan waits too. */
export const awaitedPods: SetRule = ({ earlier, removals, owner }) => {
  const kinds = owner.records.kinds.filter((kind) => WITH_LISTED_PODS.has(kind));
  if (kinds.length === 0 || removals.length + owner.records.byProducts.length === 0) return result();
  const waiting = earlier.tasks.filter(({ steps: [first] }) => first?.action === "delete" && first.afterPods);
  return result({
    records:
      waiting.length === 0 ? NONE : [({ goesAhead }) => remember({ kinds: waiting.every(goesAhead) ? NONE : kinds })],
  });
};
