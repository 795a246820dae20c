// From a member's manifest to the body of its apply.
import { digestOf } from "../../diff/digest.js";
import { referenceMember } from "../../diff/field-set.js";
import { ownsMetadata } from "../../diff/managers.js";
import { withValues } from "../../model/json/edit.js";
import { DIGEST, FRAGMENT_DIGEST, OWNER, PART_OF, setOf } from "../../model/format.js";
import { NONE, extensible, objectAt, type Path } from "../../model/json/json.js";
import type { ApiObject, ManagedFieldsEntry, Metadata, OwnerReference } from "../../model/object.js";
import { describe, keyOf, sameIdentity, type Identity } from "../../model/ref.js";
import type { Binding } from "../../model/step.js";
import type { Context } from "../context.js";
import { ownerOf } from "../links/declared.js";
import { placeholder } from "../moves.js";
import { isKept } from "./keep.js";
import type { Member } from "./member.js";
import type { Surroundings } from "../surroundings.js";

/** A value to set in a body. It is bound if some part of it comes from a reply. */
export interface Filling {
  readonly path: Path;
  readonly parts: Binding["parts"];
}

export interface Rendered {
  readonly body: ApiObject;
  readonly bindings: readonly Binding[];
  /** Whether it would outlive the owner, although it should not, if garbage collection were left alone with it. */
  readonly needsTeardown: boolean;
}

export function render(
  member: Member,
  live: ApiObject | undefined,
  stamps: readonly Filling[],
  around: Surroundings,
): Rendered {
  const { context, wanted } = around;
  const { manifest } = member;
  const isFragment = member === wanted.fragment;
  const kept = isFragment || isKept(member, manifest, live, context);
  const { references, fillings, direct, collected } = ownership(member, kept, live, around);

  const digestKey = isFragment ? FRAGMENT_DIGEST : DIGEST;
  const metadata = withMarks(manifest.metadata, { references, direct }, isFragment, context);
  const plain = extensible(manifest);
  plain.metadata = metadata;

  const needsTeardown = !kept && !collected;
  if (fillings.length + stamps.length === 0) {
    metadata.annotations[digestKey] = digestOf(plain);
    return { body: plain, bindings: NONE, needsTeardown };
  }
  const all = [...fillings, ...stamps];
  const filled = withValues(
    plain,
    all.map(({ path, parts }) => [path, spell(parts)]),
  );
  const body = withValues(filled, [[["metadata", "annotations", digestKey], digestOf(filled)]]);
  return { body, bindings: all.filter(({ parts }) => parts.some((part) => typeof part !== "string")), needsTeardown };
}

type Marked<T> = T & { readonly annotations: Record<string, string> };

/** A copy with what kubeplan adds. Its digest is still empty. */
function withMarks<T extends Partial<Metadata>>(
  declared: T,
  { references, direct }: Pick<Ownership, "references" | "direct">,
  isFragment: boolean,
  { owner }: Context,
): Marked<T> {
  const metadata = extensible<Partial<Metadata>>(declared);
  const annotations = (metadata.annotations = extensible(metadata.annotations));
  annotations[isFragment ? FRAGMENT_DIGEST : DIGEST] = "";
  if (!direct && !isFragment) annotations[OWNER] = owner.key;
  if (!isFragment) (metadata.labels = extensible(metadata.labels))[PART_OF] = owner.setId;
  if (references.length > 0) metadata.ownerReferences = references;
  return metadata as Marked<T>;
}

/** What `render` adds to a member that declares no ownerReferences. `direct` if it gets one to the owner. */
export function usualMarks(direct: boolean, context: Context): Partial<Metadata> {
  const references = direct ? [ourReference(NONE, undefined, context)] : NONE;
  return withMarks({}, { references, direct }, false, context);
}

/** Garbage collection looks for a namespaced owner only in the dependent's own namespace. */
export function canReferToOwner({ namespace }: Identity, { owner }: Context): boolean {
  return owner.identity.namespace === "" || owner.identity.namespace === namespace;
}

