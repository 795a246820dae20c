// The anchor of `finalize` shows whether the owner's deletion orphans. See `anchorOf`.
import { isLeft, right } from "fp-ts/lib/Either.js";
import { FINALIZER } from "../../model/format.js";
import { NONE } from "../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import { hasFinalizer } from "../../model/records.js";
import { identityOf } from "../../model/ref.js";
import type { Context } from "../input/context.js";
import { anchorOf, internalName, SKIPPED } from "../input/finalize.js";
import { namesOwner } from "../input/marks.js";
import { observe } from "../tasks/observation.js";
import { remember } from "../tasks/recording.js";
import { combine, edge, result } from "../tasks/result.js";
import { addressOf, patchStep } from "../tasks/steps.js";
import { creates, newTask } from "../tasks/task.js";
import type { Facts, SetRule } from "./facts.js";
import { showsCascade, showsOrphaning } from "./orphan-witness.js";

const CASCADE = "cascade";

/** It is found by its name, because an owner that is let go without a spec has no `finalize` to say where it is. */
function liveAnchor(facts: Facts): ApiObject | undefined {
  const { owner, view, unwanted } = facts;
  const wanted = anchorOf(facts);
  if (wanted !== undefined) return view.held(wanted);
  const mayHaveOne = owner.records.finalized.length > 0 || facts.removals.length > 0;
  const name = mayHaveOne ? internalName(owner) : undefined;
  return name === undefined ? undefined : unwanted(["ConfigMap"]).find(({ metadata }) => metadata.name === name);
}

/**
 * What the anchor says about the owner's deletion. Nothing for a set that never had one. If the anchor is missing, nothing
 * proves that the members are to go, so they stay.
 */
export function deletionByAnchor(facts: Facts): "cascade" | "orphan" | undefined {
  const { owner } = facts;
  if (owner.records.deletion.includes(CASCADE)) return CASCADE;
  const live = liveAnchor(facts);
  // The owner's own signs come first, since a read of the anchor may lag behind them.
  const isOrphaning = showsOrphaning(owner.object) ?? owner.object.metadata.finalizers?.includes("orphan");
  // A foreground deletion also takes our reference off an anchor that has another owner.
  const isShared = Boolean(live?.metadata.ownerReferences?.length) && showsCascade(owner.object);
  if (live !== undefined) return (namesOwner(live, facts) || isShared) && !isOrphaning ? CASCADE : "orphan";
  return owner.records.finalized.length > 0 && facts.namespace !== "" && !isLosingNamespace(facts)
    ? "orphan"
    : undefined;
}

/** Whether the owner's own namespace is being deleted, as far as this plan can tell. */
function isLosingNamespace({ owner, view }: Context): boolean {
  const { namespace: name } = owner.identity;
  const namespace = view.held({ group: "", kind: "Namespace", namespace: "", name });
  if (owner.records.finalized.includes(SKIPPED) || (namespace !== undefined && isTerminating(namespace))) return true;
  // The anchor may have gone before the owner. A dry run needs no right to read the namespace.
  const body = { apiVersion: "v1", kind: "ConfigMap", metadata: { namespace: name, name: internalName(owner) } };
  const tried =
    name === "" ? undefined : view.dryRun({ verb: "recreate", resource: "configmaps", body, resourceVersion: "" });
  return tried !== undefined && isLeft(tried) && tried.left.rejection?.isNamespaceTerminating === true;
}

/** No member is made before the anchor. Once the anchor has to go, what it shows is recorded and its finalizer removed. */
export const anchor: SetRule = (facts) => {
  const { owner, writes, deletes, view } = facts;
  const isDeleting = isTerminating(owner.object);
  const [wanted, live] = [anchorOf(facts), liveAnchor(facts)];
  const creating = wanted && writes.get(wanted);
  const others = creates(creating) ? facts.written.filter((task) => task.member.kind !== "Namespace") : NONE;
  const kept = result({
    edges: others.flatMap((task) => edge(task, creating, "order-only")),
    records: isDeleting && deletionByAnchor(facts) === CASCADE ? [remember({ deletion: [CASCADE] })] : NONE,
    // A cache may still show the reference that an orphan deletion has removed.
    observed: isDeleting && live !== undefined ? observe(identityOf(live), [live], view) : NONE,
  });
  if (live === undefined || !hasFinalizer(live) || !(isDeleting || wanted === undefined || isTerminating(live)))
    return kept;
  const identity = identityOf(live);
  const address = addressOf(identity, view.catalog.of(live));
  const body = { metadata: { finalizers: live.metadata.finalizers?.filter((each) => each !== FINALIZER) } };
  const task = newTask(
    "contribute",
    address,
    right([patchStep("clear", address, live, { body, changes: [], reason: "let it go" })]),
    live,
  );
  const later = [writes.get(identity), deletes.get(identity)];
  return combine([kept, result({ tasks: [task], edges: later.flatMap((each) => edge(each, task, "hard")) })]);
};
