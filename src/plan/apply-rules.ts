// Runs the phases, and shows each one what those before it have returned.
import { NONE } from "../model/json/json.js";
import { identityOfRef } from "../model/ref.js";
import type { Evaluation } from "./evaluation.js";
import type { PlanInput } from "./input/context.js";
import type { Phase } from "./phases.js";
import type { Links } from "./references/wanted.js";
import { isWriteTask, type Facts, type Removal, type WriteTask } from "./rules/facts.js";
import type { InventoryScope } from "./rules/removals/inventory.js";
import { combine, result, type Result } from "./tasks/result.js";
import type { Task } from "./tasks/task.js";

const NOTHING_FINISHED: ReadonlySet<string> = new Set();

/** The facts after the last phase, so that their `earlier` is all that the rules have returned. */
export function applyRules(
  input: PlanInput,
  scopes: readonly InventoryScope[],
  phases: readonly Phase[],
  evaluation: Evaluation,
): Facts {
  const { wanted, links } = evaluation.linked(input);
  const [writes, deletes] = [evaluation.taskIndex<WriteTask>(), evaluation.taskIndex()];
  const index = ({ tasks }: Result): void => {
    for (const task of tasks)
      if (isWriteTask(task)) writes.set(task.member, task);
      else if (task.purpose === "delete") deletes.set(identityOfRef(task.target), task);
  };
  let facts = factsOf(input, evaluation, links, {
    wanted,
    scopes,
    referencesOf: links.referencesOf,
    requiredBy: links.requiredBy,
    stampsOf: links.stampsOf,
    phase: 0,
    earlier: result({ errors: links.errors }),
    writes,
    deletes,
    written: NONE,
    removals: NONE,
    finished: NOTHING_FINISHED,
  });
  for (const { writer, members = NONE, set = NONE } of phases) {
    const [forMembers, forSet] = [facts, evaluation.forSet(facts)];
    const ofMembers = combine(
      [writer ? [writer] : NONE, members].flatMap((rules) =>
        evaluation.applyToMembers(rules, forMembers, links, index),
      ),
    );
    const ofSet = combine(set.map((rule) => rule(forSet)));
    index(ofSet);
    facts = factsOf(facts, evaluation, links, after(facts, combine([ofMembers, ofSet])));
  }
  return evaluation.forSet(facts);
}

function after({ phase, earlier, written, removals, finished }: Facts, latest: Result): Partial<Facts> {
  const { tasks } = latest;
  return {
    phase: phase + 1,
    earlier: combine([earlier, latest]),
    written: tasks.length === 0 ? written : written.concat(tasks.filter(isWriteTask)),
    removals: tasks.length === 0 ? removals : removals.concat(tasks.filter(isRemoval)),
    finished: latest.finished.length === 0 ? finished : new Set([...finished, ...latest.finished]),
  };
}

function isRemoval(task: Task): task is Removal {
  return (task.purpose === "delete" || task.purpose === "keep") && task.live !== undefined;
}

/** `base` with `more`, and with the lazy collections that `evaluation` gives. */
export function factsOf(base: PlanInput, evaluation: Evaluation, links: Links, more: Partial<Facts>): Facts {
  const lazy: Pick<Facts, "unwanted" | "eachMember"> = {
    unwanted: (kinds) => evaluation.unwanted(kinds, facts),
    eachMember: (query) => evaluation.eachMember(query, facts, links),
  };
  const facts = Object.assign({}, base, more, lazy) as Facts;
  return facts;
}
