// What kubeplan adds to the metadata of a manifest: the set's label, a digest, and the owner's reference or name.
import { referenceMember } from "../../diff/field-set.js";
import { entriesOf, ownsMetadata } from "../../diff/managers.js";
import { DIGEST, FRAGMENT_DIGEST, OWNER, PART_OF, setOf } from "../../model/format.js";
import { extensible } from "../../model/json/copy.js";
import { objectAt } from "../../model/json/json.js";
import {
  isTerminating,
  type ApiObject,
  type ManagedFieldsEntry,
  type Metadata,
  type OwnerReference,
} from "../../model/object.js";
import type { Identity } from "../../model/ref.js";
import type { Context } from "./context.js";
import { isAnchor } from "./finalize.js";

export interface Owners {
  readonly references: readonly OwnerReference[];
  /** Whether one of the references names the owner. */
  readonly direct: boolean;
}

export function digestKey(isOwner: boolean): string {
  return isOwner ? FRAGMENT_DIGEST : DIGEST;
}

/** A new copy, whose digest is still empty. The owner's own fragment gets only a digest. */
export function withMarks<T extends Partial<Metadata>>(
  declared: T,
  { references, direct }: Owners,
  isOwner: boolean,
  { owner }: Pick<Context, "owner">,
): T & { readonly annotations: Record<string, string> } {
  const metadata = extensible<Partial<Metadata>>(declared);
  const annotations = (metadata.annotations = extensible(metadata.annotations));
  annotations[digestKey(isOwner)] = "";
  if (!direct && !isOwner) annotations[OWNER] = owner.key;
  if (!isOwner) (metadata.labels = extensible(metadata.labels))[PART_OF] = owner.setId;
  if (references.length > 0) metadata.ownerReferences = references;
  return metadata as T & { readonly annotations: Record<string, string> };
}

export function namesOwner(live: ApiObject, { owner }: Context): boolean {
  return live.metadata.ownerReferences?.some(({ uid }) => uid === owner.uid) === true;
}

/** Garbage collection looks for a namespaced owner only in the dependent's own namespace. */
export function canReferToOwner(identity: Identity, context: Context): boolean {
  const { owner, hasLastWork, namespace } = context;
  if (hasLastWork && (namespace !== "" || isTerminating(owner.object))) return isAnchor(identity, context);
  return owner.identity.namespace === "" || owner.identity.namespace === identity.namespace;
}

/** An object can have only one controller, so our reference is none when another is declared or has adopted it. */
export function referenceToOwner(
  declared: readonly OwnerReference[],
  live: ApiObject | undefined,
  { owner }: Pick<Context, "owner">,
): OwnerReference {
  const { apiVersion, kind, name } = owner.target;
  const uid = owner.uid ?? "";
  const controls = (other: OwnerReference): boolean => other.controller === true && other.uid !== uid;
  const controller =
    !declared.some(controls) &&
    !live?.metadata.ownerReferences?.some((other) => controls(other) && !isAppliedByUs(other, live, owner.setId));
  return { apiVersion, kind, name, uid, controller, blockOwnerDeletion: true };
}

/** Whether an apply of ours wrote the reference, so that the next one takes it away. */
function isAppliedByUs({ uid }: OwnerReference, live: ApiObject, setId: string): boolean {
  const owns = (entry: ManagedFieldsEntry): boolean =>
    entry.operation === "Apply" &&
    ownsMetadata(entry, "labels", PART_OF) &&
    objectAt(entry.fieldsV1, "f:metadata", "f:ownerReferences", referenceMember(uid)) !== undefined;
  return setOf(live) === setId && entriesOf(live).some(owns);
}
