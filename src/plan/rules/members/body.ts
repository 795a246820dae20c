// From a member's manifest to the body of its apply.
import { digestOf } from "../../../diff/digest.js";
import { withValues } from "../../../model/json/edit.js";
import { extensible } from "../../../model/json/copy.js";
import { NONE } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import { describe, keyOf, sameIdentity, type Identity } from "../../../model/ref.js";
import type { Binding } from "../../../model/step.js";
import { isKept } from "../../input/keep.js";
import { canReferToOwner, digestKey, referenceToOwner, withMarks, type Owners } from "../../input/marks.js";
import type { Member } from "../../input/member.js";
import { resolveOwnerReference } from "../../input/refs.js";
import { stepId } from "../../tasks/step-id.js";
import { placeholder } from "../../tasks/steps.js";
import { creates } from "../../tasks/task.js";
import type { Facts } from "../facts.js";

export interface Rendered {
  readonly body: ApiObject;
  /** The values that come from replies. The body holds placeholders for them. */
  readonly bindings: readonly Binding[];
  readonly needsTeardown: boolean;
}

export function render(
  member: Member,
  live: ApiObject | undefined,
  stamps: readonly Binding[],
  input: Facts,
): Rendered {
  const { manifest, isOwner } = member;
  const kept = isOwner || isKept(member, manifest, live, input);
  const owners = ownersFor(member, kept, live, input);
  const needsTeardown = !kept && !owners.collected;
  const metadata = withMarks(manifest.metadata, owners, isOwner, input);
  const plain = extensible(manifest);
  plain.metadata = metadata;
  if (owners.uids.length + stamps.length === 0) {
    metadata.annotations[digestKey(isOwner)] = digestOf(plain);
    return { body: plain, bindings: NONE, needsTeardown };
  }
  const values = [...owners.uids, ...stamps];
  const filled = withValues(
    plain,
    values.map((each) => [each.path, withPlaceholders(each)]),
  );
  const body = withValues(filled, [[["metadata", "annotations", digestKey(isOwner)], digestOf(filled)]]);
  return {
    body,
    bindings: values.filter(({ parts }) => parts.some((part) => typeof part !== "string")),
    needsTeardown,
  };
}

function withPlaceholders({ parts, hashed }: Binding): string {
  if (hashed) return placeholder("stamp");
  return parts
    .map((part) => (typeof part === "string" ? part : placeholder(`${part.field} from ${part.step}`)))
    .join("");
}

interface OwnersWithUids extends Owners {
  readonly uids: readonly Binding[];
  /** Whether garbage collection deletes the object when the owner goes. */
  readonly collected: boolean;
}

/** A reference to another member replaces ours. Every uid is the current one, whatever the manifest says. */
function ownersFor(member: Member, kept: boolean, live: ApiObject | undefined, input: Facts): OwnersWithUids {
  const { owner, wanted } = input;
  const declared = member.manifest.metadata.ownerReferences ?? NONE;
  const legal = !kept && canReferToOwner(member, input);
  if (declared.length === 0 && owner.exists) {
    const references = legal ? [referenceToOwner(declared, live, input)] : NONE;
    return { references, uids: NONE, direct: legal, collected: legal };
  }

  const named = declared.map((each) => resolveOwnerReference(each, member.namespace, input));
  const namesOwner = named.some((identity) => sameIdentity(identity, owner.identity));
  const siblings = named.flatMap((identity) => wanted.get(identity) ?? []).filter(({ isOwner }) => !isOwner);
  const addsOurs = legal && !namesOwner && siblings.length === 0;
  const references = addsOurs ? [...declared, referenceToOwner(declared, live, input)] : declared;
  const uids = [...named, ...(addsOurs ? [owner.identity] : [])].map((identity, index) => ({
    path: ["metadata", "ownerReferences", index, "uid"],
    parts: [currentUid(identity, input) ?? (references[index]?.uid || placeholder(`uid of ${describe(identity)}`))],
  }));
  const direct = addsOurs || namesOwner;
  const goes = (sibling: Member): boolean => !isKept(sibling, sibling.manifest, sibling.stored, input);
  const collected = direct || (siblings.length > 0 && siblings.length === named.length && siblings.every(goes));
  return { references, uids, direct, collected };
}

function currentUid(identity: Identity, { owner, view, writes }: Facts): Binding["parts"][number] | undefined {
  const isOwner = sameIdentity(identity, owner.identity);
  if (isOwner ? !owner.exists : creates(writes.get(identity)))
    return { step: stepId("create", { key: keyOf(identity) }), field: "uid" };
  return (isOwner ? owner.object : view.held(identity))?.metadata.uid;
}
