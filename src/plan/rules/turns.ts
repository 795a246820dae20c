// What an owner records under `maxRestarting`: which version of its spec its pods run, and whether it has a turn.
import { isRight } from "fp-ts/lib/Either.js";
import { digestOf } from "../../diff/digest.js";
import { callKey, type CallName } from "../../model/calls.js";
import { DIGEST } from "../../model/format.js";
import { withMetadata } from "../../model/json/copy.js";
import { NONE, numberAt } from "../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import { identityOfRef } from "../../model/ref.js";
import { CALLS_PLACE } from "../derive/calls.js";
import { GENERATED_PLACE } from "../derive/derive.js";
import { judgeReadiness } from "../input/callbacks.js";
import { isPaused } from "../input/context.js";
import type { Member } from "../input/member.js";
import { renderedPart } from "../input/owner.js";
import { condition } from "../readiness/verdicts.js";
import type { Observation } from "../tasks/observation.js";
import { remember, type Fates, type RecordChange } from "../tasks/recording.js";
import { result } from "../tasks/result.js";
import { hasSteps, type Task } from "../tasks/task.js";
import { changedCalls } from "./calls/make.js";
import { cacheable, hasFinished, type Facts, type SetRule } from "./facts.js";
import { touches } from "./members/replace.js";
import { isWorkload, restartsOf } from "./restarts.js";
import { restartedByRotation, rotates } from "./new-values.js";

/** On record for an owner whose first spec is still being carried out. */
const NO_SPEC = "none";

/** `resolve/turns.ts` holds the tasks that need a turn while the owner has none. */
export const turns: SetRule = (facts) => {
  const { owner } = facts;
  const { rolledOut, restartTurn } = owner.records;
  if (isPaused(facts) || isTerminating(owner.object))
    return result({ records: [remember({ rolledOut, restartTurn })] });
  if (facts.maxRestarting === undefined) return result();
  return result({ records: [(fates) => specRecord(facts, fates), (fates) => turnRecord(facts, fates)] });
};

/** The tasks that restart pods, unless something other than new code is known to be the cause. */
export function needingTurn(facts: Facts): readonly Task[] {
  const { maxRestarting, earlier, owner } = facts;
  if (maxRestarting === undefined || isTerminating(owner.object)) return NONE;
  const leadsToRestart = (task: Task): boolean => renewsValue(task, facts) && restartedByRotation(facts).length > 0;
  const changesPods = (task: Task): boolean => task.steps.some((step) => restartsOf(step, facts)) || startsAnew(task);
  const restarting = earlier.tasks.filter((task) => leadsToRestart(task) || (changesPods(task) && !repairsDrift(task)));
  const hasOtherCause = (): boolean =>
    facts.turn === "unneeded" || rolledOutSpec(facts) !== specOf(owner.object, facts);
  return restarting.length === 0 || hasOtherCause() ? NONE : restarting;
}

/** Once a server has a new password, or a call that `derive` reads has a new result, pods cannot wait for their restart. */
export function renewsValue(task: Task, facts: Facts): boolean {
  const isRead = (call: CallName): boolean =>
    facts.derived.awaitedCalls.some((each) => callKey(each) === callKey(call));
  return rotates(task, facts) || changedCalls(task).some(isRead);
}

/** A workload that was scaled to zero has no pod to stop, but its pods would come back with the new template. */
function startsAnew({ live, expected, steps }: Task): boolean {
  const replicasOf = (workload: ApiObject | undefined): number | undefined => numberAt(workload, "spec", "replicas");
  const changes =
    replicasOf(live) === 0 ? steps.flatMap((step) => (step.action === "update" ? step.changes : NONE)) : NONE;
  return changes.some(({ path }) => touches([path], "spec.template")) && replicasOf(expected?.()) !== 0;
}

/** Whether the task only applies the same manifest again. One that first takes over other managers' fields does more. */
export function repairsDrift({ steps: [step], live }: Task): boolean {
  const digest = live?.metadata.annotations?.[DIGEST];
  return (
    step?.action === "update" &&
    digest !== undefined &&
    digest === (step.body as ApiObject).metadata.annotations?.[DIGEST]
  );
}

/**
 * A custom resource goes by its generation, because a new default in its CRD changes its content without anybody's doing.
 * Other kinds have no generation, or one that our own annotations may raise.
 */
