// An object that has been deleted for a replacement, and whose successor is not there.
import { right } from "fp-ts/lib/Either.js";
import { NONE, objectAt, sorted } from "../../model/json/json.js";
import { hasLabels, isTerminating, type ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import type { Records } from "../../model/record-table.js";
import { identityOf, makeRef, parseKey, type Identity } from "../../model/ref.js";
import { POD } from "../input/well-known.js";
import { podReferences } from "../references/pods.js";
import { listed } from "../tasks/problems.js";
import { remember, type RecordChange } from "../tasks/recording.js";
import { combine, edge, result, type Result } from "../tasks/result.js";
import { failureOf } from "../tasks/step-id.js";
import { addressOf, deleteStep, patchStep, waitStep } from "../tasks/steps.js";
import { newTask, type Task } from "../tasks/task.js";
import { rendersNothing } from "./empty-render.js";
import type { Facts, SetRule } from "./facts.js";
import { untilReplaced } from "./members/carried.js";
import { asAnnotations, recordsAbout } from "./members/left-on-pods.js";
import { showsCascade } from "./orphan-witness.js";
import { isNamedAfter } from "./workloads.js";

type Replacing = Records["replacing"][number];

/** What a replacement takes over stays on record until the new object is there, even while no plan would create it. */
export const unfinishedReplacements: SetRule = (facts) =>
  combine(
    facts.owner.records.replacing.map((record) => {
      const identity = parseKey(record.key);
      const live = identity && facts.view.held(identity);
      if (identity === undefined || (live !== undefined && !isTerminating(live))) return result();
      const mayCome = facts.wanted.has(identity) || rendersNothing(facts) || facts.derived.unknown !== undefined;
      const records = [untilReplaced(record), ...(facts.wanted.has(identity) ? NONE : [assumedOf(record, facts)])];
      return mayCome ? result({ records }) : abandonedPods(record, records, identity, facts);
    }),
  );

function assumedOf({ key }: Replacing, { owner }: Facts): RecordChange {
  return remember({ assumed: recordsAbout(key, owner.records).assumed });
}

/** A StatefulSet that leaves the spec just then has left its pods running. They are reported, and keep what they name. */
function abandonedPods(record: Replacing, records: readonly RecordChange[], set: Identity, facts: Facts): Result {
  const { view, owner, deletes } = facts;
  const { namespace, name } = set;
  if (record.pods === undefined) return result();
  const unread = view.unlisted(POD, "v1", namespace, record.pods);
  const pods = view
    .select(POD, namespace, record.pods)
    .filter((pod) => isNamedAfter(name, pod) && !pod.metadata.ownerReferences?.length);
  // Pods that we may not list or delete must not keep a deleted owner.
  const mayExist = unread !== undefined && !(isTerminating(owner.object) && unread.failure?.forbidden);
  // Until the old StatefulSet is gone, its pods may still name it as their owner.
  if (pods.length === 0) return result({ records: mayExist || view.held(set) !== undefined ? records : NONE });
  const problem: Problem = {
    code: "still-needed",
    target: makeRef("apps/v1", set.kind, namespace, name),
    cause: `${isTerminating(owner.object) ? "its owner was deleted" : "it left the spec"} in the middle of its replacement, which leaves ${listed(sorted(pods.map(({ metadata }) => metadata.name)))} running`,
    remedy: "Delete the pods, or put the StatefulSet back.",
  };
  const named = pods
    .flatMap((pod) => podReferences(objectAt(pod, "spec") ?? {}, namespace, false))
    .flatMap((each) => deletes.get(each) ?? NONE);
  if (!isTerminating(owner.object))
    return result({
      records,
      problems: [{ id: `replacing:${record.key}`, problem, holds: named }],
    });
  const podsStay = record.kept || !showsCascade(owner.object);
  const tasks = pods.flatMap((pod) => (podsStay ? (annotating(pod, record, facts) ?? NONE) : stopping(pod, facts)));
  if (tasks.length === 0 || tasks.some(({ steps }) => failureOf(steps, facts.failures)?.code === "forbidden"))
    return result({ notes: [{ ...problem, code: "finalize-skipped" }] });
  const edges = named.flatMap((each) => tasks.flatMap((task) => edge(each, task, "hard")));
  return result({ tasks, edges, records });
}

function annotating(pod: ApiObject, { key }: Replacing, { view, owner }: Facts): Task | undefined {
  const annotations = asAnnotations(recordsAbout(key, owner.records));
  if (hasLabels(pod.metadata.annotations, annotations)) return undefined;
  const address = addressOf(identityOf(pod), view.catalog.of(pod));
  const reason = "it outlives the owner, and a new owner may finish the replacement";
  const step = patchStep("clear", address, pod, { body: { metadata: { annotations } }, changes: [], reason });
  return newTask("contribute", address, right([step]), pod);
}

function stopping(pod: ApiObject, { view }: Facts): Task {
  const address = addressOf(identityOf(pod), view.catalog.of(pod));
  const reason = "the owner is being deleted, and no StatefulSet is there to take this pod with it";
  const wait = waitStep(address, "gone", "what it names stays until it is gone", pod.metadata.uid);
  const steps = isTerminating(pod) ? [wait] : [deleteStep(address, pod, reason, {}), wait];
  return newTask("clean-up", address, right(steps), pod);
}
