// The last work of an owner, one part in each plan: first its objects, then each call. The owner records what is done.
import { isLeft, right } from "fp-ts/lib/Either.js";
import { errorsOf } from "../../model/decode/input-error.js";
import { NONE } from "../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import { keyOf, type Ref } from "../../model/ref.js";
import { judgeReadiness } from "../input/callbacks.js";
import { withDeadline } from "../input/deadline.js";
import { CALL, finalizingProblem, OBJECTS, partsLeft, SKIPPED, WANTED, WAY_OUT } from "../input/finalize.js";
import { targetOf, type Member } from "../input/member.js";
import { observe } from "../tasks/observation.js";
import { notReadyProblem } from "../tasks/problems.js";
import type { RecordChange } from "../tasks/recording.js";
import { combine, result, type Result } from "../tasks/result.js";
import { setbackOf } from "../tasks/step-id.js";
import { stepBase } from "../tasks/steps.js";
import { creates, newTask } from "../tasks/task.js";
import { hasFinished, liveOf, type Facts, type SetRule } from "./facts.js";

export const finalize: SetRule = (facts) => {
  const { desired, owner } = facts;
  const isWanted = desired.finalize !== undefined || facts.isRenderInDoubt === true;
  const finalized = isTerminating(owner.object) ? owner.records.finalized : isWanted ? [WANTED] : NONE;
  const soFar = result({
    notes: finalized.includes(SKIPPED) ? [skippedNote(owner.target)] : NONE,
    records: [{ throughout: { finalized }, finalizer: isWanted ? "throughout" : undefined }],
  });
  if (facts.isRenderInDoubt) return combine([soFar, inDoubt(facts)]);
  const [part] = partsLeft(facts);
  if (part === undefined) return soFar;
  const awaited =
    part === OBJECTS ? "the objects of `finalize` are ready" : `the call ${part.slice(CALL.length)} is made`;
  const problem = finalizingProblem(facts, awaited);
  return combine([
    soFar,
    result({ problems: [{ id: "~finalize", problem }] }),
    part === OBJECTS ? awaitObjects(facts) : makeCall(part, facts),
  ]);
};

function inDoubt(facts: Facts): Result {
  const isDeleted = isTerminating(facts.owner.object);
  const cause = "no object is wanted, which is not taken for the end of its `finalize` or pause";
  const remedy = `Render it as before. If it is meant, set \`policy.allowEmpty\`.${isDeleted ? ` ${WAY_OUT}` : ""}`;
  const empty = { id: "~empty", problem: { code: "empty-set", target: facts.owner.target, cause, remedy } } as const;
  const awaited = { id: "~finalize", problem: finalizingProblem(facts, "it is rendered as before") };
  // With members to prune, the guard of the empty set says so already.
  return result({ problems: isDeleted ? [empty, awaited] : facts.removals.length > 0 ? NONE : [empty] });
}

function skippedNote(target: Ref): Problem {
  const cause = "its namespace is being deleted, so the objects of `finalize` could not be made";
  const remedy = "Do their work some other way. Members outside that namespace that may hold data were kept.";
  return { code: "finalize-skipped", target, cause, remedy };
}

function asDone(finalized: readonly string[]): RecordChange {
  return { after: { finalized }, reason: "record what `finalize` has done" };
}

function makeCall(part: string, { owner }: Facts): Result {
  const name = part.slice(CALL.length);
  const address = { key: name, target: owner.target, kind: owner.kind };
  const task = newTask(
    "call",
    address,
    right([{ action: "call", ...stepBase("call", address, `make the call ${name}`), name }]),
  );
  return result({ tasks: [task], records: [({ goesAhead }) => asDone(goesAhead(task) ? [part] : NONE)] });
}

function awaitObjects(facts: Facts): Result {
  const objects = facts.wanted
    .values()
    .filter(({ isOwner }) => !isOwner)
    .map((member) => ({ member, live: liveOf(member, facts) }));
  // Nothing can start in a namespace that is being deleted, and waiting would only keep that namespace from going.
  const isLost = objects.some(
    ({ member }) => member.namespace === facts.owner.identity.namespace && cannotBeCreated(member, facts),
  );
  if (isLost) return result({ records: [asDone([OBJECTS, SKIPPED])] });
  const unready = objects.flatMap(({ member, live }) => whyUnready(member, live, facts) ?? NONE);
  const observed = objects.flatMap(({ member, live }) => observe(member, live ? [live] : [], facts.view));
  return combine([...unready, result({ observed, records: unready.length === 0 ? [asDone([OBJECTS])] : NONE })]);
}

function cannotBeCreated(member: Member, { view, writes, failures }: Facts): boolean {
  const task = writes.get(member);
  const namespace = view.held({ group: "", kind: "Namespace", namespace: "", name: member.namespace });
  const isRefused = setbackOf(task?.steps.slice(-1) ?? NONE, failures)?.rejection?.isNamespaceTerminating === true;
  return creates(task) && (isRefused || (namespace !== undefined && isTerminating(namespace)));
}

/** Nothing if it is ready. The result is empty if its own task already says what it waits for. */
function whyUnready(member: Member, live: ApiObject | undefined, facts: Facts): Result | undefined {
  const { owner } = facts;
  if (hasFinished(member, facts)) return undefined;
  const task = facts.writes.get(member);
  const report = (problem: Problem): Result =>
    result({
      problems: [{ id: `finalize:${keyOf(member)}`, problem: { ...problem, remedy: `${problem.remedy} ${WAY_OUT}` } }],
    });
  if (cannotBeCreated(member, facts)) {
    const cause = "`finalize` needs it, and it cannot be created while its namespace is being deleted";
    return report({ code: "cannot-finalize", target: targetOf(member), cause, remedy: "Do that work some other way." });
  }
  if (task !== undefined || live === undefined) return result();
  const judged = judgeReadiness(live, facts);
  if (isLeft(judged)) return result({ errors: errorsOf(judged) });
  if (judged.right.state === "current") return undefined;
  return report(
    withDeadline(facts, notReadyProblem(targetOf(member), judged.right), owner.object.metadata.deletionTimestamp),
  );
}
