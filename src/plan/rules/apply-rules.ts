// Runs the rules that others build on, each with the results that it needs.
import { extended } from "../../model/json/copy.js";
import type { PendingWrite, Records } from "../../model/records.js";
import type { PlanInput } from "../input/context.js";
import type { Observation } from "../input/derived.js";
import { placeStamps } from "../input/stamps.js";
import { findReferences } from "../references/wanted.js";
import { combine, result, type Result } from "../tasks/result.js";
import { findUnmet } from "./absent-references.js";
import { cleanUpByProducts, type ByProductPlan } from "./by-products/clean-up.js";
import { contribute, type ContributionPlan } from "./contributions/contribute.js";
import type { Facts, Removal, Rule } from "./facts.js";
import { finalize, type FinalizePlan } from "./finalize.js";
import { planMembers } from "./members/members.js";
import type { FragmentPlan } from "./members/owner-fragment.js";
import { findStillUsed } from "./older-pods.js";
import { pendingWrites } from "./pending-writes.js";
import { unlistedScopes, type InventoryScope } from "./removals/inventory.js";
import { prune } from "./removals/prune.js";
import { deletesAmong } from "./removals/removal.js";
import { sweep } from "./removals/sweep.js";
import { usesOf } from "./removals/uses.js";
import { rollOut } from "./rollouts.js";
import { sourcesWithWorkload } from "./sources-with-workload.js";

export interface RuleResults {
  readonly facts: Facts;
  /** What all of them returned, combined. */
  readonly result: Result;
  readonly scopes: readonly InventoryScope[];
  readonly pruned: readonly Removal[];
  readonly fragment: FragmentPlan;
  readonly byProducts: ByProductPlan;
  readonly contributions: ContributionPlan;
  readonly pending: readonly PendingWrite[];
  readonly runs: Records["completed"];
  readonly finalized: FinalizePlan["part"];
  /** What decisions rest on beyond the preconditions of their own steps. */
  readonly observed: readonly Observation[];
}

export function applyRules(input: PlanInput, scopes: readonly InventoryScope[], further: readonly Rule[]): RuleResults {
  const pruned = prune(input);
  const deletes = deletesAmong(pruned.tasks);
  const { stamps, errors } = placeStamps(input);
  const members = planMembers(findReferences(input, stamps), stamps, extended(input, { deletes }));
  const uses = usesOf(members.decisions, input);
  const swept = sweep(pruned.tasks, uses, input);

  const { decisions, writes, fragment } = members;
  const removals = pruned.tasks.concat(swept.tasks);
  const decided = extended(input, {
    writes,
    completed: members.completed,
    deletes: swept.tasks.length === 0 ? deletes : deletesAmong(removals),
  });
  const facts: Facts = extended(decided, {
    stamps,
    decisions,
    removals,
    unmet: findUnmet(decisions, decided),
    stillUsed: findStillUsed(decisions, decided),
  });
  const byProducts = cleanUpByProducts(uses, facts);
  const contributions = contribute(facts);
  const late = pendingWrites(members.tasks.concat(contributions.tasks), facts);
  const last = finalize(facts);
  const { unknown } = input.derived;
  const all = combine([
    result({ problems: unknown === undefined ? [] : [{ id: "derive", problem: unknown }] }),
    last,
    pruned,
    result({ errors }),
    members,
    result({ errors: uses.errors }),
    swept,
    ...further.map((rule) => rule(facts)),
    unlistedScopes(scopes, input),
    byProducts,
    contributions,
    late,
  ]);
  const rollouts = rollOut(all.edges, facts);
  return {
    facts,
    result: combine([all, rollouts, sourcesWithWorkload(all.edges.concat(rollouts.edges), rollouts.waiting, facts)]),
    scopes,
    pruned: pruned.tasks,
    fragment,
    byProducts,
    contributions,
    pending: late.pending,
    runs: members.runs,
    finalized: last.part,
    observed: [...input.derived.observed, ...rollouts.observed, ...last.observed],
  };
}
