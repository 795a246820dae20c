// A workload that rolls reports many states, and each would cost the owner a status that differs in nothing but its wording.
import { isWrite, type Step } from "../model/step.js";
import type { Planned } from "../plan/plan.js";

const EVERY_MS = 10_000;

/** How long a plan can wait that only rewords the conditions of an owner whose members are still on their way. */
export function postponementOf({ plan, unready }: Planned, sinceLastStatusMs: number): number | undefined {
  if (
    sinceLastStatusMs >= EVERY_MS ||
    plan.blocked.length + plan.notes.length > 0 ||
    !plan.steps.every(changesOnlyMessages)
  )
    return undefined;
  const members = unready();
  const isUnderWay = members.length > 0 && members.every(({ state }) => state === "in-progress");
  return isUnderWay ? EVERY_MS - sinceLastStatusMs : undefined;
}

function changesOnlyMessages(step: Step): boolean {
  if (step.action !== "status") return step.action !== "call" && !isWrite(step);
  return (
    step.changes.length > 0 && step.changes.every(({ path }) => /^status\.conditions\[[^\]]*\]\.message$/.test(path))
  );
}
