// The ApplySet inventory: the kinds and namespaces in which members may be. It is how a later pass finds them.
import { GROUP_KINDS, NAMESPACES, PART_OF } from "../../../model/format.js";
import { sorted } from "../../../model/json/json.js";
import type { Kind } from "../../../model/kinds/kind.js";
import { isTerminating } from "../../../model/object.js";
import { sortedBy } from "../../../model/order.js";
import { formatGroupKind, parseGroupKind, type GroupKind, type Identity } from "../../../model/ref.js";
import type { VerifyStep } from "../../../model/step.js";
import type { Unknown } from "../../../snapshot/view.js";
import type { PlanInput } from "../../input/context.js";
import { inventoryCovering, isImplied, type Owner } from "../../input/owner.js";
import { unknownProblem } from "../../tasks/problems.js";
import { remember, type RecordChange } from "../../tasks/recording.js";
import { result, type SharedProblem } from "../../tasks/result.js";
import type { SetRule } from "../facts.js";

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
  const types = sortedBy(wanted.types, ({ apiVersion }) => apiVersion);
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

/** The list that finds the set's members of one kind in one namespace. */
export function listOf({ apiVersion, kind }: Kind, namespace: string, owner: Owner): VerifyStep["scope"] {
  return { apiVersion, kind, ...(namespace && { namespace }), matchLabels: { [PART_OF]: owner.setId } };
}

/**
 * What the inventory lists now stays on record while the tasks run. Afterwards it stays only where a member may be left:
 * each member records its own kind and namespace, and this rule keeps the scopes that could not be listed.
 */
export const inventory: SetRule = ({ scopes, owner }) => {
  const stored = {
    kinds: owner.records.kinds,
    namespaces: owner.records.namespaces.filter((each) => !isImplied(each, owner)),
  };
  const unlisted = scopes.filter(({ unknown }) => unknown !== undefined);
  const records: RecordChange[] = [
    // The members of a deleted owner that are left to garbage collection stay on record.
    isTerminating(owner.object) ? remember(stored) : { before: stored },
    remember(inventoryCovering(unlisted, owner)),
  ];
  // A kind that cannot be discovered may have members in any of the namespaces.
  if (unlisted.some(({ type }) => type === undefined)) records.push(remember({ namespaces: stored.namespaces }));
  return result({ problems: unlistedProblems(unlisted, owner), records });
};

function unlistedProblems(scopes: readonly InventoryScope[], owner: Owner): SharedProblem[] {
  return scopes.flatMap((scope) => {
    if (scope.unknown === undefined) return [];
    const problem = unknownProblem(owner.target, scope.unknown);
    // A mistake that the server refused stays on record too, and cannot be ruled out without the list.
    const remedy = problem.code === "forbidden" ? `${problem.remedy} ${EDIT_THE_INVENTORY}` : problem.remedy;
    return { id: `prune:${scopeKey(scope)}`, problem: { ...problem, remedy } };
  });
}

const EDIT_THE_INVENTORY = `If none is there or wanted, take the kind or namespace out of the owner's annotation ${GROUP_KINDS} or ${NAMESPACES}.`;
