// A run-once Job is recorded on the owner when it completes. Its TTL is sent only after that, so that the Job cannot be
// deleted before a pass has seen it complete.
import { isRight } from "fp-ts/lib/Either.js";
import { CREATE_ONLY } from "../../../model/format.js";
import { withValues } from "../../../model/json/edit.js";
import { NONE } from "../../../model/json/json.js";
import { isTerminating } from "../../../model/object.js";
import type { Problem } from "../../../model/problem.js";
import { identityOfRef, keyOf, parseKey } from "../../../model/ref.js";
import { choice } from "../../input/choices.js";
import type { PlanInput } from "../../input/context.js";
import { targetOf, type Member } from "../../input/member.js";
import { inventoryCovering, isOnRecord } from "../../input/owner.js";
import { hasLeftTheSet } from "../../input/refs.js";
import { holds } from "../../readiness/verdicts.js";
import { observe } from "../../tasks/observation.js";
import { listed } from "../../tasks/problems.js";
import { remember, type Recording } from "../../tasks/recording.js";
import { combine, result, type Result } from "../../tasks/result.js";
import { creates } from "../../tasks/task.js";
import { rendersNothing } from "../empty-render.js";
import type { Facts, SetRule } from "../facts.js";
import { decide } from "./decide.js";
import { touches } from "./replace.js";
import { asSameRun, runOf } from "./run-hash.js";
import type { StampValues } from "./stamps.js";
import { resultOf, type Verdict } from "./verdict.js";

interface RunOnceVerdict extends Verdict {
  /** The hash of the pod template that the owner is to remember as run, if any. */
  readonly ran: string | undefined;
  /** Whether that is the one that is wanted now. */
  readonly isDone: boolean;
}

export function runOnce(member: Member, stamps: StampValues, facts: Facts): Result {
  const verdict = decideRunOnce(member, stamps, facts);
  const { ran, isDone } = verdict;
  // While `derive` lacks an answer, the template may not be the real one, so `earlierRuns` keeps the record as it is.
  const records =
    ran === undefined || facts.derived.unknown !== undefined ? NONE : [untilNextRun(member, ran, verdict)];
  // A cache that lags may still show a completed Job as running.
  const forgets = ran === undefined && facts.owner.records.completed.some(([key]) => key === keyOf(member));
  // Or it may show the completed Job of an earlier owner, which has gone with that owner.
  const inherits = isDone && !isOnRecord(member, facts.owner);
  const observed = (forgets || inherits) && member.stored ? observe(member, [member.stored], facts.view) : NONE;
  return combine([
    resultOf(member, verdict, facts.owner),
    result({ records, finished: isDone ? [keyOf(member)] : NONE, observed }),
  ]);
}

/** The plan that starts another run forgets the last, since no later plan need ever see that Job. */
function untilNextRun(member: Member, ran: string, { task }: Verdict): Recording {
  const completed = [[keyOf(member), ran] as [string, string]];
  if (task === undefined || !creates(task)) return remember({ completed });
  return ({ goesAhead }) => (goesAhead(task) ? { before: { completed } } : remember({ completed }));
}

/** Keeps the records of the Jobs that `runOnce` does not judge in this plan, unless they have really left the spec. */
export const earlierRuns: SetRule = (facts) => {
  const all = facts.owner.records.completed;
  if (all.length === 0) return result();
  const completed = all.filter(([key]) => mayReturn(key, facts));
  const unwanted = all.filter(([key]) => !isWanted(key, facts));
  // A plan that renders nothing, or that is held in any part, does not show that a Job has left the spec.
  const isEmpty = unwanted.length > 0 && rendersNothing(facts);
  const asBefore = {
    completed: unwanted,
    ...inventoryCovering(
      unwanted.flatMap(([key]) => parseKey(key) ?? NONE),
      facts.owner,
    ),
  };
  // The server may still refuse a task, so the record is forgotten only after all of them.
  const whileInDoubt: Recording = ({ blocked }) =>
    isEmpty || blocked.length > 0 ? remember(asBefore) : { before: asBefore };
  // An object of `finalize` may depend on a Job that has expired long ago.
  const finished = isTerminating(facts.owner.object) ? completed.map(([key]) => key) : NONE;
  return result({ records: [remember({ completed }), whileInDoubt], finished });
};

