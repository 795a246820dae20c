// How the owner's record identifies one run of a Job: by a hash of its pod template.
import { isRight } from "fp-ts/lib/Either.js";
import { normalise } from "../../../diff/normalise.js";
import { shortHash } from "../../../model/format.js";
import { extended } from "../../../model/json/copy.js";
import { withValues } from "../../../model/json/edit.js";
import { canonical, equal, NONE, sorted, valueAt } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import { sortedBy } from "../../../model/order.js";
import { keyOf } from "../../../model/ref.js";
import type { Binding } from "../../../model/step.js";
import { guessableValues } from "../../input/guessable.js";
import type { Member } from "../../input/member.js";
import { saltsAmong, type PlacedStamp } from "../../input/stamps.js";
import type { Facts } from "../facts.js";
import { pathsOf } from "../secret-fields.js";
import { mayBeAssumed } from "./assumed-stamps.js";
import { quotedMembers } from "./passwords.js";
import { formsBeforeMove } from "./stamp-content.js";
import { stampValues, type StampValues } from "./stamps.js";

/**
 * If the template depends on a Secret, the hash is salted with that Secret's uid. A restore changes every uid and
 * resourceVersion. So where those count, the record also has the hash of the rest, and the owner's uid, which shows a restore.
 * If a stamp has `keys`, those come last, so that a later plan can tell an edit of that list from a change of the source.
 */
export function runOf(
  member: Member,
  given: StampValues,
  facts: Facts,
  { texts, salts } = secretPartOf(member, facts),
): string {
  const placed = facts.stampsOf(member) ?? NONE;
  const hasKeys = placed.some(({ keys }) => keys !== undefined);
  // A live Job may keep an assumed stamp, and the record has to fit once that Job has expired.
  const stamps = placed.some((stamp) => mayBeAssumed(stamp, member, facts))
    ? stampValues({ ...member, stored: undefined }, facts)
    : given;
  const job = stamped(member, isRight(stamps) ? stamps.right : NONE);
  const unstable = placed.filter(({ value, sources }) => value !== "content" || saltsAmong(sources, facts).length > 0);
  if (salts.length + unstable.length === 0 && !hasKeys) return hashOf(job);
  const paths = [...pathsOf(texts, job), ...unstable.flatMap((stamp) => stamp.paths)];
  const rest = withValues(
    job,
    paths.map((path) => [path, ""]),
  );
  const keys = hasKeys ? [placed.map((stamp) => sorted(stamp.keys ?? NONE).join()).join("|")] : NONE;
  return [shortHash([hashOf(job), ...salts].join("")), hashOf(rest), facts.owner.uid, ...keys].join(" ");
}

/** What to keep on record if `recorded` stands for the run that is wanted, and nothing otherwise. */
export function asSameRun(recorded: string, wanted: string, member: Member, facts: Facts): string | undefined {
  if (recorded === wanted || earlierHashes(member, facts).includes(recorded)) return recorded;
  if (isOnlyRestamped(recorded, member, facts) || hasOnlyMovedSources(recorded, member, facts)) return wanted;
  if (isOtherwiseSalted(recorded, member, facts)) return recorded;
  const isUnread = (secret: Member): boolean => facts.view.find(secret, "v1").state === "unknown";
  if (quotedMembers(member, facts).secrets.some(isUnread)) return recorded;
  const [[, rest, ownerUid], [, wantedRest]] = [recorded.split(" "), wanted.split(" ")];
  return rest !== undefined && rest === wantedRest && ownerUid !== facts.owner.uid ? wanted : undefined;
}

/** Whether the run was made before a stamp with `assumeCurrent` began, or before a stamp was narrowed to fewer keys. */
function isOnlyRestamped(recorded: string, member: Member, facts: Facts): boolean {
  const placed = facts.stampsOf(member) ?? NONE;
  if (placed.every(({ keys, assumeCurrent }) => keys === undefined && !assumeCurrent)) return false;
  const lists = recorded.split(" ")[3]?.split("|") ?? NONE;
  return [placed, placed.filter(({ assumeCurrent }) => !assumeCurrent)].some((stamps) => {
    const earlier = stamps.map((stamp, index) => {
      const keys = lists[index] ? lists[index].split(",") : undefined;
      const isNarrower = keys === undefined || stamp.keys?.every((key) => keys.includes(key));
      return isNarrower || stamp.assumeCurrent ? { ...stamp, keys } : stamp;
    });
    return runWith(earlier, member, facts) === recorded;
  });
}

/** Which Secrets are salts can change while the Job does not, as when one that the user has supplied is taken over. */
function isOtherwiseSalted(recorded: string, member: Member, facts: Facts): boolean {
  const { texts } = secretPartOf(member, facts);
  const uids = texts.length === 0 ? NONE : facts.derived.secrets.flatMap(({ metadata }) => metadata.uid ?? NONE);
  return uids.some((uid) => runOf(member, stampValues(member, facts), facts, { texts, salts: [uid] }) === recorded);
}

/** Whether the run was made before a source with others' keys joined the set or left it. */
function hasOnlyMovedSources(recorded: string, member: Member, facts: Facts): boolean {
  const placed = facts.stampsOf(member) ?? NONE;
  return placed.some((stamp, index) =>
    formsBeforeMove(stamp, member, facts).some((form) => runWith(placed.with(index, form), member, facts) === recorded),
  );
}

function runWith(stamps: readonly PlacedStamp[], member: Member, facts: Facts): string {
  const asItWas = extended(facts, { stampsOf: () => stamps });
  return runOf(member, stampValues({ ...member, stored: undefined }, asItWas), asItWas);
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

/** The texts of the Job that hold something from a Secret, and the uids that keep others from guessing them. */
function secretPartOf(member: Member, facts: Facts): { texts: readonly string[]; salts: readonly string[] } {
  const derived = facts.derived.provenance.texts.get(keyOf(member));
  if (derived !== undefined) {
    const quoted = uidsOfQuoted(derived, facts);
    return {
      texts: derived,
      salts: quoted.length > 0 ? quoted : (facts.derived.provenance.salts.get(keyOf(member)) ?? NONE),
    };
  }
  const { secrets, texts } = quotedMembers(member, facts);
  // The oldest, so that a further Secret with the same password is no reason to run again.
  const [oldest] = sortedBy(
    secrets.flatMap(({ stored }) => stored?.metadata ?? NONE),
    ({ creationTimestamp, name }) => `${creationTimestamp} ${name}`,
  );
  return oldest?.uid === undefined ? { texts: NONE, salts: NONE } : { texts, salts: [oldest.uid] };
}

function uidsOfQuoted(texts: readonly string[], { derived }: Facts): string[] {
  const isQuoted = (secret: ApiObject): boolean =>
    guessableValues(secret).some((value) => value.length >= 4 && texts.some((text) => text.includes(value)));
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