function specOf(object: ApiObject, { owner }: Facts): string {
  const { generation, name } = object.metadata;
  if (generation === undefined)
    return digestOf(withMetadata(renderedPart(object) as ApiObject, { finalizers: undefined }));
  return owner.kind.custom ? String(generation) : digestOf({ ...object, metadata: { name }, status: undefined });
}

/** Without a record, the status tells how far an earlier controller has come. */
function rolledOutSpec(facts: Facts): string {
  const { owner } = facts;
  const [recorded] = owner.records.rolledOut;
  if (recorded !== undefined) return recorded;
  const observed = owner.kind.custom ? numberAt(owner.object, "status", "observedGeneration") : undefined;
  return observed === undefined ? specOf(owner.object, facts) : String(observed);
}

/** A change of the spec can take many passes, and none of them waits. So the record moves on only after the last. */
function specRecord(facts: Facts, { goesAhead }: Fates): RecordChange {
  const { owner, earlier, writes, view } = facts;
  const workloads = facts.eachMember(workloadOf);
  const tasks = earlier.tasks.filter(({ target }) => {
    const identity = identityOfRef(target);
    const object = facts.wanted.get(identity)?.manifest ?? view.held(identity);
    return object !== undefined && isWorkload(object);
  });
  if (workloads.length + tasks.length === 0) return remember({});
  const isRolledOut = mayGoOn(facts)
    ? facts.derived.problems.length === 0 &&
      tasks.every((task) => goesAhead(task) && !hasSteps(task)) &&
      workloads.every(({ isReady }) => isReady)
    : tasks.every(goesAhead);
  const isNew = owner.records.rolledOut.length === 0 && workloads.every(({ exists }) => !exists);
  const fragment = writes.get(owner.identity);
  const next = (fragment && goesAhead(fragment) && fragment.expected?.()) || owner.object;
  const [was, is, willBe] = [rolledOutSpec(facts), specOf(owner.object, facts), specOf(next, facts)];
  const before = isNew && !isRolledOut ? NO_SPEC : was;
  // Our own write to the owner's spec is no change by its author.
  const after = isRolledOut || before === is ? willBe : before;
  return { before: { rolledOut: [before] }, after: { rolledOut: [after] } };
}

/** Whether `derive` may return a further change as the cluster moves on. Generated values and finished calls give it no cause. */
function mayGoOn({ derived, wanted }: Facts): boolean {
  const { holds, problems, awaitedCalls, observed, foundReady, foundUnready, unknown } = derived;
  const isOwnSecret = ({ scope }: Observation): boolean => {
    const place = wanted.get(identityOfRef({ name: "", ...scope }))?.place;
    return place === GENERATED_PLACE || place === CALLS_PLACE;
  };
  const isWaiting = holds.values().length + problems.length + awaitedCalls.length > 0 || foundUnready;
  return isWaiting || unknown !== undefined || foundReady.length > 0 || !observed.every(isOwnSecret);
}

/** A turn is on record before the first pod restarts, and until the owner is ready with nothing left to do. */
function turnRecord(facts: Facts, { goesAhead, blocked }: Fates): RecordChange {
  const { owner, earlier } = facts;
  const isOver = (): boolean =>
    blocked.length + earlier.unready.length === 0 &&
    !earlier.tasks.some(hasSteps) &&
    facts.eachMember(unreadyMember).length === 0 &&
    condition(owner.object, "Ready")?.status !== "False";
  if (owner.records.restartTurn.length > 0 ? isOver() : !needingTurn(facts).some(goesAhead)) return remember({});
  return remember({ restartTurn: ["taken"] });
}

function isReady(member: Member, facts: Facts): boolean {
  if (member.isOwner || hasFinished(member, facts)) return true;
  const judged = member.stored && judgeReadiness(member.stored, facts);
  return judged !== undefined && isRight(judged) && judged.right.state === "current";
}

const workloadOf = cacheable((member, facts) =>
  isWorkload(member.manifest) ? { exists: member.stored !== undefined, isReady: isReady(member, facts) } : undefined,
);

const unreadyMember = cacheable((member, facts) => (isReady(member, facts) ? undefined : { index: member.index }));
