// What a step does to pods that are running, as Kubernetes' controllers will carry it out.
import { mergePatch } from "../../apiserver/index.js";
import { changesBetween } from "../../diff/changes.js";
import { extended } from "../../model/json/copy.js";
import { withValues } from "../../model/json/edit.js";
import { listAt, NONE, numberAt, stringAt, valueAt, words } from "../../model/json/json.js";
import { builtinKind } from "../../model/kinds/builtin.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import { formatGroupKind, identityOf, identityOfRef, parseGroupKind } from "../../model/ref.js";
import type { Change, Restarts, Step } from "../../model/step.js";
import { holds } from "../readiness/verdicts.js";
import { creates, type UnorderedStep } from "../tasks/task.js";
import type { Facts } from "./facts.js";
import { touches } from "./members/replace.js";
import { restartsOfOrphans } from "./orphaned-pods.js";
import { partitionOf, statusCount } from "./workloads.js";

const ROLLING = words("Deployment.apps StatefulSet.apps DaemonSet.apps");
const WORKLOADS = new Set([...ROLLING, ...words("ReplicaSet.apps ReplicationController Job.batch CronJob.batch Pod")]);

const KINDS_WITH_PODS = new Set([...WORKLOADS].map((each) => parseGroupKind(each).kind));

const kindOf = (object: ApiObject): string => formatGroupKind(identityOf(object));

/** Any other kind with a pod template, such as an Argo Rollout, is taken to act as a Deployment does. */
export function isWorkload(object: ApiObject): boolean {
  return WORKLOADS.has(kindOf(object)) || listAt(object, "spec", "template", "spec", "containers").length > 0;
}

export function withRestarts(step: Step, facts: Facts): Step {
  const restarts = restartsOf(step, facts);
  return restarts === undefined ? step : extended(step, { restarts });
}

export function restartsOf(step: Step | UnorderedStep, facts: Facts): Restarts | undefined {
  const { view, writes } = facts;
  if (!("body" in step) || step.action === "status") return undefined;
  if (!KINDS_WITH_PODS.has(step.target.kind) && builtinKind(step.target.apiVersion, step.target.kind)) return undefined;
  const identity = identityOfRef(step.target);
  const [live, task] = [view.held(identity), writes.get(identity)];
  if (live === undefined) return task && step.action === "create" ? restartsOfOrphans(task, facts) : undefined;
  if (!isWorkload(live) || podCount(live) === 0) return undefined;
  const orphans = (each: Step | UnorderedStep): boolean =>
    each.action === "delete" && each.body.propagationPolicy === "Orphan";

  if (step.action === "delete") {
    const successor = creates(task) ? task?.steps.at(-1) : undefined;
    const fields = successor?.action === "create" ? successor.changes.map(({ path }) => path) : NONE;
    return orphans(step) ? undefined : { workload: step.target, effect: successor ? "restart" : "remove", fields };
  }
  const next = step.action === "patch" ? (mergePatch(live, step.body) as ApiObject) : task?.expected?.();
  // A successor adopts the pods that its predecessor has left, and then treats them as an update would.
  const keepsPods =
    step.action === "create" ? task?.steps.some(orphans) || live.metadata.finalizers?.includes("orphan") : true;
  if (next === undefined || !keepsPods || (step.action !== "create" && isTerminating(live))) return undefined;
  const changes = step.action === "create" ? changesBetween(live, next, view.catalog.of(live).schema) : step.changes;
  const [restarting, removing] = [fieldsThatRestart(live, next, changes), fieldsThatRemove(live, next)];
  const fields = [...restarting, ...removing];
  const effect = restarting.length > 0 ? "restart" : "remove";
  return fields.length === 0 ? undefined : { workload: step.target, effect, fields };
}

