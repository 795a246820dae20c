// By-products go after their makers. The owner records them first, because nothing else leads to them afterwards.
import type { ByProduct } from "../../../model/desired.js";
import { setOf } from "../../../model/format.js";
import { IdentityMap } from "../../../model/identity-map.js";
import { canonical, compareText, equal } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import type { Problem } from "../../../model/problem.js";
import { describe, identityOfRef, keyOf, refOf, sameIdentity } from "../../../model/ref.js";
import { keepChoice } from "../../choices.js";
import { Task, type Move } from "../../graph/task.js";
import type { Linked } from "../../members/plan-members.js";
import { addressOf, deleteMove, verifyObject } from "../../moves.js";
import { encodeByProduct, type RecordedByProduct } from "../../owner/records.js";
import { terminatingProblem, unknownProblem } from "../../problems.js";
import { afterUsers, type Departure } from "../departures.js";
import type { RecordKeeper } from "../record-keeper.js";
import { byProductsOf, isProven } from "./made.js";
import type { Uses } from "./uses.js";
import type { Surroundings } from "../../surroundings.js";

/** All of an object's annotations have to fit in 256 KiB. */
const RECORD_BUDGET = 96 * 1024;

interface CleanUp {
  readonly record: RecordedByProduct;
  readonly task: Task;
  /** The tasks after which its makers have let go of it. */
  readonly makers: readonly Task[];
  readonly proof: Move | undefined;
}

export function cleanUpByProducts(
  decisions: readonly Linked[],
  departures: readonly Departure[],
  uses: Uses,
  around: Surroundings,
): RecordKeeper<"byProducts"> {
  const { context, wanted } = around;
  const cleanUps: CleanUp[] = [];
  const inUse: RecordedByProduct[] = [];
  const found = candidates(decisions, departures, around);
  for (const { record, makers } of doomedFirst(found.values())) {
    const identity = identityOfRef(record.target);
    const made = uses.made.get(identity);
    const isLetGo = (): boolean => makers.length > 0 || !isMadeForAnother(record, around);
    if (wanted.byIdentity.has(identity)) continue;
    if (made !== undefined) {
      if (record.doomed && sameIdentity(identityOfRef(made.maker), identityOfRef(record.maker)))
        cleanUps.push(startAfresh(record, around));
      else if (provesAlone(record, made, around) && isLetGo()) inUse.push({ ...record, doomed: false });
    } else if (uses.isNamed(identity)) inUse.push({ ...record, doomed: false });
    else if (isLetGo()) cleanUps.push(cleanUp(record, makers, around));
  }
  const unwanted = new IdentityMap<Task>();
  for (const { record, task } of cleanUps)
    if (!uses.made.has(identityOfRef(record.target))) unwanted.set(identityOfRef(record.target), task);
  if (cleanUps.length > 0) afterUsers(unwanted, [...departures, ...decisions], context);
  const room = deferPastBudget(cleanUps, RECORD_BUDGET - sizeOf(inUse), around);

  return () => {
    const begun = cleanUps.filter(({ record, makers }) => record.doomed || makers.every(({ goesAhead }) => goesAhead));
    const started = new Set(begun);
    const doomed = begun
      .filter(({ task }) => task.problem?.code !== "deferred")
      .map((each) => ({ ...each, record: { ...each.record, doomed: true } }));
    const stored = new Set(context.owner.records.byProducts.map(({ target }) => keyOf(identityOfRef(target))));
    const unbegun = cleanUps.filter((each) => !started.has(each) || each.task.problem?.code === "deferred");
    const remembered = [
      ...inUse,
      ...unbegun.map(({ record }) => record).filter(({ target }) => stored.has(keyOf(identityOfRef(target)))),
    ];
    // Recording what is still wanted guards against a maker that somebody else deletes. It is done while there is room.
    const made = uses.made.values();
    const known = sizeOf(made) <= room ? made : [];
    const unfinished = doomed.filter(({ task }) => !task.goesAhead);
    const withRivals = (record: RecordedByProduct): RecordedByProduct[] => [
      record,
      ...(found.get(identityOfRef(record.target))?.rivals ?? []).map((each) => ({ ...each, doomed: record.doomed })),
    ];
    const records = (pending: readonly CleanUp[]): RecordedByProduct[] =>
      distinct([...known, ...[...remembered, ...pending.map(({ record }) => record)].flatMap(withRivals)]);
    return {
      before: records(doomed),
      after: records(unfinished),
      proofs: doomed.flatMap(({ task, proof }) => (task.goesAhead ? (proof ?? []) : [])),
      needsTeardown: made.length + remembered.length + unfinished.length > 0,
    };
  };
}

/** The last record of each by-product with each proof. */
function distinct(records: readonly RecordedByProduct[]): RecordedByProduct[] {
  const key = ({ target, proof }: RecordedByProduct): string => keyOf(identityOfRef(target)) + canonical(proof);
  return [...new Map(records.map((record) => [key(record), record])).values()];
}

function sizeOf(records: readonly RecordedByProduct[]): number {
  let size = 0;
  for (const record of records) if ((size += encodeByProduct(record).length + 1) > RECORD_BUDGET) break;
  return size;
}

interface Candidate extends Pick<CleanUp, "record" | "makers"> {
  /** Its records for other makers, whose proof it may come to carry at any moment. */
  readonly rivals: readonly RecordedByProduct[];
}

