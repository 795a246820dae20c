// A create-only object's content is frozen. Its place in the set is not: its label, owners and choices stay up to date.
import { previewApply } from "../../../apiserver/index.js";
import { changesBetween } from "../../../diff/changes.js";
import { applyEntry, entriesOf, ownsMetadata } from "../../../diff/managers.js";
import { HELM_POLICY, OWNER, PART_OF } from "../../../model/format.js";
import { withMetadata } from "../../../model/json/copy.js";
import { withValues } from "../../../model/json/edit.js";
import { canonical, childPath, type Json, type Path } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import type { Problem } from "../../../model/problem.js";
import { refOf } from "../../../model/ref.js";
import { SWITCHES } from "../../input/choices.js";
import { isRetired, type Context } from "../../input/context.js";
import type { Member } from "../../input/member.js";
import { listed } from "../../tasks/problems.js";
import { partOwned } from "./owned.js";

const CHOICES = [...SWITCHES, HELM_POLICY];

/** The member with what we own now in place of its content, or nothing if that would write nothing. */
export function withFrozenContent(
  member: Member,
  live: ApiObject,
  body: ApiObject,
  context: Context,
): Member | undefined {
  const entries = entriesOf(live).filter(({ subresource }) => !subresource);
  const ours = applyEntry(entries, context.manager);
  const retired = entries.filter(({ manager }) => manager !== context.manager && isRetired(context, manager));
  const owned = partOwned(live, [...(ours ? [ours] : []), ...retired], member.type);

  const isAsWanted = (key: string): boolean =>
    body.metadata.annotations?.[key] ===
    (ownsMetadata(ours, "annotations", key) ? live.metadata.annotations?.[key] : undefined);
  const uids = ({ metadata }: ApiObject): string =>
    canonical((metadata.ownerReferences ?? []).map(({ uid = "" }) => uid).toSorted());
  const isInPlace =
    ownsMetadata(ours, "labels", PART_OF) && [...CHOICES, OWNER].every(isAsWanted) && uids(body) === uids(owned);
  // Without managedFields, nothing tells what is ours to send again.
  if (entries.length === 0 || (isInPlace && retired.length === 0)) return undefined;

  const { annotations, ownerReferences } = member.manifest.metadata;
  const choices = CHOICES.map((key): [Path, Json | undefined] => [
    ["metadata", "annotations", key],
    annotations?.[key],
  ]);
  return { ...member, manifest: withValues(owned, [...choices, [["metadata", "ownerReferences"], ownerReferences]]) };
}

/** A value that differs is no news, as a generated password does at each render. A field that is missing is. */
export function addedFieldNotes({ manifest, type }: Member, live: ApiObject, { manager }: Context): Problem[] {
  const content = withMetadata(manifest, { ownerReferences: undefined });
  const added = changesBetween(live, previewApply(live, content, type, manager), type.schema).filter(
    ({ op, path }) => op === "add" && !CHOICES.some((key) => path === childPath("metadata.annotations", key)),
  );
  if (added.length === 0) return [];
  const cause = `it is create-only, so ${listed(added.map(({ path }) => path))} is not added to it`;
  const remedy = "Add that yourself, or put it in an object of its own, or delete the object to have it created again.";
  return [{ code: "not-applied", target: refOf(live), cause, remedy }];
}
