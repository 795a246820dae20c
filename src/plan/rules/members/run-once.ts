// A Job that is remembered as done. Its TTL is kept from the server until then, so it cannot vanish unseen.
import { isRight } from "fp-ts/lib/Either.js";
import { shortHash } from "../../../model/format.js";
import { withValues } from "../../../model/json/edit.js";
import { canonical, equal, NONE, valueAt } from "../../../model/json/json.js";
import { isTerminating } from "../../../model/object.js";
import { keyOf } from "../../../model/ref.js";
import type { Member } from "../../input/member.js";
import { hasLeftTheSet } from "../../input/refs.js";
import type { PlacedStamp } from "../../input/stamps.js";
import { holds } from "../../readiness/verdicts.js";
import { creates } from "../../tasks/task.js";
import type { MemberInput } from "../facts.js";
import { decide, type Verdict } from "./decide.js";
import { touches } from "./replace.js";
import type { StampValues } from "./stamps.js";

export interface RunOnceVerdict extends Verdict {
  /** The hash of the pod template that the owner is to remember as run, if any. */
  readonly ran: string | undefined;
  /** Whether that is the one that is wanted now. */
  readonly isDone: boolean;
}

export function decideRunOnce(
  member: Member,
  placed: readonly PlacedStamp[],
  stamps: StampValues,
  input: MemberInput,
): RunOnceVerdict {
  const [, recorded] = input.owner.records.completed.find(([key]) => key === keyOf(member)) ?? NONE;
  const template = templateHash(member, placed, stamps);
  const { stored } = member;
  const isGone = (): boolean => (stored === undefined ? hasLeftTheSet(member, input) : isTerminating(stored));
  if (recorded === template && isRight(stamps) && isGone())
    return { live: undefined, task: undefined, needsTeardown: false, notes: NONE, ran: recorded, isDone: true };

  const ready = decide(member, stamps, input);
  const isComplete = ready.live !== undefined && holds(ready.live, "Complete") && !isTerminating(ready.live);
  if (isComplete && ready.task?.problem === undefined && !creates(ready.task))
    return { ...ready, ran: template, isDone: true };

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

/** A resourceVersion stamp is not known before its source is written, so only content stamps count. */
function templateHash({ manifest }: Member, placed: readonly PlacedStamp[], stamps: StampValues): string {
  const paths = placed.flatMap(({ value, paths: each }) => (value === "content" ? each : NONE));
  const values = (isRight(stamps) ? stamps.right : NONE).filter(({ path }) => paths.some((each) => equal(each, path)));
  const stamped = withValues(
    manifest,
    values.map(({ path, parts }) => [path, parts[0] as string]),
  );
  return shortHash(canonical(valueAt(stamped, ["spec", "template"]) ?? null));
}
