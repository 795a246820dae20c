// A controller that starts would have to read every source that is no member, only to find its stamp as it was. So a workload
// notes the versions that its stamp was made from, and a metadata watch shows whether they are still the present ones.
import { applyEntry, entriesOf } from "../../../diff/managers.js";
import { ASSUMED_PREFIX, CREATE_ONLY, RUN_ONCE, shortHash, SOURCE_VERSIONS_PREFIX } from "../../../model/format.js";
import { canonical, NONE, stringAt, type Path } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import { keyOf } from "../../../model/ref.js";
import type { Binding } from "../../../model/step.js";
import { choice } from "../../input/choices.js";
import type { Member } from "../../input/member.js";
import type { PlacedStamp, Source } from "../../input/stamps.js";
import type { Facts } from "../facts.js";
import { keysNote, pathOfNote, type StampValue } from "./assumed-stamps.js";
import { partOwned } from "./owned.js";
import { ABSENT, contentStamp, isPruned } from "./stamp-content.js";
import { withUids } from "./stamp-salt.js";

/** The stamp as the workload has it, if some source is unread and none has changed since. */
export function asLastStamped(stamp: PlacedStamp, workload: Member, facts: Facts): readonly Binding[] | undefined {
  const [{ stored }, note] = [workload, pathOfNote(SOURCE_VERSIONS_PREFIX, stamp)];
  if (stored === undefined || stringAt(stored, ...note) === undefined) return undefined;
  if (outsideOf(stamp, workload, facts).every((source) => facts.view.held(source) !== undefined)) return undefined;
  const versions = versionsOf(stamp, workload, facts);
  // Whoever changes or removes a value takes it from us.
  const ours = partOwned(stored, [applyEntry(entriesOf(stored), facts.manager) ?? NONE].flat(), workload.type);
  const [assumed, placed] = [valuesAt([pathOfNote(ASSUMED_PREFIX, stamp)], ours), valuesAt(stamp.paths, ours)];
  const isIntact =
    placed.length === stamp.paths.length ||
    (assumed.length > 0 && valuesAt(stamp.paths, stored).length === placed.length);
  return versions && isIntact && isIn(ours, { path: note, ...versions })
    ? [...assumed, ...placed, ...keysNote(stamp), { path: note, ...versions }]
    : undefined;
}

/** It changes only with the stamp's `values`, so it never causes a write of its own. */
export function versionsNote(
  stamp: PlacedStamp,
  values: readonly Binding[],
  workload: Member,
  facts: Facts,
): readonly Binding[] {
  if (outsideOf(stamp, workload, facts).length === 0) return NONE;
  const [{ stored }, path] = [workload, pathOfNote(SOURCE_VERSIONS_PREFIX, stamp)];
  if (stored !== undefined && values.every((each) => isIn(stored, each))) return valuesAt([path], stored);
  const versions = facts.view.followsMetadata ? versionsOf(stamp, workload, facts) : undefined;
  return versions ? [{ path, ...versions }] : NONE;
}

/** The sources that are no members. None if the workload is not to have a note. */
function outsideOf(
  { sources, value }: PlacedStamp,
  { manifest, isOwner }: Member,
  { wanted }: Facts,
): readonly Source[] {
  const isKeptCurrent = !isOwner && !choice(manifest, RUN_ONCE) && !choice(manifest, CREATE_ONLY);
  return value === "content" && isKeptCurrent ? sources.filter((source) => !wanted.has(source)) : NONE;
}

/** A hash of all that decides the stamp, in which a uid and a resourceVersion stand for the content of each outside source. */
function versionsOf(stamp: PlacedStamp, workload: Member, facts: Facts): StampValue | undefined {
  const { sources, keys, paths, assumeCurrent } = stamp;
  const outside = outsideOf(stamp, workload, facts);
  const versions: string[] = [];
  for (const source of outside) {
    const seen = facts.view.findPresence(source, source.apiVersion, "stubs");
    if (seen.state === "unknown" || isPruned(source, facts)) return undefined;
    const { uid, resourceVersion } =
      seen.state === "present" ? seen.object.metadata : { uid: ABSENT, resourceVersion: ABSENT };
    if (!uid || !resourceVersion) return undefined;
    versions.push(`${keyOf(source)} ${source.apiVersion} ${uid} ${resourceVersion}`);
  }
  const members = sources.filter((source) => !outside.includes(source));
  const content = contentStamp({ ...stamp, sources: members }, workload, facts, "after");
  return withUids(
    shortHash(canonical([content, versions, keys ?? null, paths, assumeCurrent ?? false])),
    members,
    facts,
  );
}

function valuesAt(paths: readonly Path[], object: ApiObject): readonly Binding[] {
  return paths.flatMap((path) => {
    const text = stringAt(object, ...path);
    return text === undefined ? NONE : { path, parts: [text] };
  });
}

function isIn(object: ApiObject, { path, parts, hashed }: Binding): boolean {
  return !hashed && parts.length === 1 && parts[0] === stringAt(object, ...path);
}
