// A StatefulSet that somebody has deleted with the orphan policy leaves its pods. They still show what others had set on it.
import { ignoredPaths, withoutIgnored } from "../../../diff/ignore.js";
import { withValues } from "../../../model/json/edit.js";
import { isEmpty, NONE, numberAt, sorted, valueAt, type JsonObject } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import type { View } from "../../../snapshot/view.js";
import type { Context } from "../../input/context.js";
import type { Member } from "../../input/member.js";
import { isOnRecord } from "../../input/owner.js";
import { isLeftBy, podsOf } from "../workloads.js";
import type { Carried } from "./carried.js";
import { mayRecreate } from "./replace.js";
import { isStatefulSet } from "./stateful-sets.js";

const RESTARTED_AT = "kubectl.kubernetes.io/restartedAt";
const ON_TEMPLATE = ["spec", "template", "metadata", "annotations", RESTARTED_AT];

/**
 * If the manifest leaves the number of pods to others, a new set would stop all but one, and might delete their claims.
 * Without the annotation of `kubectl rollout restart`, it would restart them all.
 */
export function carriedByPods(member: Member, body: ApiObject, context: Context): Carried | undefined {
  if (!isStatefulSet(member)) return undefined;
  const { view, owner } = context;
  const leavesReplicas = valueAt(withoutIgnored(body, ignoredPaths(body)), ["spec", "replicas"]) === undefined;
  const find = (each: View): readonly ApiObject[] => podsOf(body, member.namespace, each).pods;
  // A first install is not worth a watch of pods.
  const isWatched = leavesReplicas && (isOnRecord(member, owner) || mayRecreate(member, context));
  const orphans = (isWatched ? find(view) : view.once(find)).filter(
    (pod) => !isTerminating(pod) && isLeftBy(member.name, pod),
  );
  const start = numberAt(body, "spec", "ordinals", "start") ?? 0;
  const replicas = Math.max(
    0,
    ...orphans.map(({ metadata }) => Number(metadata.name.slice(member.name.length + 1)) - start + 1),
  );
  const restartedAt = sorted(orphans.flatMap(({ metadata }) => metadata.annotations?.[RESTARTED_AT] ?? NONE)).at(-1);
  const values = withValues<JsonObject>({}, [
    ...(leavesReplicas && replicas > (numberAt(body, "spec", "replicas") ?? 1)
      ? [[["spec", "replicas"], replicas] as const]
      : NONE),
    ...(restartedAt && valueAt(body, ON_TEMPLATE) === undefined ? [[ON_TEMPLATE, restartedAt] as const] : NONE),
  ]);
  return isEmpty(values) ? undefined : { values, stamps: NONE };
}
