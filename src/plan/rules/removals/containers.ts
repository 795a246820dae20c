// Deleting a Namespace or a CRD destroys what it holds, and a lagging cache may not show a kept member there.
import { PART_OF } from "../../../model/format.js";
import { NONE, sorted } from "../../../model/json/json.js";
import { groupBy } from "../../../model/order.js";
import { identityOf, keyOf } from "../../../model/ref.js";
import { containersOf } from "../../references/references.js";
import { verifyStep } from "../../tasks/steps.js";
import { hasSteps, type UnorderedStep } from "../../tasks/task.js";
import type { Facts, Removal } from "../facts.js";
import { listOf, scopeKey, type InventoryScope } from "./inventory.js";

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
