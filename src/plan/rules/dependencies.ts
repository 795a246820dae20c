// Turns each member's links into order, waits, and reports of what is missing.
import { applyEntry, entriesOf } from "../../diff/managers.js";
import { IdentityMap } from "../../model/identity-map.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import { describe, keyOf, sameIdentity, type Ref } from "../../model/ref.js";
import { calling } from "../context.js";
import { Task } from "../graph/task.js";
import { CONTAINED, type Link } from "../links/link.js";
import type { Member } from "../members/member.js";
import type { Linked } from "../members/plan-members.js";
import { addressOf, waitMove } from "../moves.js";
import { lastChanged } from "../owner/owner.js";
import { notReadyProblem, unknownProblem } from "../problems.js";
import { readinessOf } from "../readiness/index.js";
import type { Surroundings } from "../surroundings.js";
import { withDeadline } from "../deadline.js";

export function linkMembers(decisions: readonly Linked[], around: Surroundings): void {
  const { context, wanted } = around;
  const waits = new IdentityMap<Task | "ready">();
  for (const decision of decisions) {
    const { task, links } = decision;
    let missing: Link[] | undefined;
    for (const link of links) {
      if (task === undefined && link.bond.whenAbsent === "ignore") continue;
      if (sameIdentity(link, context.owner.identity)) continue;
      const sibling = wanted.byIdentity.get(link);
      if (sibling === undefined && isMissing(decision, link, around)) (missing ??= []).push(link);
      else if (task !== undefined) follow(task, link, sibling, waits, around);
    }
    if (missing !== undefined) report(decision, missing, around);
  }
}

const targetOf = ({ member }: Linked): Ref => addressOf(member, member.type).target;

/** Looks for something that is no member. If that cannot be known and it matters, the dependent is held. */
function isMissing(decision: Linked, link: Link, { context, draft }: Surroundings): boolean {
  const { task, member } = decision;
  const { whenAbsent, vital } = link.bond;
  if (whenAbsent === "ignore") return false;
  const seen = context.view.find(link, link.apiVersion);
  if (seen.state === "absent") return true;
  // What is vital to a wanted object is not pruned.
  if (seen.state === "present") return vital ? isTerminating(seen.object) : draft.isRemoved(link);
  // An ownerReference that brings its own uid is the caller's word.
  const vouched =
    seen.failure?.forbidden &&
    member.manifest.metadata.ownerReferences?.some(
      (each) => each.name === link.name && each.kind === link.kind && each.uid,
    );
  const matters = whenAbsent === "wait" ? !vouched : context.policy.whenMissing === "hold";
  if (task !== undefined && matters) task.problem ??= unknownProblem(targetOf(decision), seen);
  return false;
}

function report(decision: Linked, missing: readonly Link[], { context }: Surroundings): void {
  const { task } = decision;
  const names = (links: readonly Link[]): string => [...new Set(links.map(describe))].toSorted().join(", ");
  const holding =
    context.policy.whenMissing === "hold" ? missing : missing.filter(({ bond }) => bond.whenAbsent === "wait");
  const target = targetOf(decision);
  if (task === undefined || holding.length === 0) {
    const remedy = "Create it, or remove the reference. Until then, pods may not start.";
    context.notes.push({
      code: "reference-absent",
      target,
      cause: `it refers to ${names(missing)}, which does not exist`,
      remedy,
    });
    return;
  }
  const cause = `it needs ${names(holding)}, which does not exist`;
  const problem: Problem = {
    code: "reference-missing",
    target,
    cause,
    remedy: "Create it, add it to the objects, or remove the field, annotation or ownerReference that names it.",
  };
  task.problem ??= withDeadline(context, problem, lastChanged(context.owner, context.manager));
}

function follow(
  task: Task,
  link: Link,
  sibling: Member | undefined,
  waits: IdentityMap<Task | "ready">,
  around: Surroundings,
): void {
  const { context, draft } = around;
  const { bond } = link;
  const live = bond.presenceSuffices || bond.until ? context.view.knowledge.store.get(link) : undefined;
  const writing = draft.writes.get(link);
  const isThere =
    bond.presenceSuffices === true && live !== undefined && !isTerminating(live) && writing?.creates !== true;
  task.after(writing, isThere ? "loose" : bond.strength);

  if (bond === CONTAINED && sibling === undefined && task.creates && live !== undefined && isTerminating(live)) {
    const cause = `its namespace ${link.name} is being deleted`;
    task.problem ??= {
      code: "terminating",
      target: task.target,
      cause,
      remedy: "Create the namespace again once it is gone.",
    };
  }
  if (bond.until === undefined || (bond.until === "established" && sibling === undefined)) return;
  const wait = waits.get(link) ?? waitFor(link, bond.until, live, writing, around);
  waits.set(link, wait);
  if (wait !== "ready") task.after(wait, "hard");
}

function waitFor(
  link: Link,
  until: "established" | "ready",
  live: ApiObject | undefined,
  writing: Task | undefined,
  around: Surroundings,
): Task | "ready" {
  const { context, draft } = around;
  const changing = writing !== undefined && writing.moves.length > 0;
  const object = writing?.expected?.() ?? live;
  if (object === undefined) return "ready";
  const readiness = calling(context.errors, "options.readiness", object, () =>
    readinessOf(object, context.options.readiness),
  );
  // A changed CRD is served a moment after its write returns, although it never stops being established.
  if (readiness === undefined || (readiness.state === "current" && !(changing && until === "established")))
    return "ready";

  const address = addressOf(link, context.view.catalog.of(object));
  const notReady = notReadyProblem(address.target, readiness);
  const since = changing
    ? undefined
    : [applyEntry(entriesOf(object), context.manager)?.time, lastChanged(context.owner, context.manager)]
        .flatMap((time) => time ?? [])
        .toSorted()
        .at(-1);
  const overdue = withDeadline(context, notReady, since);
  const move = waitMove(
    address,
    until,
    until === "ready" ? "others depend on it" : "its resources can be written only once it is served",
  );
  return draft.add(
    new Task(`wait:${keyOf(link)}`, address.target, overdue === notReady ? [move] : overdue).after(writing, "hard"),
  );
}
