// The points at which a cache can stand between the planner and its rules. `plan` uses none.
import { setOf } from "../model/format.js";
import { IdentityMap } from "../model/identity-map.js";
import { NONE } from "../model/json/json.js";
import type { ApiObject } from "../model/object.js";
import { formatGroupKind, identityOf, parseGroupKind } from "../model/ref.js";
import type { Recorder } from "../snapshot/recorder.js";
import type { Collector } from "./derive/wanted.js";
import type { PlanInput } from "./input/context.js";
import type { Member, Wanted } from "./input/member.js";
import { findLinks, type Links } from "./references/wanted.js";
import type { Facts, MemberQuery, MemberRule } from "./rules/facts.js";
import { result, ResultSum, type Result } from "./tasks/result.js";
import type { Task } from "./tasks/task.js";

/** The wanted objects as rules are to see them, and their links. */
export interface Linked {
  readonly wanted: Wanted;
  readonly links: Links;
}

export interface Evaluation {
  /** Is told of every read through the view. */
  readonly recorder: Recorder | undefined;
  readonly collector: Collector | undefined;
  linked(input: PlanInput): Linked;
  /** An empty index of tasks by their targets. */
  taskIndex<T extends Task>(): IdentityMap<T>;
  unwanted(kinds: readonly string[], input: PlanInput): readonly ApiObject[];
  /** The distinct values of a query, in the order of the members. */
  eachMember<T extends object>(query: MemberQuery<T>, facts: Facts, links: Links): readonly T[];
  /** The distinct results of some member rules. `onResult` gets each as soon as it is computed. */
  applyToMembers(
    rules: readonly MemberRule[],
    facts: Facts,
    links: Links,
    onResult: (result: Result) => void,
  ): readonly Result[];
  /** The facts as a set rule or a guard gets them. */
  forSet(facts: Facts): Facts;
}

export const DIRECT: Evaluation = {
  recorder: undefined,
  collector: undefined,
  linked: (input) => ({ wanted: input.wanted, links: findLinks(input) }),
  taskIndex: () => new IdentityMap(),
  unwanted,
  eachMember: (query, facts, { ordered }) => callForEach(ordered, query, facts),
  applyToMembers,
  forSet: (facts) => facts,
};

/** Each member meets all the rules in turn, while it is in the processor's cache. */
function applyToMembers(
  rules: readonly MemberRule[],
  facts: Facts,
  { ordered }: Links,
  onResult: (result: Result) => void,
): readonly Result[] {
  const [withTasks, shared, silent] = [new ResultSum(), new Set<Result>(), result()];
  for (const member of rules.length === 0 ? NONE : ordered)
    for (const rule of rules) {
      const each = rule(member, facts);
      if (each === silent) continue;
      if (each.tasks.length === 0) shared.add(each);
      else withTasks.add(each);
      onResult(each);
    }
  return [result(withTasks), ...shared];
}

export function callForEach<T extends object>(members: readonly Member[], query: MemberQuery<T>, facts: Facts): T[] {
  const values = new Set<T>();
  let last: T | undefined;
  for (const member of members) {
    const value = query(member, facts);
    if (value === undefined || value === last) continue;
    values.add((last = value));
  }
  return [...values];
}

/** A kind is searched only if more of its objects carry the label than of its members. */
function unwanted(kinds: readonly string[], { wanted, owner, view }: PlanInput): readonly ApiObject[] {
  const members = new Map(kinds.map((each) => [parseGroupKind(each).kind, { labelled: 0 }]));
  for (const { kind, atRest, stored } of wanted.values()) {
    const count = atRest || (stored && setOf(stored) === owner.setId) ? members.get(kind) : undefined;
    if (count !== undefined) count.labelled++;
  }
  const found: ApiObject[] = [];
  for (const [kind, { labelled }] of members)
    for (const live of labelled === view.countLabelled(owner.setId, kind) ? NONE : view.labelled(owner.setId, kind)) {
      const identity = identityOf(live);
      if (!wanted.has(identity) && kinds.includes(formatGroupKind(identity))) found.push(live);
    }
  return found;
}
