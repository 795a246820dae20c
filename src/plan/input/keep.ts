import { entriesOf, ownsMetadata } from "../../diff/managers.js";
import { CARRIED, HELM_POLICY, KEEP } from "../../model/format.js";
import { objectAt, parseJson } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import type { Identity } from "../../model/ref.js";
import { hasHelmKeep, holdsData, keepChoice } from "./choices.js";
import type { Context } from "./context.js";

/** Whether an object outlives its place in the set. `manifest` is absent once it has left the spec. */
export function isKept(
  identity: Identity,
  manifest: ApiObject | undefined,
  live: ApiObject | undefined,
  context: Context,
): boolean {
  if (holdsData(identity) && containsOwner(identity, context)) return true;
  const onLive = live && keepChoice(live);
  // An annotation that somebody else put there counts. One that we are about to take off does not.
  const lasts = onLive !== undefined && live !== undefined && (manifest === undefined || !isOurChoice(live, context));
  return (manifest && keepChoice(manifest)) ?? (lasts ? onLive : holdsData(identity));
}

/** By an apply, or by the patch that the rule `unlinks` sends ahead of one. */
function isOurChoice(live: ApiObject, { manager }: Context): boolean {
  const key = hasHelmKeep(live) ? HELM_POLICY : KEEP;
  // The create of a replacement applies others' choices too.
  if (objectAt(parseJson(live.metadata.annotations?.[CARRIED] ?? "{}"), "f:metadata", "f:annotations", `f:${key}`))
    return false;
  return entriesOf(live).some((entry) => entry.manager === manager && ownsMetadata(entry, "annotations", key));
}

/** The owner's own Namespace or CRD: deleting it would wait for the owner, which would wait for it. */
function containsOwner({ kind, name }: Identity, { owner }: Context): boolean {
  if (kind === "Namespace") return name === owner.identity.namespace;
  return kind === "CustomResourceDefinition" && name === `${owner.kind.plural}.${owner.kind.group}`;
}
