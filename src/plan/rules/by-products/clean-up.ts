// By-products go after their makers. The owner records them first, because nothing else leads to them afterwards.
import * as E from "fp-ts/lib/Either.js";
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import { pipe } from "fp-ts/lib/function.js";
import { setOf } from "../../../model/format.js";
import { canonical, equal } from "../../../model/json/json.js";
import { isTerminating } from "../../../model/object.js";
import type { Problem } from "../../../model/problem.js";
import type { RecordedByProduct } from "../../../model/record-table.js";
import { describe, identityOfRef, sameIdentity } from "../../../model/ref.js";
import { keepChoice } from "../../input/choices.js";
import type { Context } from "../../input/context.js";
import { stillTerminating } from "../../input/deadline.js";
import { isFinalizing } from "../../input/finalize.js";
import { isProven } from "../../references/by-products.js";
import { observe } from "../../tasks/observation.js";
import { unknownProblem } from "../../tasks/problems.js";
import { combine, edge, result, type Result, type SharedProblem } from "../../tasks/result.js";
import { addressOf, addressOfRef, deleteStep, verifyObject } from "../../tasks/steps.js";
import { byTarget, creates, newTask, NO_WORK, type UnorderedStep, type Work } from "../../tasks/task.js";
import type { Facts } from "../facts.js";
import { afterUsers } from "../removals/order.js";
import { usesOf, type Uses } from "../removals/uses.js";
import { podsToAwait } from "../awaited-pods.js";
import { findCandidates, provesAlone, type Candidate } from "./candidates.js";
import { byProductRecords, type CleanUp } from "./records.js";

/** All of an object's annotations have to fit in 256 KiB. */
const RECORD_BUDGET = 96 * 1024;

export function cleanUpByProducts(facts: Facts): Result {
  const uses = usesOf(facts);
  const { candidates, errors } = findCandidates(facts);
  const made = uses.made.values();
  if (candidates.length + made.length === 0) return result({ errors: [...uses.errors, ...errors] });
  const fates = candidates.map((candidate) => ({ candidate, fate: fateOf(candidate, uses, facts) }));
  const inUse = fates.flatMap(({ candidate, fate }) =>
    fate === "in-use" ? { ...candidate, record: { ...candidate.record, doomed: false } } : [],
  );
  const cleanUps = fates.flatMap(({ candidate, fate }) =>
    fate === "delete" ? afterMakers(candidate, facts) : fate === "renew" ? beforeMaker(candidate, facts) : [],
  );
  const { problems, room } = deferPastBudget(
    cleanUps,
    RECORD_BUDGET - sizeOf(inUse.map(({ record }) => record)),
    facts,
  );
  const unwanted = cleanUps
    .filter(({ record }) => !uses.made.has(identityOfRef(record.target)))
    .map(({ task }) => task);
  // A cache that lags could show a maker that is gone, and its by-product would be forgotten.
  const observed = fates.flatMap(({ candidate: { record, makers }, fate }) => {
    const maker = identityOfRef(record.maker);
    const live =
      fate === "forget" && makers.length === 0 && !facts.wanted.has(maker) ? facts.view.held(maker) : undefined;
    return live === undefined ? [] : observe(maker, [live], facts.view);
  });
  // Nor may it hide a by-product that has passed to another maker, and still carries the old proof.
  const passedOn = fates.flatMap(({ candidate: { record }, fate }) => {
    const identity = identityOfRef(record.target);
    const { proof = record.proof } = uses.made.get(identity) ?? {};
    const seen =
      fate === "forget" && !equal(proof, record.proof) && facts.view.find(identity, record.target.apiVersion);
    return seen && seen.state === "absent" ? observe(identity, [], facts.view) : [];
  });
  const own = result({
    observed: [...observed, ...passedOn],
    tasks: cleanUps.map(({ task }) => task),
    edges: cleanUps.flatMap(({ edges }) => edges),
    problems,
    errors: [...uses.errors, ...errors],
    records: [byProductRecords({ cleanUps, inUse, made, hasRoom: sizeOf(made) <= room }, facts.owner)],
  });
  return unwanted.length === 0 ? own : combine([own, afterUsers(byTarget(unwanted), facts)]);
}

