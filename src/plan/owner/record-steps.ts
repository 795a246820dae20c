// The writes to the owner's records that open and close a plan.
import { mergePatch } from "../../apiserver/index.js";
import { changesBetween } from "../../diff/changes.js";
import { FINALIZER } from "../../model/format.js";
import { extended } from "../../model/json/copy.js";
import { withValues } from "../../model/json/edit.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import { recordsPatch, type Records } from "../../model/records.js";
import type { Context } from "../input/context.js";
import { WANTED } from "../input/finalize.js";
import type { Resolution } from "../resolve/resolve.js";
import type { RuleResults } from "../rules/apply-rules.js";
import { failureOf } from "../tasks/step-id.js";
import { patchStep } from "../tasks/steps.js";
import { sortById, type UnorderedStep } from "../tasks/task.js";
import { inventoryChange, inventoryProofs } from "./inventory.js";
import { byProductsChange, targetsChange } from "./record-changes.js";

export interface RecordSteps {
  /** Before the first write, so that a crash after any write leaves it findable. */
  readonly widen: UnorderedStep | undefined;
  readonly proofs: readonly UnorderedStep[];
  readonly narrow: UnorderedStep | undefined;
  /** Why the records stay wider than they need be. */
  readonly problem: Problem | undefined;
  /** Whether `narrow` lets the owner go. */
  readonly isLast: boolean;
  /** The bytes of annotations that the owner has to hold. */
  readonly size: number;
}

const WHY_WIDEN = "record what this plan may leave behind, before writing it";

export function recordSteps(rules: RuleResults, resolution: Resolution): RecordSteps {
  const [context, fragment] = [rules.facts, rules.fragment.task];
  const { owner, failures } = context;
  const inventory = inventoryChange(rules, resolution);
  const byProducts = byProductsChange(rules, resolution);
  const targets = targetsChange(rules, resolution);
  const deleting = isTerminating(owner.object);
  const needsTeardown =
    !deleting &&
    (inventory.needsTeardown ||
      byProducts.needsTeardown ||
      targets.needsTeardown ||
      context.desired.finalize !== undefined);
  const cleaning = !deleting && byProducts.before.length > 0;

  const [finalized, part] = [
    deleting ? owner.records.finalized : context.desired.finalize ? [WANTED] : [],
    rules.finalized,
  ];
  const had = owner.records.finalizer;
  const before: Records = extended(inventory.before, {
    byProducts: byProducts.before,
    targets: targets.before,
    pending: rules.pending,
    stillUsed: context.stillUsed,
    completed: rules.runs,
    finalized,
    finalizer: had || needsTeardown || cleaning,
  });
  // The members that are left to garbage collection stay on the inventory.
  const after: Records = extended(deleting ? inventory.before : inventory.after, {
    byProducts: byProducts.after,
    targets: targets.after,
    pending: rules.pending,
    stillUsed: context.stillUsed,
    completed: rules.runs,
    finalized:
      part && (part.task === undefined || resolution.goesAhead(part.task)) ? [...finalized, part.name] : finalized,
    // Something that is held may still need the finalizer.
    finalizer: needsTeardown || (before.finalizer && resolution.blocked.length > 0),
  });

  const widen = patchTo(before, owner.object, "widen", WHY_WIDEN, context);
  const widened = widen?.next ?? owner.object;
  const letsGo = before.finalizer && !after.finalizer;
  const reason =
    deleting && letsGo
      ? "everything is cleaned up, so let the owner go"
      : part
        ? "record what `finalize` has done"
        : "forget what is gone";
  const applied = fragment !== undefined && resolution.goesAhead(fragment) ? fragment.expected?.() : undefined;
  const narrow = patchTo(after, withFinalizersOf(applied, widened), "narrow", reason, context)?.step;
  // Before the finalizer goes, every scope is checked, and not only those that are forgotten.
  const scopes = letsGo ? rules.scopes : deleting ? [] : inventory.dropped;
  const checks =
    narrow === undefined ? [] : [...inventoryProofs(scopes, rules), ...byProducts.proofs, ...targets.proofs];
  const proofs = sortById([...new Map(checks.map((step) => [step.id, step])).values()]);
  const problem = narrow && failureOf([...proofs, narrow], failures);
  const size = Object.entries(widened.metadata.annotations ?? {})
    .flat()
    .join("").length;
  return {
    widen: widen?.step,
    size,
    isLast: deleting && !after.finalizer && problem === undefined,
    problem,
    ...(problem === undefined ? { proofs, narrow } : { proofs: [], narrow: undefined }),
  };
}

/** A patch restates the whole list of finalizers, which the fragment's apply may have changed by then. */
function withFinalizersOf(applied: ApiObject | undefined, widened: ApiObject): ApiObject {
  if (applied === undefined) return widened;
  const others = (applied.metadata.finalizers ?? []).filter((finalizer) => finalizer !== FINALIZER);
  const finalizers = widened.metadata.finalizers?.includes(FINALIZER) ? [...others, FINALIZER] : others;
  return withValues(widened, [[["metadata", "finalizers"], finalizers.length === 0 ? undefined : finalizers]]);
}

function patchTo(
  records: Records,
  from: ApiObject,
  purpose: "widen" | "narrow",
  reason: string,
  { owner, manager }: Context,
): { step: UnorderedStep; next: ApiObject } | undefined {
  const body = recordsPatch(from, records, owner.setId, manager);
  if (body === undefined) return undefined;
  const next = mergePatch(from, body) as ApiObject;
  return {
    step: patchStep(purpose, owner, from, { body, reason, changes: changesBetween(from, next, owner.kind.schema) }),
    next,
  };
}
