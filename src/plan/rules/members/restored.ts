// A restore creates a member again with its marks and without its managedFields. Then only the digest tells what we declared.
import { previewApply } from "../../../apiserver/index.js";
import { changesBetween } from "../../../diff/changes.js";
import { redigested } from "../../../diff/digest.js";
import { appliedFields, difference, extract, union, type FieldSet } from "../../../diff/field-set.js";
import { entriesOf, fieldsOfEntries, ownsMetadata } from "../../../diff/managers.js";
import { normalise } from "../../../diff/normalise.js";
import { CREATE_ONLY, DIGEST, OWNER, PART_OF, setOf } from "../../../model/format.js";
import { withMetadata } from "../../../model/json/copy.js";
import { isEmpty, isObject, objectAt } from "../../../model/json/json.js";
import type { Kind } from "../../../model/kinds/kind.js";
import type { ApiObject } from "../../../model/object.js";
import type { Problem } from "../../../model/problem.js";
import { refOf } from "../../../model/ref.js";
import { choice } from "../../input/choices.js";
import type { Context } from "../../input/context.js";
import { referenceToOwner } from "../../input/marks.js";
import type { Member } from "../../input/member.js";
import { listed } from "../../tasks/problems.js";

export interface Restored {
  /** What is ours again, to be taken from whoever restored it. */
  readonly fields: FieldSet;
  readonly note?: Problem;
}

/** It has the marks that our apply left, and no entry of that apply. */
export function looksRestored(live: ApiObject, { owner, manager }: Context): boolean {
  const hasMarks = setOf(live) === owner.setId && live.metadata.annotations?.[DIGEST] !== undefined;
  return (
    hasMarks &&
    !entriesOf(live).some((entry) => entry.operation === "Apply" && entry.manager === manager && !entry.subresource)
  );
}

export function restoredFields(
  { type, isOwner }: Member,
  live: ApiObject,
  body: ApiObject,
  context: Context,
): Restored | undefined {
  if (isOwner || !looksRestored(live, context)) return undefined;
  // The body of a create-only object lacks its content, which would all seem to have been dropped.
  if (choice(body, CREATE_ONLY)) return undefined;
  const entries = entriesOf(live);
  // An apply of the marks is a former manager's, and no restore.
  if (entries.some((entry) => entry.operation === "Apply" && ownsMetadata(entry, "labels", PART_OF))) return undefined;
  const wanted = appliedFields(body, type);
  if (body.metadata.annotations?.[DIGEST] === live.metadata.annotations?.[DIGEST]) return { fields: wanted };
  const defaulted = appliedFields(previewApply(undefined, body, type, context.manager), type);
  const later = fieldsOfEntries(entries.filter((entry) => !ownsMetadata(entry, "annotations", DIGEST)));
  const surplus = difference(declaredFields(live, type), [defaulted, wanted, later].reduce(union));
  const guesses = [{}, withoutMetadata(surplus), surplus].map((dropped) => union(wanted, dropped));
  const proven = guesses.find((fields) => matchesDigest(live, fields, type, context));
  if (proven !== undefined || isEmpty(surplus)) return { fields: proven ?? wanted };
  const [all, ours] = [union(wanted, surplus), wanted].map((fields) => partOf(live, fields, type)) as [
    ApiObject,
    ApiObject,
  ];
  const paths = changesBetween(all, ours, type.schema).map(({ path }) => path);
  const cause = `it was restored without its managedFields, so nothing shows whether an earlier manifest set ${listed(paths)}`;
  const remedy = "These fields stay. Remove any that should not.";
  return { fields: wanted, note: { code: "unproven", target: refOf(live), cause, remedy } };
}

/** Whether the object is just what we applied under this name. It may wrongly say no if the server has added defaults. */
export function isRestoredMember(live: ApiObject, context: Context): boolean {
  if (!looksRestored(live, context)) return false;
  const type = context.view.catalog.of(live);
  const all = declaredFields(live, type);
  const marks = { "f:metadata": { "f:labels": { [`f:${PART_OF}`]: {} } } };
  const guesses = [all, union(withoutMetadata(all), marks)].flatMap((each) => [
    each,
    difference(each, { "f:type": {} }),
  ]);
  return guesses.some((fields) => matchesDigest(live, fields, type, context));
}

function declaredFields(live: ApiObject, type: Kind): FieldSet {
  const declared = normalise(live, type, live.metadata.namespace ?? "").value;
  return appliedFields(withMetadata(declared, { ownerReferences: undefined }), type);
}

function withoutMetadata(fields: FieldSet): FieldSet {
  return difference(fields, { "f:metadata": fields["f:metadata"] });
}

function partOf(live: ApiObject, fields: FieldSet, { schema }: Kind): ApiObject {
  const part = extract(live, fields, schema);
  const { apiVersion, kind, ...identity } = refOf(live);
  return { ...(isObject(part) && part), apiVersion, kind, metadata: { ...objectAt(part, "metadata"), ...identity } };
}

/** A restore may drop the ownerReferences or keep them, so both are tried. */
function matchesDigest(live: ApiObject, fields: FieldSet, type: Kind, context: Context): boolean {
  const part = partOf(live, fields, type);
  const { annotations: marks = {}, ownerReferences: stored } = live.metadata;
  const annotations = { ...part.metadata.annotations, [DIGEST]: "", [OWNER]: marks[OWNER] };
  return [stored, [referenceToOwner([], undefined, context)]].some(
    (ownerReferences) =>
      redigested(withMetadata(part, { annotations, ownerReferences })).metadata.annotations?.[DIGEST] === marks[DIGEST],
  );
}
