// Deleting a Namespace or a CRD destroys what it holds, and a lagging cache may not show a kept member there.
import { PART_OF } from "../../../model/format.js";
import { NONE, sorted } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import { groupBy } from "../../../model/order.js";
import { identityOf, keyOf } from "../../../model/ref.js";
import { isKept } from "../../input/keep.js";
import { containersOf } from "../../references/references.js";
import { verifyStep } from "../../tasks/steps.js";
import { hasSteps, type UnorderedStep } from "../../tasks/task.js";
import type { Facts, Removal } from "../facts.js";
import { listOf, scopeKey, type InventoryScope } from "./inventory.js";
import { release } from "./removal.js";

const isContainerDelete = (task: Removal): boolean =>
  (task.live.kind === "Namespace" || task.live.kind === "CustomResourceDefinition") &&
  task.purpose === "delete" &&
  hasSteps(task);

/** The same removals, where the delete of a container first checks that it holds no member that the plan has not seen. */
export function checkingContainers(removals: readonly Removal[], facts: Facts): readonly Removal[] {
  if (!removals.some(isContainerDelete)) return removals;
  const contained = facts.scopes.flatMap((scope) =>
    (scope.type ? containersOf(scope.namespace, scope.type) : NONE).map((each) => ({ key: keyOf(each), scope })),
  );
  const byContainer = groupBy(contained, ({ key }) => key);
  return removals.map((task) => {
    if (!isContainerDelete(task)) return task;
    const inside = byContainer.get(keyOf(identityOf(task.live))) ?? NONE;
    const checks = inside.flatMap(({ key, scope }) => check(scope, key, task, facts));
    return { ...task, steps: [...checks, ...task.steps] };
  });
}

/** What may be a kept member gets a release too if its container is to go, so that the guard `inUse` holds that container. */
export function keptInside(
  removals: readonly Removal[],
  unproven: readonly ApiObject[],
  facts: Facts,
): readonly Removal[] {
  const going = new Set(
    (unproven.length === 0 ? NONE : removals).filter(isContainerDelete).map(({ live }) => keyOf(identityOf(live))),
  );
  return unproven
    .filter((live) => isKept(identityOf(live), undefined, live, facts))
    .filter((live) =>
      containersOf(identityOf(live).namespace, facts.view.catalog.of(live)).some((each) => going.has(keyOf(each))),
    )
    .map((live) => release(live, "it may be a member that is kept", facts));
}

function check(scope: InventoryScope, container: string, { target }: Removal, facts: Facts): readonly UnorderedStep[] {
  const { type } = scope;
  if (type === undefined) return NONE;
  const seen = facts.view.select(scope, scope.namespace, { [PART_OF]: facts.owner.setId });
  return [
    verifyStep(
      { key: `${container}/${scopeKey(scope)}`, target, kind: type },
      listOf(type, scope.namespace, facts.owner),
      sorted(seen.map(({ metadata }) => metadata.name)).map((name) => ({ name })),
      `check that it holds no ${type.kind} that this plan has not seen`,
    ),
  ];
}
