// The writes to the owner's records that open and close a plan.
import { mergePatch } from "../../apiserver/index.js";
import { changesBetween } from "../../diff/changes.js";
import { entriesOf, type Entries } from "../../diff/managers.js";
import { FINALIZER } from "../../model/format.js";
import { withValues } from "../../model/json/edit.js";
import { NONE, objectAt } from "../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import { filterMap } from "../../model/order.js";
import type { Problem } from "../../model/problem.js";
import type { Records } from "../../model/record-table.js";
import { hasFinalizer, isBlank, recordsPatch, unionOf } from "../../model/records.js";
import { isRetired, type Context } from "../input/context.js";
import type { Resolution } from "../resolve/resolve.js";
import type { Facts } from "../rules/facts.js";
import type { RecordChange } from "../tasks/recording.js";
import { failureOf } from "../tasks/step-id.js";
import { patchStep } from "../tasks/steps.js";
import { sortById, type UnorderedStep } from "../tasks/task.js";
import { droppedScopes, inventoryProofs } from "./inventory.js";

export interface RecordSteps {
  /** Before the first write, so that a crash after any write leaves it findable. */
  readonly widen: UnorderedStep | undefined;
  readonly proofs: readonly UnorderedStep[];
  readonly narrow: UnorderedStep | undefined;
  /** Why the records stay wider than they need be. */
  readonly problem: Problem | undefined;
  /** Whether `narrow` lets the owner go. */
  readonly isLast: boolean;
  /** Whether the owner has our finalizer once the plan has run. */
  readonly keepsFinalizer: boolean;
  /** The bytes of annotations that the owner has to hold. */
  readonly size: number;
  /** The `managedFields` that the owner must have before the tasks run. */
  readonly managedFields: Entries;
}

const WHY_WIDEN = "record what this plan may leave behind, before writing it";

export function recordSteps(facts: Facts, resolution: Resolution): RecordSteps {
  const { owner, failures } = facts;
  const changes = [
    ...new Set(facts.earlier.records.map((each) => (typeof each === "function" ? each(resolution) : each))),
  ];
  const throughout = unionOf(filterMap(changes, (each) => each.throughout));
  const during = (span: "before" | "after"): Records => {
    const more = unionOf(filterMap(changes, (each) => each[span]));
    return isBlank(more) ? throughout : unionOf([throughout, more]);
  };
  const [before, after] = [during("before"), during("after")];

  const deleting = isTerminating(owner.object);
  const asksFinalizer = (span: RecordChange["finalizer"]): boolean =>
    !deleting && changes.some(({ finalizer }) => finalizer === span);
  const needsTeardown = asksFinalizer("throughout") && !isBlank(after);
  const finalizerBefore = hasFinalizer(owner.object) || needsTeardown || asksFinalizer("before");
  // Something that is held may still need the finalizer.
  const finalizerAfter = needsTeardown || (finalizerBefore && resolution.blocked.length > 0);
  // No finalizer can be added to a deleted owner, so that of a retired manager stands in for ours.
  const retired = deleting ? retiredFinalizers(facts) : NONE;
  const isHeld = finalizerAfter || (retired.length > 0 && resolution.blocked.length > 0);
  const letsGo = (finalizerBefore || retired.length > 0) && !isHeld;

  const widen = patchTo(before, finalizerBefore, owner.object, "widen", WHY_WIDEN, facts);
  const widened = widen?.next ?? owner.object;
  const given = changes.find((each) => each.reason !== undefined)?.reason;
  const reason =
    deleting && letsGo ? "everything is cleaned up, so let the owner go" : (given ?? "forget what is gone");
  const fragment = facts.writes.get(owner.identity);
  const applied = fragment !== undefined && resolution.goesAhead(fragment) ? fragment.expected?.() : undefined;
  const last = withFinalizersOf(applied, widened);
  const narrow = patchTo(after, finalizerAfter, last, "narrow", reason, facts, letsGo ? retired : NONE)?.step;

  // Before the finalizer goes, every scope is checked, and not only those that are forgotten.
  const checks =
    narrow === undefined
      ? []
      : [
          ...inventoryProofs(letsGo ? facts.scopes : droppedScopes(after, facts), facts),
          ...changes.flatMap(({ proofs = NONE }) => proofs),
        ];
  const proofs = sortById([...new Map(checks.map((step) => [step.id, step])).values()]);
  const problem = narrow && failureOf([...proofs, narrow], failures);
  const size = Object.entries(widened.metadata.annotations ?? {})
    .flat()
    .join("").length;
  return {
    widen: widen?.step,
    size,
    keepsFinalizer: finalizerAfter,
    managedFields: changes.find((each) => each.managedFields)?.managedFields ?? entriesOf(owner.object),
    isLast: deleting && !isHeld && problem === undefined,
    problem,
    ...(problem === undefined ? { proofs, narrow } : { proofs: [], narrow: undefined }),
  };
}

/** Those that only retired managers have set. */
function retiredFinalizers(context: Context): readonly string[] {
  const { object } = context.owner;
  return (context.desired.retire === undefined ? NONE : (object.metadata.finalizers ?? NONE)).filter((finalizer) => {
    const setting = entriesOf(object).filter(({ fieldsV1 }) =>
      objectAt(fieldsV1, "f:metadata", "f:finalizers", `v:${JSON.stringify(finalizer)}`),
    );
    const isKubernetes = finalizer === "orphan" || finalizer === "foregroundDeletion";
    const isTheirs =
      setting.length > 0 && setting.every(({ manager }) => manager !== context.manager && isRetired(context, manager));
    return isTheirs && finalizer !== FINALIZER && !isKubernetes;
  });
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
  withFinalizer: boolean,
  from: ApiObject,
  purpose: "widen" | "narrow",
  reason: string,
  { owner, manager }: Context,
  dropped: readonly string[] = NONE,
): { step: UnorderedStep; next: ApiObject } | undefined {
  const body = recordsPatch(from, records, withFinalizer, owner.setId, manager, dropped);
  if (body === undefined) return undefined;
  const next = mergePatch(from, body) as ApiObject;
  return {
    step: patchStep(purpose, owner, from, { body, reason, changes: changesBetween(from, next, owner.kind.schema) }),
    next,
  };
}
