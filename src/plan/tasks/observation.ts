// What a rule has looked at, and goes by.
import { NONE } from "../../model/json/json.js";
import type { Kind } from "../../model/kinds/kind.js";
import type { ApiObject } from "../../model/object.js";
import type { Identity, Scope } from "../../model/ref.js";
import type { View } from "../../snapshot/view.js";

/** What the snapshot showed of one object or selection, on which a decision rests. */
export interface Observation {
  readonly scope: Scope;
  readonly kind: Kind;
  readonly found: readonly ApiObject[];
  /** Set if an outdated answer only delays the plan. It is then not checked before the writes, only read again after them. */
  readonly onlyDelays?: true;
}

/** Nothing for a kind that is not served. */
export function observe(
  question: Omit<Identity, "name"> & Pick<Scope, "name" | "matchLabels">,
  found: readonly ApiObject[],
  view: View,
): readonly Observation[] {
  const readable = view.readable(question, found[0]?.apiVersion);
  if (readable.state !== "present") return NONE;
  const { namespace, name, matchLabels } = question;
  const { apiVersion, kind } = readable.kind;
  return [
    {
      scope: { apiVersion, kind, ...(namespace && { namespace }), ...(name ? { name } : { matchLabels }) },
      kind: readable.kind,
      found,
    },
  ];
}
