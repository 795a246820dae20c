// The ApplySet inventory: the kinds and namespaces in which members may be. It is how a later pass finds them.
import { GROUP_KINDS, NAMESPACES, PART_OF } from "../../../model/format.js";
import { sorted } from "../../../model/json/json.js";
import type { Kind } from "../../../model/kinds/kind.js";
import { sortedBy } from "../../../model/order.js";
import { formatGroupKind, parseGroupKind, type GroupKind, type Identity } from "../../../model/ref.js";
import type { Unknown } from "../../../snapshot/view.js";
import type { Context, PlanInput } from "../../input/context.js";
import { unknownProblem } from "../../tasks/problems.js";
import { result, type Result } from "../../tasks/result.js";

/** One kind in one namespace of the inventory. */
export interface InventoryScope extends GroupKind {
  readonly namespace: string;
  /** `undefined` if the kind could not be discovered. */
  readonly type: Kind | undefined;
  /** Set if the snapshot may lack some of the members there. */
  readonly unknown: Unknown | undefined;
}

export function inventoryScopes({ owner, view, wanted }: PlanInput): InventoryScope[] {
  const namespaces = sorted([owner.identity.namespace, ...owner.records.namespaces]).filter(Boolean);
  const types = sortedBy(
    [...(wanted.resting?.types ?? new Set(wanted.all.map(({ type }) => type)))],
    ({ apiVersion }) => apiVersion,
  );
  const versions = new Map(types.map((type) => [formatGroupKind(type), type.apiVersion]));
  const ofTheSet = { [PART_OF]: owner.setId };
  return owner.records.kinds.flatMap((name): InventoryScope[] => {
    const [groupKind, apiVersion] = [parseGroupKind(name), versions.get(name)];
    const readable = view.readable(groupKind, apiVersion);
    if (readable.state === "absent") return [];
    if (readable.state === "unknown") return [{ ...groupKind, namespace: "", type: undefined, unknown: readable }];
    return (readable.kind.namespaced ? namespaces : [""]).map((namespace) => {
      const unknown = view.unlisted(groupKind, apiVersion, namespace, ofTheSet);
      return { group: groupKind.group, kind: groupKind.kind, namespace, type: readable.kind, unknown };
    });
  });
}

export function scopeKey(scope: Omit<Identity, "name">): string {
  return `${formatGroupKind(scope)}/${scope.namespace === "" ? "" : `${scope.namespace}/`}*`;
}

/** Where the members cannot be listed, some may be left to prune. */
export function unlistedScopes(scopes: readonly InventoryScope[], { owner }: Context): Result {
  const problems = scopes.flatMap((scope) => {
    if (scope.unknown === undefined) return [];
    const problem = unknownProblem(owner.target, scope.unknown);
    // A mistake that the server refused stays on record too, and cannot be ruled out without the list.
    const remedy = problem.code === "forbidden" ? `${problem.remedy} ${EDIT_THE_INVENTORY}` : problem.remedy;
    return { id: `prune:${scopeKey(scope)}`, problem: { ...problem, remedy } };
  });
  return result({ problems });
}

const EDIT_THE_INVENTORY = `If none is there or wanted, take the kind or namespace out of the owner's annotation ${GROUP_KINDS} or ${NAMESPACES}.`;
