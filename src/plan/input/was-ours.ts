import { applyEntry, entriesOf, isOn } from "../../diff/managers.js";
import { FRAGMENT_DIGEST, OWNER } from "../../model/format.js";
import type { ApiObject } from "../../model/object.js";
import { isRetired, type Context } from "./context.js";

/** Without our label: it lost the label, we released it, or this controller made it before it used kubeplan. */
export function wasOurs(live: ApiObject, context: Context): boolean {
  const { owner, manager } = context;
  const { ownerReferences = [], annotations = {} } = live.metadata;
  const controller = ownerReferences.find((reference) => reference.controller === true);
  if (controller !== undefined) return controller.uid === owner.uid;
  if (annotations[OWNER] !== undefined) return annotations[OWNER] === owner.key;
  const entries = entriesOf(live);
  if (entries.some((entry) => isOn(entry, undefined) && isRetired(context, entry.manager))) return true;
  return applyEntry(entries, manager) !== undefined && annotations[FRAGMENT_DIGEST] === undefined;
}
