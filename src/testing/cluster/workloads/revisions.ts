// The ControllerRevisions in which a StatefulSet or a DaemonSet keeps its earlier templates.
import { withKeys } from "../../../model/json/copy.js";
import { equal, numberAt, objectAt, type JsonObject } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import { RefusedError } from "../client.js";
import type { SyncContext } from "../sync.js";
import { claimDependents, controlledBy, hashOf, labelsOf, templateOf, tryCreate } from "./dependents.js";

/** The label by which a Pod names its revision. */
export const REVISION_LABEL = "controller-revision-hash";

const CONTROLLER_REVISION = { group: "apps", kind: "ControllerRevision" };

export interface Revisions {
  /** The revision of the workload's present template. */
  readonly latest: ApiObject;
  /** The others, oldest first. */
  readonly earlier: readonly ApiObject[];
}

const numberOf = (revision: ApiObject | undefined): number => numberAt(revision, "revision") ?? 0;

export function templateIn(revision: ApiObject): JsonObject {
  return withKeys(objectAt(revision, "data", "spec", "template") ?? {}, { $patch: undefined });
}

/** Records the present template if it is new. A template that the workload had before gets its old revision back. */
export function revisionsOf(context: SyncContext, workload: ApiObject, hashLabel: string): Revisions {
  const template = templateOf(workload);
  const all = claimDependents(context, workload, CONTROLLER_REVISION).toSorted((a, b) => numberOf(a) - numberOf(b));
  const known = all.findLast((each) => equal(templateIn(each), template));
  const earlier = all.filter((each) => each !== known);
  const revision = numberOf(all.at(-1)) + 1;
  if (known !== undefined)
    return { latest: known === all.at(-1) ? known : context.client.patch(known, { revision }), earlier };

  const { name, namespace, annotations } = workload.metadata;
  const hash = hashOf(template);
  const labels = { ...labelsOf(template), [hashLabel]: hash };
  const wanted: ApiObject = {
    apiVersion: "apps/v1",
    kind: "ControllerRevision",
    metadata: { name: `${name}-${hash}`, namespace, labels, annotations, ownerReferences: [controlledBy(workload)] },
    data: { spec: { template: { ...template, $patch: "replace" } } },
    revision,
  };
  // The garbage collector would delete a revision of a workload that is going, again and again.
  const created = isTerminating(workload) ? wanted : tryCreate(context.client, wanted);
  return { latest: created instanceof RefusedError ? wanted : created, earlier };
}

/** The oldest of these revisions, for which `revisionHistoryLimit` has no room. */
export function beyondHistoryLimit(workload: ApiObject, revisions: readonly ApiObject[]): ApiObject[] {
  return revisions.slice(0, Math.max(0, revisions.length - (numberAt(workload, "spec", "revisionHistoryLimit") ?? 10)));
}