/** What is on record, and what the objects that this plan changes or deletes make now. */
function candidates(
  decisions: readonly Linked[],
  departures: readonly Departure[],
  around: Surroundings,
): IdentityMap<Candidate> {
  const { context, draft } = around;
  const found = new IdentityMap<Candidate>();
  const add = (each: RecordedByProduct, task: Task | undefined): void => {
    const { record = each, makers = [], rivals = [] }: Partial<Candidate> = found.get(identityOfRef(each.target)) ?? {};
    const chosen = provesAlone(each, record, around) ? { ...each, doomed: record.doomed } : record;
    found.set(identityOfRef(each.target), {
      record: chosen,
      makers: task === undefined || makers.includes(task) ? makers : [...makers, task],
      rivals: [...rivals, record, each].filter(({ proof }) => !equal(proof, chosen.proof)),
    });
  };
  for (const record of context.owner.records.byProducts) {
    const maker = identityOfRef(record.maker);
    add(record, draft.removals.get(maker) ?? draft.writes.get(maker));
  }
  const written = decisions.filter(({ task }) => task !== undefined);
  const changing = [...written, ...departures.filter(({ isDeleted }) => isDeleted)].flatMap(({ live, task }) =>
    live === undefined || task === undefined ? [] : byProductsOf(live, context).map((each) => ({ each, live, task })),
  );
  for (const { each, live, task } of changing.toSorted((left, right) => compareText(left.task.id, right.task.id)))
    add({ ...each, maker: refOf(live), doomed: false }, task);
  return found;
}

function doomedFirst(all: readonly Candidate[]): Candidate[] {
  const key = ({ record }: Candidate): string => `${record.doomed ? 0 : 1}${keyOf(identityOfRef(record.target))}`;
  return all.toSorted((left, right) => compareText(key(left), key(right)));
}

/** A by-product that passes to another maker carries the old proof until its controller gets round to it. */
function provesAlone(one: ByProduct, other: ByProduct, { context }: Surroundings): boolean {
  if (equal(one.proof, other.proof)) return false;
  const seen = context.view.find(identityOfRef(one.target), one.target.apiVersion);
  return seen.state === "present" && isProven(seen.object, one) && !isProven(seen.object, other);
}

/** Its maker was released or went to another set, and took it along. */
function isMadeForAnother({ maker, target }: RecordedByProduct, { context }: Surroundings): boolean {
  const seen = context.view.find(identityOfRef(maker), maker.apiVersion);
  return (
    seen.state === "present" &&
    byProductsOf(seen.object, context).some((each) => sameIdentity(identityOfRef(each.target), identityOfRef(target)))
  );
}

function cleanUp(record: RecordedByProduct, makers: readonly Task[], around: Surroundings): CleanUp {
  const { context, draft } = around;
  const maker = makers.length > 0 ? undefined : context.view.find(identityOfRef(record.maker), record.maker.apiVersion);
  const { work, proof } = removal(record, `${describe(record.maker)} no longer needs it`, around);
  const task = taskFor(record, maker?.state === "unknown" ? unknownProblem(record.target, maker) : work);
  for (const each of makers) task.after(each, "hard");
  return { record, task: draft.add(task), makers, proof };
}

/** A maker that is wanted again in the middle of the clean-up must not find its old by-product. */
function startAfresh(record: RecordedByProduct, around: Surroundings): CleanUp {
  const { draft } = around;
  const writing = draft.writes.get(identityOfRef(record.maker));
  const { work, proof } = removal(record, `${describe(record.maker)} is wanted again, and must not reuse it`, around);
  // While the maker exists, a new by-product may appear at any moment, so its absence can only be checked before a create.
  const task = draft.add(
    taskFor(record, "code" in work || proof === undefined || !writing?.creates ? work : [...work, proof]),
  );
  writing?.after(task, "hard");
  return { record, task, makers: [], proof: undefined };
}

function taskFor({ target }: RecordedByProduct, work: readonly Move[] | Problem): Task {
  return new Task(`remove:${keyOf(identityOfRef(target))}`, target, work);
}

function removal(
  record: RecordedByProduct,
  reason: string,
  { context: { view } }: Surroundings,
): { work: readonly Move[] | Problem; proof?: Move } {
  const identity = identityOfRef(record.target);
  const seen = view.find(identity, record.target.apiVersion);
  if (seen.state === "unknown") return { work: unknownProblem(record.target, seen) };
  const readable = view.readable(identity, record.target.apiVersion);
  if (readable.state !== "present") return { work: [] };
  const address = addressOf(identity, readable.kind);
  const live = seen.state === "present" ? seen.object : undefined;
  const stays = live !== undefined && !isOursToDelete(live, record);
  const proof = verifyObject(address, stays ? live : undefined, "forget it only once the server shows that it is gone");
  if (live === undefined || stays) return { work: [], proof };
  return {
    work: isTerminating(live) ? terminatingProblem(record.target, live) : [deleteMove(address, live, reason)],
    proof,
  };
}

function isOursToDelete(live: ApiObject, record: RecordedByProduct): boolean {
  return isProven(live, record) && setOf(live) === undefined && keepChoice(live) !== true;
}

/** Holds the makers whose by-products cannot be recorded yet, and returns the room that is left. */
function deferPastBudget(
  cleanUps: readonly CleanUp[],
  budget: number,
  { context: { owner }, draft }: Surroundings,
): number {
  let room = Math.max(budget, RECORD_BUDGET / 4);
  const waiting = cleanUps.filter(({ record }) => (room -= encodeByProduct(record).length + 1) < 0 && !record.doomed);
  if (waiting.length === 0) return room;
  const cause = `${waiting.length} more by-products have to be cleaned up than fit on record at once`;
  const batch = draft.add(
    new Task("guard:batch", owner.target, {
      code: "deferred",
      target: owner.target,
      cause,
      remedy: "None: they follow in later passes.",
    }),
  );
  for (const { task, makers } of waiting) for (const each of [task, ...makers]) each.ties.push(batch);
  return 0;
}
