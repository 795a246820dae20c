// Our entries in other people's lists. The owner records each target, so that it is found again after it leaves the spec.
import { isLeft, isRight, left, right } from "fp-ts/lib/Either.js";
import { entriesOf } from "../../../diff/managers.js";
import { canonical } from "../../../model/json/json.js";
import { ledgerKey } from "../../../model/ledger.js";
import type { ApiObject } from "../../../model/object.js";
import { filterMap, sortedBy } from "../../../model/order.js";
import type { Problem } from "../../../model/problem.js";
import { identityOfRef, sameIdentity, type Ref } from "../../../model/ref.js";
import { ownerChangedAt, withDeadline } from "../../input/deadline.js";
import type { Owner } from "../../input/owner.js";
import { unknownProblem } from "../../tasks/problems.js";
import type { Fates, RecordChange } from "../../tasks/recording.js";
import { edge, result, type Result } from "../../tasks/result.js";
import { addressOf, addressOfRef, verifyObject } from "../../tasks/steps.js";
import { creates, hasSteps, newTask, NO_WORK, type Task, type UnorderedStep, type Work } from "../../tasks/task.js";
import { isDeleted, type Facts } from "../facts.js";
import { foldInto } from "../members/handover.js";
import { inServedVersions } from "../members/old-versions.js";
import { isSettledLike, type LiveTarget } from "./alike-targets.js";
import { contributionSteps } from "./patch.js";
import { findTargets, type Target } from "./targets.js";

interface PlannedTarget {
  readonly ref: Ref;
  readonly isWanted: boolean;
  readonly task: Task | undefined;
  /** The read that must show none of our entries before the owner forgets the target. */
  readonly proof: UnorderedStep | undefined;
}

export function contribute(facts: Facts): Result {
  if (facts.desired.contributions === undefined && facts.owner.records.targets.length === 0) return result();
  const { targets: found, problems, errors } = findTargets(facts);
  const key = ledgerKey(facts.owner.setId);
  let settled: LiveTarget | undefined;
  const targets = found.map((target): PlannedTarget => {
    const { work, proof, live } = planTarget(target, key, settled, facts);
    const isIdle = isRight(work) && work.right.length === 0;
    if (isIdle && live !== undefined) settled = { live, shares: target.shares };
    const task = isIdle ? undefined : newTask("contribute", addressOfRef(target.ref), work);
    return { ref: target.ref, isWanted: target.shares.some(({ wanted }) => wanted.length > 0), task, proof };
  });
  const tasks = filterMap(targets, ({ task }) => task);
  const edges = tasks.flatMap((task) => edge(task, facts.writes.get(identityOfRef(task.target)), "hard"));
  return result({ tasks, edges, problems, errors, records: [(fates) => recordsOf(targets, facts.owner, fates)] });
}

/** A target whose task is held stays on record if it is there, and is not added. */
function recordsOf(targets: readonly PlannedTarget[], owner: Owner, { goesAhead }: Fates): RecordChange {
  // The ref of a target on record is the record's own.
  const recorded = new Set(owner.records.targets);
  const wasRecorded = ({ ref }: PlannedTarget): boolean => recorded.has(ref);
  const isHeld = ({ task }: PlannedTarget): boolean => task !== undefined && !goesAhead(task);
  const staying = targets.filter((each) => (isHeld(each) ? wasRecorded(each) : each.isWanted));
  const forgotten = targets.filter((each) => !each.isWanted && !isHeld(each) && wasRecorded(each));
  return {
    throughout: { targets: staying.map(({ ref }) => ref) },
    before: { targets: forgotten.map(({ ref }) => ref) },
    proofs: forgotten.flatMap(({ proof }) => proof ?? []),
    finalizer: staying.length > 0 ? "throughout" : undefined,
  };
}

/** `settled` is the last target that needed no write. */
function planTarget(
  { ref, shares }: Target,
  key: string,
  settled: LiveTarget | undefined,
  facts: Facts,
): { work: Work; proof?: UnorderedStep | undefined; live?: ApiObject } {
  const { view, owner } = facts;
  const identity = identityOfRef(ref);
  const writing = facts.writes.get(identity);
  const seen = view.find(identity, ref.apiVersion);
  if (seen.state === "unknown" && !creates(writing)) return { work: left(unknownProblem(ref, seen)) };

  const isOwner = sameIdentity(identity, owner.identity);
  const isGoing = isDeleted(identity, facts);
  const stored = isOwner ? owner.object : seen.state === "present" ? seen.object : undefined;
  const live = creates(writing) ? writing?.expected?.() : isGoing ? undefined : stored;
  const readable = view.readable(identity, ref.apiVersion);
  const kind = live === undefined ? (readable.state === "present" ? readable.kind : undefined) : view.catalog.of(live);
  const address = kind && addressOf(identity, kind);
  // A write of ours to the target changes its version, and the write's precondition is proof enough.
  const why = "forget it only once the server shows none of our entries there";
  const isWanted = shares.some(({ wanted }) => wanted.length > 0);
  const proof =
    address && !isWanted && !hasSteps(writing) && !isGoing && !isOwner ? verifyObject(address, stored, why) : undefined;
  if (live === undefined || address === undefined) {
    if (!isWanted) return { work: NO_WORK, proof };
    const cause = "it is the target of a contribution, and does not exist";
    const remedy = "Create it, or remove the contribution.";
    const problem: Problem = { code: "reference-missing", target: ref, cause, remedy };
    return { work: left(withDeadline(facts, problem, ownerChangedAt(facts))) };
  }
  if (settled !== undefined && isSettledLike(settled, { live, shares })) return { work: NO_WORK, proof };
  const work = contributionSteps(
    address,
    live,
    sortedBy(shares, ({ path }) => canonical(path)),
    facts,
    key,
  );
  // Our patch leaves a managedFields entry, which must not outlive its API version.
  const entries = entriesOf(live);
  const isStale = entries.some((each) => each.manager === facts.manager && each.apiVersion !== live.apiVersion);
  if (isLeft(work) || work.right.length > 0) return { work };
  const served =
    isStale && isWanted && !isOwner && !writing ? inServedVersions(entries, address.kind, undefined, facts) : entries;
  return served === entries ? { work, proof, live } : { work: right(foldInto(served, address, live, facts)) };
}