function fateOf(candidate: Candidate, uses: Uses, facts: Facts): "delete" | "renew" | "in-use" | "forget" {
  const { record, isMadeForAnother } = candidate;
  const identity = identityOfRef(record.target);
  if (facts.wanted.has(identity)) return "forget";
  const made = uses.made.get(identity);
  // During `finalize`, its maker is neither wanted nor on its way out yet.
  if (made === undefined && isFinalizing(facts)) return "in-use";
  if (made === undefined) return uses.isNamed(identity) ? "in-use" : isMadeForAnother() ? "forget" : "delete";
  if (record.doomed && sameIdentity(identityOfRef(made.maker), identityOfRef(record.maker))) return "renew";
  return provesAlone(record, made, facts) && !isMadeForAnother() ? "in-use" : "forget";
}

function afterMakers(candidate: Candidate, facts: Facts): CleanUp {
  const { record, makers } = candidate;
  const maker = makers.length > 0 ? undefined : facts.view.find(identityOfRef(record.maker), record.maker.apiVersion);
  const { work, proof } = deletionOf(record, `${describe(record.maker)} no longer needs it`, facts);
  const unknown = maker?.state === "unknown" ? E.left(unknownProblem(record.target, maker)) : undefined;
  const task = newTask("clean-up", addressOfRef(record.target), unknown ?? work);
  return { ...candidate, task, edges: makers.flatMap((each) => edge(task, each, "hard")), proof };
}

/** A maker that is wanted again in the middle of the clean-up must not find its old by-product. */
function beforeMaker(candidate: Candidate, facts: Facts): CleanUp {
  const { record } = candidate;
  const writing = facts.writes.get(identityOfRef(record.maker));
  const { work, proof } = deletionOf(record, `${describe(record.maker)} is wanted again, and must not reuse it`, facts);
  // While the maker exists, a new by-product may appear at any moment, so its absence can only be checked before a create.
  const checked = proof !== undefined && creates(writing) ? pipe(work, E.map(RA.append(proof))) : work;
  const task = newTask("clean-up", addressOfRef(record.target), checked);
  return { ...candidate, makers: [], task, edges: edge(writing, task, "hard"), proof: undefined };
}

function deletionOf(record: RecordedByProduct, reason: string, context: Facts): { work: Work; proof?: UnorderedStep } {
  const { view } = context;
  const identity = identityOfRef(record.target);
  const seen = view.find(identity, record.target.apiVersion);
  if (seen.state === "unknown") return { work: E.left(unknownProblem(record.target, seen)) };
  const readable = view.readable(identity, record.target.apiVersion);
  if (readable.state !== "present") return { work: NO_WORK };
  const address = addressOf(identity, readable.kind);
  const live = seen.state === "present" ? seen.object : undefined;
  const stays =
    live !== undefined && !(isProven(live, record) && setOf(live) === undefined && keepChoice(live) !== true);
  const proof = verifyObject(address, stays ? live : undefined, "forget it only once the server shows that it is gone");
  if (live === undefined || stays) return { work: NO_WORK, proof };
  return {
    work: isTerminating(live)
      ? E.left(stillTerminating(record.target, live, context))
      : E.right([deleteStep(address, live, reason, { afterPods: podsToAwait(live, context) })]),
    proof,
  };
}

/** The bytes that records take. It stops counting once they are past the budget. */
function sizeOf(records: readonly RecordedByProduct[]): number {
  let size = 0;
  for (const record of records) if ((size += canonical({ ...record }).length + 1) > RECORD_BUDGET) break;
  return size;
}

/** Holds the makers whose by-products cannot be recorded yet. `room` is what is left of the budget. */
function deferPastBudget(
  cleanUps: readonly CleanUp[],
  budget: number,
  { owner }: Context,
): { problems: SharedProblem[]; room: number } {
  let room = Math.max(budget, RECORD_BUDGET / 4);
  const waiting = cleanUps.filter(({ record }) => (room -= sizeOf([record])) < 0 && !record.doomed);
  if (waiting.length === 0) return { problems: [], room };
  const cause = `${waiting.length} more by-products have to be cleaned up than fit on record at once`;
  const remedy = "None: they follow in later passes.";
  const problem: Problem = { code: "deferred", target: owner.target, cause, remedy };
  const holds = waiting.flatMap(({ task, makers }) => [task, ...makers]);
  return { problems: [{ id: "guard:deferred", problem, holds }], room: 0 };
}
