// The writes to the owner's records that open and close a plan.
import { changesBetween } from "../../diff/changes.js";
import { mergePatch } from "../../apiserver/index.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import type { Context } from "../context.js";
import { byId } from "../graph/draft.js";
import type { Move, Task } from "../graph/task.js";
import { patchMove } from "../moves.js";
import type { InventoryKeeper } from "../rules/inventory.js";
import type { RecordKeeper } from "../rules/record-keeper.js";
import { recordsPatch, type Records } from "./records.js";
import { withValues } from "../../model/json/edit.js";
import { FINALIZER } from "../../model/format.js";

export interface Keepers {
  readonly inventory: InventoryKeeper;
  readonly byProducts: RecordKeeper<"byProducts">;
  readonly targets: RecordKeeper<"targets">;
}

export interface Bookends {
  /** Before the first write, so that a crash after any write leaves it findable. */
  readonly widen: Move | undefined;
  readonly proofs: readonly Move[];
  readonly narrow: Move | undefined;
  /** Why the records stay wider than they need be. */
  readonly problem: Problem | undefined;
  /** The bytes of annotations that the owner has to hold. */
  readonly size: number;
}

/** `troubled` says that something is held, and so may still need the finalizer. */
export function planBookends(
  keepers: Keepers,
  troubled: boolean,
  fragment: Task | undefined,
  context: Context,
): Bookends {
  const { owner, setbacks } = context;
  const [inventory, byProducts, targets] = [keepers.inventory(), keepers.byProducts(), keepers.targets()];
  const deleting = isTerminating(owner.object);
  const needsTeardown = !deleting && (inventory.needsTeardown || byProducts.needsTeardown || targets.needsTeardown);
  const cleaning = !deleting && byProducts.before.length > 0;

  const had = owner.records.finalizer;
  const before: Records = {
    ...inventory.before,
    byProducts: byProducts.before,
    targets: targets.before,
    finalizer: had || needsTeardown || cleaning,
  };
  // The members that are left to garbage collection stay on the inventory.
  const after: Records = {
    ...(deleting ? inventory.before : inventory.after),
    byProducts: byProducts.after,
    targets: targets.after,
    finalizer: needsTeardown || (before.finalizer && troubled),
  };

  const widen = patchTo(
    before,
    owner.object,
    "widen",
    "record what this plan may leave behind, before writing it",
    context,
  );
  const widened = widen?.next ?? owner.object;
  const letsGo = before.finalizer && !after.finalizer;
  const reason = deleting && letsGo ? "everything is cleaned up, so let the owner go" : "forget what is gone";
  const narrow = patchTo(after, withFinalizersOf(fragment, widened), "narrow", reason, context)?.move;
  const shelves = narrow === undefined || (deleting && !letsGo) ? [] : inventory.proofs(letsGo);
  const proofs =
    narrow === undefined
      ? []
      : [
          ...new Map([...shelves, ...byProducts.proofs, ...targets.proofs].map((move) => [move.id, move])).values(),
        ].toSorted(byId);
  const problem = [...proofs, narrow].map((move) => move && setbacks.get(move.id)).find((each) => each !== undefined);
  const size = Object.entries(widened.metadata.annotations ?? {}).reduce(
    (sum, [key, value]) => sum + key.length + value.length,
    0,
  );
  return {
    widen: widen?.move,
    size,
    problem,
    ...(problem === undefined ? { proofs, narrow } : { proofs: [], narrow: undefined }),
  };
}

/** A patch restates the whole list of finalizers, which the fragment's apply may have changed by then. */
function withFinalizersOf(fragment: Task | undefined, widened: ApiObject): ApiObject {
  const applied = fragment?.goesAhead ? fragment.expected?.() : undefined;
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
): { move: Move; next: ApiObject } | undefined {
  const body = recordsPatch(from, records, owner.setId, manager);
  if (body === undefined) return undefined;
  const next = mergePatch(from, body) as ApiObject;
  return {
    move: patchMove(purpose, owner, from, { body, reason, changes: changesBetween(from, next, owner.kind.schema) }),
    next,
  };
}
