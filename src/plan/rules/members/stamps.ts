// The values of a workload's stamps, as of the same plan that writes their sources.
import * as E from "fp-ts/lib/Either.js";
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import { pipe } from "fp-ts/lib/function.js";
import { NONE, valueAt } from "../../../model/json/json.js";
import { isSecret } from "../../../model/object.js";
import type { Problem } from "../../../model/problem.js";
import { keyOf } from "../../../model/ref.js";
import type { Binding } from "../../../model/step.js";
import { targetOf, type Member } from "../../input/member.js";
import { saltsAmong, type PlacedStamp, type Source } from "../../input/stamps.js";
import { unknownProblem } from "../../tasks/problems.js";
import { remember } from "../../tasks/recording.js";
import { result } from "../../tasks/result.js";
import type { Facts, MemberRule } from "../facts.js";
import {
  asAssumed,
  copyToRecord,
  keysNote,
  mayBeAssumed,
  verdictToRecord,
  type Stamping,
  type StampValue,
} from "./assumed-stamps.js";
import { carriedOnRecord } from "./carried.js";
import { ABSENT, contentStamp, liveSource, type Moment } from "./stamp-content.js";
import { withUids } from "./stamp-salt.js";
import { asLastStamped, versionsNote } from "./stamp-versions.js";
import { isStatefulSet } from "./stateful-sets.js";

export type StampValues = E.Either<Problem, readonly Binding[]>;

export const NO_STAMPS: StampValues = E.right(NONE);

export function stampValues(member: Member, input: Facts, form?: "unsalted"): StampValues {
  const placed = input.stampsOf(member);
  if (placed === undefined) return NO_STAMPS;
  const valuesOf = (stamp: PlacedStamp): StampValues => {
    const unchanged = form === undefined ? asLastStamped(stamp, member, input) : undefined;
    if (unchanged !== undefined) return E.right(unchanged);
    const outside = stamp.sources.filter((source) => !input.wanted.has(source));
    const unknown = outside
      .map((source) => input.view.find(source, source.apiVersion))
      .find((seen) => seen.state === "unknown");
    if (unknown !== undefined) return E.left(unknownProblem(targetOf(member), unknown));
    const stamping = stampingOf(stamp, member, input, form);
    const assumed = form === undefined ? asAssumed(stamping, member, input) : undefined;
    const values = [...(assumed ?? stamp.paths.map((path) => ({ path, ...stamping.value }))), ...keysNote(stamp)];
    return E.right(form === undefined ? [...values, ...versionsNote(stamp, values, member, input)] : values);
  };
  return pipe(placed, E.traverseArray(valuesOf), E.map(RA.flatten));
}

function stampingOf(stamp: PlacedStamp, workload: Member, input: Facts, form?: "unsalted"): Stamping {
  const valueOf = (variant: PlacedStamp, when: Moment): StampValue =>
    stamp.value === "content"
      ? salted(contentStamp(variant, workload, input, when), form ? NONE : stamp.sources, stamp, workload, input)
      : { parts: stamp.sources.flatMap((source) => [".", versionAfterPlan(source, input)]).slice(1) };
  return { stamp, value: valueOf(stamp, "after"), valueOf };
}

export const assumedStamps: MemberRule = (member, facts) => {
  const placed =
    facts.desired.stamps !== undefined && (isStatefulSet(member) || facts.writes.has(member))
      ? facts.stampsOf(member)
      : undefined;
  const assumed = (placed ?? NONE)
    .filter((stamp) => mayBeAssumed(stamp, member, facts))
    .flatMap((stamp) =>
      facts.writes.has(member)
        ? verdictToRecord(stampingOf(stamp, member, facts), member, facts)
        : copyToRecord(stamp, member),
    );
  return assumed.length === 0 ? result() : result({ records: [remember({ assumed })] });
};

/**
 * Whoever can read the workload could test guesses against a plain hash of a Secret, or of a source with text from one. So
 * that source's uid goes in too, which only its readers know. A workload keeps any form that it has until a source changes.
 */
function salted(
  hash: string,
  sources: readonly Source[],
  { paths }: PlacedStamp,
  workload: Member,
  input: Facts,
): StampValue {
  const saltedWith = (salting: readonly Source[]): StampValue => withUids(hash, salting, input);
  const present = workload.stored
    ? paths.map((path) => valueAt(workload.stored, path))
    : carriedOnRecord(workload, input)?.stamps;
  const isPresent = ({ parts, hashed }: StampValue): boolean =>
    !hashed && present?.includes(parts[0] as string) === true;
  const salts = saltsAmong(sources, input);
  const wanted = saltedWith(salts);
  if (isPresent(wanted)) return wanted;
  // Nothing shows whether the text of a held source came from a Secret.
  const held = sources.filter((source) => input.wanted.get(source)?.held && !salts.includes(source));
  const withHeld = [held, ...held.map((each) => [each])].map((more) =>
    sources.filter((each) => salts.includes(each) || more.includes(each)),
  );
  // A value that the user has supplied may have become one that counts as generated.
  const withTexts = sources.filter((each) => isSecret(each) || input.derived.provenance.texts.has(keyOf(each)));
  return [NONE, sources.filter(isSecret), sources, withTexts, ...withHeld].map(saltedWith).find(isPresent) ?? wanted;
}

function versionAfterPlan(source: Source, input: Facts): Binding["parts"][number] {
  const last = input.writes.get(source)?.steps.at(-1);
  if (last !== undefined) return { step: last.id, field: "resourceVersion" };
  return liveSource(source, input)?.metadata.resourceVersion ?? ABSENT;
}