function spell(parts: Binding["parts"]): string {
  return parts
    .map((part) => (typeof part === "string" ? part : placeholder(`${part.field} from ${part.step}`)))
    .join("");
}

interface Ownership {
  readonly references: readonly OwnerReference[];
  readonly fillings: readonly Filling[];
  /** Whether one of the references names the owner. */
  readonly direct: boolean;
  readonly collected: boolean;
}

/** A reference to a sibling replaces ours. Every uid is the current one, whatever the manifest says. */
function ownership(member: Member, kept: boolean, live: ApiObject | undefined, around: Surroundings): Ownership {
  const { context, wanted } = around;
  const { owner } = context;
  const declared = member.manifest.metadata.ownerReferences ?? NONE;
  const legal = !kept && canReferToOwner(member, context);
  if (declared.length === 0 && owner.exists) {
    return {
      references: legal ? [ourReference(declared, live, context)] : NONE,
      fillings: NONE,
      direct: legal,
      collected: legal,
    };
  }

  const named = declared.map((reference) => ownerOf(reference, member.namespace, context));
  const namesOwner = named.some((identity) => sameIdentity(identity, owner.identity));
  const siblings = named.flatMap((identity) =>
    sameIdentity(identity, owner.identity) ? [] : (wanted.byIdentity.get(identity) ?? []),
  );
  const addsOurs = legal && !namesOwner && siblings.length === 0;
  const references = addsOurs ? [...declared, ourReference(declared, live, context)] : declared;
  const fillings = [...named, ...(addsOurs ? [owner.identity] : [])].map((identity, index) => ({
    path: ["metadata", "ownerReferences", index, "uid"],
    parts: [currentUid(identity, around) ?? (references[index]?.uid || placeholder(`uid of ${describe(identity)}`))],
  }));
  const direct = addsOurs || namesOwner;
  const goes = (sibling: Member): boolean =>
    !isKept(sibling, sibling.manifest, context.view.knowledge.store.get(sibling), context);
  const collected = direct || (siblings.length > 0 && siblings.length === named.length && siblings.every(goes));
  return { references, fillings, direct, collected };
}

/** An object can have only one controller, so ours steps back when another is declared or has adopted it. */
function ourReference(
  declared: readonly OwnerReference[],
  live: ApiObject | undefined,
  { owner }: Context,
): OwnerReference {
  const { apiVersion, kind, name } = owner.target;
  const uid = owner.object.metadata.uid ?? "";
  const isRival = (other: OwnerReference): boolean => other.controller === true && other.uid !== uid;
  const controller =
    !declared.some(isRival) &&
    !live?.metadata.ownerReferences?.some((other) => isRival(other) && !isOurs(other, live, owner.setId));
  return { apiVersion, kind, name, uid, controller, blockOwnerDeletion: true };
}

/** Whether an apply of ours wrote the reference, so that the next one takes it away. */
function isOurs({ uid }: OwnerReference, live: ApiObject, setId: string): boolean {
  const applied = live.metadata.managedFields?.filter(
    (entry) => entry.operation === "Apply" && ownsMetadata(entry, "labels", PART_OF),
  );
  const owns = (entry: ManagedFieldsEntry): boolean =>
    objectAt(entry.fieldsV1, "f:metadata", "f:ownerReferences", referenceMember(uid)) !== undefined;
  return setOf(live) === setId && applied?.some(owns) === true;
}

function currentUid(identity: Identity, { context, draft }: Surroundings): Binding["parts"][number] | undefined {
  const { owner, view } = context;
  if (sameIdentity(identity, owner.identity))
    return owner.exists ? owner.object.metadata.uid : { step: `create:${owner.key}`, field: "uid" };
  if (draft.writes.get(identity)?.creates) return { step: `create:${keyOf(identity)}`, field: "uid" };
  return view.knowledge.store.get(identity)?.metadata.uid;
}
