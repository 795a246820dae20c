/*
 * The shortcut for the usual member, whose live object is just as our last apply left it. If `isAtRest` returns false,
 * the full comparison runs. test/property/at-rest.long.test.ts holds the two to the same plan.
 *
 * The stored digest is that of a clean body, so a manifest that matches it needs no cleaning. And the marks that
 * kubeplan adds are the same on every member, so no body needs to be built.
 */
import { isUntouched, type Marks } from "../../diff/fast/untouched.js";
import { memberOf, referenceMember } from "../../diff/field-set.js";
import { sumOf } from "../../diff/hash/hash.js";
import { applyEntry, entriesOf, fieldsOfEntry } from "../../diff/managers.js";
import { cachedByObject } from "../../model/cache.js";
import { CREATE_ONLY, IGNORE, OWNER, setOf } from "../../model/format.js";
import { NONE } from "../../model/json/json.js";
import type { Kind } from "../../model/kinds/kind.js";
import { isTerminating, type ApiObject, type Metadata } from "../../model/object.js";
import type { Identity } from "../../model/ref.js";
import { isRetired, type Context } from "./context.js";
import { isKept } from "./keep.js";
import { canReferToOwner, referenceToOwner, withMarks } from "./marks.js";
import type { Owner } from "./owner.js";
import { accountOfToken } from "./well-known.js";

/** The marks of a member with an ownerReference to the owner, and of one without. */
const marksOfSet = cachedByObject((owner: Owner) => ({
  direct: marksOf(true, { owner }),
  indirect: marksOf(false, { owner }),
}));

/** A member that exists. */
export interface Existing extends Identity {
  readonly type: Kind;
  readonly live: ApiObject;
}

export function isAtRest(manifest: ApiObject, existing: Existing, context: Context): boolean {
  const { owner, manager } = context;
  const { type, live } = existing;
  if (!owner.exists || leavesFieldsAlone(manifest) || needsCloserLook(live, context)) return false;
  const direct = canReferToOwner(existing, context) && !isKept(existing, manifest, live, context);
  const { annotations, ownerReferences } = live.metadata;
  const namesOwner = direct
    ? ownerReferences?.length === 1 && ownerReferences[0]?.uid === owner.uid
    : annotations?.[OWNER] === owner.key;
  const ours = fieldsOfEntry(applyEntry(entriesOf(live), manager));
  const marks = marksOfSet(owner);
  return namesOwner && isUntouched(manifest, direct ? marks.direct : marks.indirect, live, ours, type.schema);
}

function marksOf(direct: boolean, context: Pick<Context, "owner">): Marks {
  const references = direct ? [referenceToOwner(NONE, undefined, context)] : NONE;
  const metadata = withMarks<Partial<Metadata>>({}, { references, direct }, false, context);
  return {
    sum: sumOf({ metadata }),
    labels: Object.keys(metadata.labels ?? {}).map(memberOf),
    annotations: Object.keys(metadata.annotations).map(memberOf),
    ownerReference: direct ? referenceMember(context.owner.uid) : undefined,
  };
}

function leavesFieldsAlone({ metadata: { annotations } }: ApiObject): boolean {
  return annotations !== undefined && (annotations[IGNORE] !== undefined || annotations[CREATE_ONLY] !== undefined);
}

/** It is no member, is being deleted, is a token, or has a manager to take fields from. */
function needsCloserLook(live: ApiObject, context: Context): boolean {
  if (setOf(live) !== context.owner.setId || isTerminating(live) || accountOfToken(live) !== undefined) return true;
  const { retire, takeOver } = context.desired;
  if (retire === undefined && takeOver === undefined) return false;
  return entriesOf(live).some(({ manager = "" }) => isRetired(context, manager) || takeOver?.includes(manager));
}
