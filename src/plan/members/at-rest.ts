/*
 * A quick yes for the usual member, whose live object is just as our last apply left it. A no decides nothing.
 *
 * The stored digest is that of a clean body, so a manifest that matches it needs no cleaning. And the marks that
 * kubeplan adds are the same on every member, so no body needs to be built.
 */
import { memberOf } from "../../diff/field-set.js";
import { sumOf } from "../../diff/hash/hash.js";
import { applyEntry, entriesOf, fieldsOfEntry } from "../../diff/managers.js";
import { isUntouched, type Marks } from "../../diff/untouched.js";
import { CREATE_ONLY, IGNORE, OWNER, setOf } from "../../model/format.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import { isRetired, type Context } from "../context.js";
import { accountOfToken } from "../links/builtin.js";
import { canReferToOwner, usualMarks } from "./body.js";
import { isKept } from "./keep.js";
import type { Member } from "./member.js";

/** The marks of a member with an ownerReference to the owner, and of one without. */
export interface SetMarks {
  readonly direct: Marks;
  readonly indirect: Marks;
}

export function marksOfSet(context: Context): SetMarks {
  return { direct: marksOf(true, context), indirect: marksOf(false, context) };
}

export function isAtRest(member: Member, marks: SetMarks, context: Context): boolean {
  const { owner, manager } = context;
  const { manifest, type, stored: live, flaw, unplaceable } = member;
  if (live === undefined || flaw !== undefined || unplaceable !== undefined || !owner.exists) return false;
  if (hasOwnWays(manifest) || !isUneventful(live, context)) return false;
  const direct = canReferToOwner(member, context) && !isKept(member, manifest, live, context);
  const { annotations, ownerReferences } = live.metadata;
  const namesOwner = direct
    ? ownerReferences?.length === 1 && ownerReferences[0]?.uid === owner.object.metadata.uid
    : annotations?.[OWNER] === owner.key;
  const ours = fieldsOfEntry(applyEntry(entriesOf(live), manager));
  return namesOwner && isUntouched(manifest, direct ? marks.direct : marks.indirect, live, ours, type.schema);
}

function marksOf(direct: boolean, context: Context): Marks {
  const metadata = usualMarks(direct, context);
  return {
    sum: sumOf({ metadata }),
    labels: Object.keys(metadata.labels ?? {}).map(memberOf),
    annotations: Object.keys(metadata.annotations ?? {}).map(memberOf),
    ownerReference: direct ? `k:{"uid":"${context.owner.object.metadata.uid}"}` : undefined,
  };
}

function hasOwnWays({ metadata: { annotations } }: ApiObject): boolean {
  return annotations !== undefined && (annotations[IGNORE] !== undefined || annotations[CREATE_ONLY] !== undefined);
}

/** A member that stays, is no token, and has no manager to take fields from. */
function isUneventful(live: ApiObject, context: Context): boolean {
  if (setOf(live) !== context.owner.setId || isTerminating(live) || accountOfToken(live) !== undefined) return false;
  const { retire, takeOver } = context.desired;
  if (retire === undefined && takeOver === undefined) return true;
  return !entriesOf(live).some(({ manager = "" }) => isRetired(context, manager) || takeOver?.includes(manager));
}
