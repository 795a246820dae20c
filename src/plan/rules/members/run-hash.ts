// How the owner's record identifies one run of a Job: by a hash of its pod template.
import { isRight } from "fp-ts/lib/Either.js";
import { normalise } from "../../../diff/normalise.js";
import { textFromBase64 } from "../../../model/base64.js";
import { GENERATED, shortHash } from "../../../model/format.js";
import { mapValues } from "../../../model/json/copy.js";
import { withValues } from "../../../model/json/edit.js";
import { canonical, equal, NONE, objectAt, sorted, stringAt, valueAt } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import { keyOf } from "../../../model/ref.js";
import type { Binding } from "../../../model/step.js";
import { formsOf } from "../../derive/search.js";
import type { Member } from "../../input/member.js";
import { saltsAmong } from "../../input/stamps.js";
import type { Facts } from "../facts.js";
import { pathsOf } from "../secret-fields.js";
import { stampValues, type StampValues } from "./stamps.js";

/**
 * If the template depends on a Secret, the hash is salted with that Secret's uid. A restore changes every uid and
 * resourceVersion. So where those count, the record also has the hash of the rest, and the owner's uid, which shows a restore.
 */
export function runOf(member: Member, stamps: StampValues, facts: Facts): string {
  const job = stamped(member, isRight(stamps) ? stamps.right : NONE);
  const texts = facts.derived.provenance.texts.get(keyOf(member)) ?? NONE;
  const salts = texts.length === 0 ? NONE : uidsOfQuoted(texts, facts);
  const unstable = (facts.stampsOf(member) ?? NONE).filter(
    ({ value, sources }) => value !== "content" || saltsAmong(sources, facts).length > 0,
  );
  if (salts.length + unstable.length === 0) return hashOf(job);
  const paths = [...pathsOf(texts, job), ...unstable.flatMap((stamp) => stamp.paths)];
  const rest = withValues(
    job,
    paths.map((path) => [path, ""]),
  );
  return [shortHash([hashOf(job), ...salts].join("")), hashOf(rest), facts.owner.uid].join(" ");
}

/** What to keep on record if `recorded` stands for the run that is wanted, and nothing otherwise. */
export function asSameRun(recorded: string, wanted: string, member: Member, facts: Facts): string | undefined {
  if (recorded === wanted || earlierHashes(member, facts).includes(recorded)) return recorded;
  const [[, rest, ownerUid], [, wantedRest]] = [recorded.split(" "), wanted.split(" ")];
  return rest !== undefined && rest === wantedRest && ownerUid !== facts.owner.uid ? wanted : undefined;
}

/** How a Job from format version 1 is on record: without salt, without resourceVersions, and with inherited marks. */
function earlierHashes(member: Member, facts: Facts): string[] {
  const { given, type, namespace } = member;
  const stamps = stampValues(member, facts, "unsalted");
  const paths = (facts.stampsOf(member) ?? NONE).flatMap((stamp) => (stamp.value === "content" ? stamp.paths : NONE));
  const ofContent = (isRight(stamps) ? stamps.right : NONE).filter(({ path }) =>
    paths.some((each) => equal(each, path)),
  );
  const asGiven =
    given === undefined ? NONE : [{ ...member, manifest: normalise(given.object, type, namespace).value }];
  return [runOf(member, stamps, facts), ...[member, ...asGiven].map((each) => hashOf(stamped(each, ofContent)))];
}

/** A generated value this long cannot be guessed, so it needs no salt. */
const UNGUESSABLE_LENGTH = 20;

function uidsOfQuoted(texts: readonly string[], { derived }: Facts): string[] {
  const isQuoted = (secret: ApiObject): boolean => {
    const isGenerated = secret.metadata.annotations?.[GENERATED] !== undefined;
    const guessable = mapValues(objectAt(secret, "data") ?? {}, (value) =>
      isGenerated && textFromBase64(stringAt(value) ?? "").length >= UNGUESSABLE_LENGTH ? undefined : value,
    );
    return formsOf([{ ...secret, data: guessable }]).some(
      (form) => form.length >= 4 && texts.some((text) => text.includes(form)),
    );
  };
  return sorted(derived.secrets.filter(isQuoted).flatMap(({ metadata }) => metadata.uid ?? NONE));
}

function stamped({ manifest }: Member, stamps: readonly Binding[]): ApiObject {
  const textOf = ({ parts }: Binding): string =>
    parts.every((part) => typeof part === "string") ? parts.join("") : "";
  return withValues(
    manifest,
    stamps.map((each) => [each.path, textOf(each)]),
  );
}

function hashOf(job: ApiObject): string {
  return shortHash(canonical(valueAt(job, ["spec", "template"]) ?? null));
}