/** A paused Deployment takes a new template now, and restarts its pods when somebody resumes it. */
export function restartsOnceResumed(step: UnorderedStep, { writes }: Facts): Restarts | undefined {
  const task = step.action === "update" ? writes.get(identityOfRef(step.target)) : undefined;
  const [live, next] = [task?.member.stored, task?.expected?.()];
  if (step.action !== "update" || !live || !next || !isWorkload(live) || valueAt(next, ["spec", "paused"]) !== true)
    return undefined;
  const fields = fieldsThatRestart(live, withValues(next, [[["spec", "paused"], false]]), step.changes).filter((path) =>
    touches([path], "spec.template"),
  );
  return fields.length === 0 ? undefined : { workload: step.target, effect: "restart", fields };
}

/** The status lags behind the pods, so a workload is taken to have as many as its spec asks for. */
function podCount(workload: ApiObject): number {
  switch (kindOf(workload)) {
    case "Pod":
      return Number(!/^(Succeeded|Failed)$/.test(stringAt(workload, "status", "phase") ?? ""));
    case "CronJob.batch":
      return listAt(workload, "status", "active").length;
    case "Job.batch": {
      const isOver = ["Complete", "Failed", "SuccessCriteriaMet"].some((type) => holds(workload, type));
      return isOver ? 0 : statusCount(workload, "active") || parallelism(workload);
    }
    case "DaemonSet.apps":
      return numberAt(workload, "status", "desiredNumberScheduled") ?? 1;
    default:
      return replicas(workload);
  }
}

const replicas = (workload: ApiObject): number => numberAt(workload, "spec", "replicas") ?? 1;
const firstOrdinal = (workload: ApiObject): number => numberAt(workload, "spec", "ordinals", "start") ?? 0;
const parallelism = (job: ApiObject): number =>
  valueAt(job, ["spec", "suspend"]) === true ? 0 : (numberAt(job, "spec", "parallelism") ?? 1);

function fieldsThatRestart(live: ApiObject, next: ApiObject, changes: readonly Change[]): readonly string[] {
  const kind = kindOf(live);
  const paths = changes.map(({ path }) => path);
  const within = (...fields: string[]): string[] =>
    paths.filter((path) => fields.some((each) => touches([path], each)));
  if (kind === "Pod") return paths.filter((path) => /^spec\.(initC|c)ontainers\[.*\]\.image$/.test(path));
  if (WORKLOADS.has(kind) && !ROLLING.has(kind)) return NONE;

  const staying = kind === "DaemonSet.apps" ? podCount(live) : Math.min(replicas(live), replicas(next));
  const [before, after] = [podsThatRoll(live, staying), podsThatRoll(next, staying)];
  const updated = statusCount(live, "updatedReplicas") + statusCount(live, "updatedNumberScheduled");
  // An earlier change of the template may have been kept from some pods until now.
  const releases = before < after && updated < after;
  return after === 0 ? NONE : within("spec.template", ...(releases ? ["spec.paused", "spec.updateStrategy"] : NONE));
}

/** How many of these pods the workload's controller replaces when the template changes. */
function podsThatRoll(workload: ApiObject, pods: number): number {
  const isHalted =
    valueAt(workload, ["spec", "paused"]) === true ||
    stringAt(workload, "spec", "updateStrategy", "type") === "OnDelete";
  return isHalted ? 0 : Math.max(0, pods - partitionOf(workload));
}

function fieldsThatRemove(live: ApiObject, next: ApiObject): readonly string[] {
  if (kindOf(live) === "Job.batch") {
    const field = valueAt(next, ["spec", "suspend"]) === true ? "spec.suspend" : "spec.parallelism";
    return parallelism(next) < Math.min(parallelism(live), podCount(live)) ? [field] : NONE;
  }
  const shift = firstOrdinal(next) - firstOrdinal(live);
  if (shift <= 0 && shift + replicas(next) >= replicas(live)) return NONE;
  return [...(replicas(next) < replicas(live) ? ["spec.replicas"] : NONE), ...(shift ? ["spec.ordinals.start"] : NONE)];
}