function isWanted(key: string, { wanted }: PlanInput): boolean {
  const identity = parseKey(key);
  return identity !== undefined && wanted.has(identity);
}

/** A Job that `derive` holds, or may return once it has all its answers, has not left the spec. */
function mayReturn(key: string, { derived, wanted, owner }: PlanInput): boolean {
  const identity = parseKey(key);
  if (identity === undefined) return false;
  if (isTerminating(owner.object)) return !wanted.has(identity);
  const awaitsMember = derived.observed.some(
    ({ scope, found }) => found.length === 0 && wanted.has(identityOfRef({ name: "", ...scope })),
  );
  const isPartial =
    (awaitsMember ||
      derived.foundUnready ||
      derived.foundMissing ||
      derived.awaitedCalls.length + derived.holds.values().length > 0) &&
    !wanted.has(identity);
  return derived.unknown !== undefined || derived.holds.has(identity) || isPartial;
}

function decideRunOnce(member: Member, stamps: StampValues, input: Facts): RunOnceVerdict {
  const [, recorded] = input.owner.records.completed.find(([key]) => key === keyOf(member)) ?? NONE;
  const template = runOf(member, stamps, input);
  const { stored } = member;
  const isGone = (): boolean => (stored === undefined ? hasLeftTheSet(member, input) : isTerminating(stored));
  const same = recorded !== undefined && isRight(stamps) ? asSameRun(recorded, template, member, input) : undefined;
  const done = { live: undefined, task: undefined, needsTeardown: false, notes: NONE, ran: same, isDone: true };
  if (same !== undefined && isGone()) return done;

  const ready = decide(member, stamps, input);
  // If Jobs cannot be listed, nothing shows that it has expired, but it must not run again.
  if (same !== undefined && stored === undefined && creates(ready.task)) return done;
  const isComplete = ready.live !== undefined && holds(ready.live, "Complete") && !isTerminating(ready.live);
  // Leave to recreate it for another field is no leave to run the same template again.
  const unapplied =
    isComplete && same !== undefined && creates(ready.task) ? besideTemplate(member, stamps, input) : undefined;
  if (unapplied !== undefined)
    return { ...done, live: ready.live, needsTeardown: ready.needsTeardown, notes: [unappliedNote(member, unapplied)] };
  if (isComplete && ready.task?.problem === undefined && !creates(ready.task))
    return { ...ready, ran: (choice(member.manifest, CREATE_ONLY) && recorded) || template, isDone: true };

  const running = {
    ...member,
    atRest: false,
    manifest: withValues(member.manifest, [[["spec", "ttlSecondsAfterFinished"], undefined]]),
  };
  const verdict = decide(running, stamps, input);
  const isNewTemplate = touches(verdict.immutable ?? NONE, "spec.template");
  const isAnotherRun = verdict.live !== undefined && !holds(verdict.live, "Complete");
  return {
    ...(isNewTemplate ? decide({ ...running, mayRerun: true }, stamps, input) : verdict),
    ran: isAnotherRun ? undefined : recorded,
    isDone: false,
  };
}

/** The immutable fields in which the live Job differs from its manifest, if none is in the template. */
function besideTemplate(member: Member, stamps: StampValues, input: Facts): readonly string[] | undefined {
  const { immutable } = decide({ ...member, mayRerun: false }, stamps, input);
  return immutable === undefined || touches(immutable, "spec.template") ? undefined : immutable;
}

function unappliedNote(member: Member, fields: readonly string[]): Problem {
  const cause = `it has completed with this pod template, so the change to ${listed(fields)} does not run it again`;
  return { code: "not-applied", target: targetOf(member), cause, remedy: "To run it again, change its pod template." };
}
