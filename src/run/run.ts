import { isNonEmpty } from "fp-ts/lib/Array.js";
import { isLeft } from "fp-ts/lib/Either.js";
import { decode, type InputError } from "../model/decode/input-error.js";
import { jsonErrors } from "../model/decode/read-objects.js";
import { isObject } from "../model/json/json.js";
import type { Outcome } from "../model/outcome.js";
import { describe } from "../model/ref.js";
import { isWrite, PlanCodec, type Plan, type Step } from "../model/step.js";
import { execute, problemsIn } from "./execute.js";
import type { Machine } from "./machine.js";
import type { RunOptions } from "./options.js";
import { invalid, retry, settled } from "./outcome.js";

export function* running(plan: Plan, options: RunOptions): Machine<Outcome> {
  const decoded = decode(PlanCodec, plan, "plan");
  if (isLeft(decoded)) return invalid(decoded.left);
  const errors = [...orderErrors(plan.steps), ...plan.steps.flatMap(bodyErrors)];
  if (isNonEmpty(errors)) return invalid(errors);
  const { writes, failures, stale, aborted, retryAfterMs, notes: warnings } = yield* execute(plan, options);
  const notes = [...plan.notes, ...warnings];
  const findings = { writes, problems: [...plan.blocked, ...problemsIn(failures)], notes };
  if (aborted) return retry("it was aborted", findings);
  const [moved] = stale;
  if (moved === undefined) return settled(findings, retryAfterMs, plan.requeueAfterMs);
  return retry(
    moved.action === "verify" && !moved.exact
      ? `the server has ${moved.scope.kind} objects that the plan did not see`
      : `${describe(moved.target)} changed after the plan was made`,
    findings,
  );
}

function bodyErrors(step: Step, index: number): InputError[] {
  if ((step.action === "create" || step.action === "update") && !isObject(step.body.metadata))
    return [damaged(step, `steps[${index}].body.metadata`, "it is not an object")];
  const bodies = [isWrite(step) && step.body, step.action === "delete" && step.replacement];
  return bodies.flatMap((body) => (body ? jsonErrors(body, `plan.steps[${index}]`) : []));
}

/** A plan that was cut or edited could otherwise send a write without its guard. */
function orderErrors(steps: readonly Step[]): InputError[] {
  const earlier = new Set<string>();
  return steps.flatMap((step, index): InputError[] => {
    const parts = isWrite(step) ? (step.bindings ?? []).flatMap((binding) => binding.parts) : [];
    const bound = parts.flatMap((part) => (typeof part === "string" ? [] : part.step));
    const missing = [...step.after, ...bound].find((id) => !earlier.has(id));
    const repeated = earlier.has(step.id);
    earlier.add(step.id);
    if (missing === undefined && !repeated) return [];
    const cause = repeated ? `the id ${step.id} is used twice` : `it needs ${missing}, which is no earlier step`;
    return [damaged(step, `steps[${index}]`, cause)];
  });
}

function damaged({ target }: Step, field: string, cause: string): InputError {
  const remedy = "Pass the plan as `plan` returned it.";
  return { code: "invalid", at: ["plan"], object: describe(target), field, cause, remedy };
}
