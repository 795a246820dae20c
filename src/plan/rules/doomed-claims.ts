// Under `whenDeleted: Delete`, a StatefulSet takes its claims with it, also those that the spec still needs.
import { NONE } from "../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import { identityOf } from "../../model/ref.js";
import { keepChoice } from "../input/choices.js";
import { listed } from "../tasks/problems.js";
import { result } from "../tasks/result.js";
import { deletes } from "../tasks/task.js";
import type { SetRule } from "./facts.js";
import { CLAIM } from "./members/claims.js";
import { deletesClaims } from "./members/stateful-sets.js";
import { usesOf } from "./removals/uses.js";
import { allClaimsOf } from "./stateful-claims.js";

export const doomedClaims: SetRule = (facts) => {
  const sets = facts.removals.filter(
    (task) => task.live.kind === "StatefulSet" && deletes(task) && deletesClaims(task.live),
  );
  if (sets.length === 0) return result();
  const uses = usesOf(facts);
  const mustStay = (claim: ApiObject): boolean =>
    keepChoice(claim) === true || facts.wanted.has(identityOf(claim)) || uses.isNamed(identityOf(claim));
  const problems = sets.flatMap((task) => {
    const { uid, namespace = "" } = task.live.metadata;
    // Asking is what has them read.
    allClaimsOf(task.live, facts);
    const names = facts.view
      .select(CLAIM, namespace, {})
      .filter(
        (claim) =>
          !isTerminating(claim) && claim.metadata.ownerReferences?.some((each) => each.uid === uid) && mustStay(claim),
      )
      .map(({ metadata }) => metadata.name);
    const problem: Problem = {
      code: "in-use",
      target: task.target,
      cause: `its retention policy would delete the claim ${listed(names.toSorted())}, which is wanted or kept`,
      remedy: "Set its persistentVolumeClaimRetentionPolicy.whenDeleted to Retain.",
    };
    return names.length === 0 ? NONE : { id: `doomed:${task.id}`, problem, holds: [task] };
  });
  return result({ problems });
};
