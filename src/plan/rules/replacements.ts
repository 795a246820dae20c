// An object that has been deleted for a replacement, and whose successor is not there.
import { NONE, objectAt, sorted } from "../../model/json/json.js";
import { isTerminating } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import type { Records } from "../../model/record-table.js";
import { makeRef, parseKey, type Identity } from "../../model/ref.js";
import { POD } from "../input/well-known.js";
import { podReferences } from "../references/pods.js";
import { listed } from "../tasks/problems.js";
import { remember } from "../tasks/recording.js";
import { combine, result, type Result } from "../tasks/result.js";
import { rendersNothing } from "./empty-render.js";
import type { Facts, SetRule } from "./facts.js";

type Replacing = Records["replacing"][number];

/** What a replacement takes over stays on record until the new object is there, even while no plan would create it. */
export const unfinishedReplacements: SetRule = (facts) =>
  combine(
    facts.owner.records.replacing.map((record) => {
      const identity = parseKey(record.key);
      const live = identity && facts.view.held(identity);
      if (identity === undefined || (live !== undefined && !isTerminating(live))) return result();
      const mayCome = facts.wanted.has(identity) || rendersNothing(facts) || facts.derived.unknown !== undefined;
      return mayCome
        ? result({ records: [remember({ replacing: [record] })] })
        : abandonedPods(record, identity, facts);
    }),
  );

/** A StatefulSet that leaves the spec just then has left its pods running. They are reported, and keep what they name. */
function abandonedPods(record: Replacing, set: Identity, facts: Facts): Result {
  const { view, owner, deletes } = facts;
  const { namespace, name } = set;
  if (record.pods === undefined) return result();
  const isUnread = view.unlisted(POD, "v1", namespace, record.pods) !== undefined;
  const pods = view
    .select(POD, namespace, record.pods)
    .filter(({ metadata }) => metadata.name.startsWith(`${name}-`) && !metadata.ownerReferences?.length);
  const records = isUnread || pods.length > 0 ? [remember({ replacing: [record] })] : NONE;
  if (pods.length === 0) return result({ records });
  const problem: Problem = {
    code: "still-needed",
    target: makeRef("apps/v1", set.kind, namespace, name),
    cause: `it left the spec in the middle of its replacement, and ${listed(sorted(pods.map(({ metadata }) => metadata.name)))} still runs`,
    remedy: "Delete the pods, or put the StatefulSet back.",
  };
  // Pods that we may not delete must not keep a deleted owner.
  if (isTerminating(owner.object)) return result({ notes: [{ ...problem, code: "finalize-skipped" }] });
  const named = pods.flatMap((pod) => podReferences(objectAt(pod, "spec") ?? {}, namespace, false));
  return result({
    records,
    problems: [{ id: `replacing:${record.key}`, problem, holds: named.flatMap((each) => deletes.get(each) ?? NONE) }],
  });
}
