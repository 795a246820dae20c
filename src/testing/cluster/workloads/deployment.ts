// A Deployment keeps one ReplicaSet for each template that it has had.
import { within, withKeys } from "../../../model/json/copy.js";
import { equal, numberAt, objectAt, type JsonObject } from "../../../model/json/json.js";
import { isTerminating, type ApiObject, type Labels } from "../../../model/object.js";
import { RefusedError } from "../client.js";
import { hasFinished, POD } from "../pod-state.js";
import { setStatus, type Sync, type SyncContext } from "../sync.js";
import {
  claimDependents,
  controlledBy,
  dependentsOf,
  hashOf,
  oldestFirst,
  templateOf,
  tryCreate,
} from "./dependents.js";
import { isPaused, isRolledOut, reportDeployment } from "./deployment-status.js";
import { replicasOf } from "./replica-set.js";
import {
  counted,
  recreates,
  rescaled,
  rolled,
  roomForNewest,
  sizeAnnotations,
  wasScaled,
  type Sizes,
} from "./rollout.js";

const REPLICA_SET = { group: "apps", kind: "ReplicaSet" };
const TEMPLATE_HASH = "pod-template-hash";
const REVISION = "deployment.kubernetes.io/revision";
const NOT_COPIED =
  /^(?:kubectl\.kubernetes\.io\/last-applied-configuration|deployment\.kubernetes\.io\/(?:revision|revision-history|desired-replicas|max-replicas))$/;

const revisionOf = ({ metadata }: ApiObject): number => Number(metadata.annotations?.[REVISION]) || 0;

function withHash(template: JsonObject, hash: string | undefined): JsonObject {
  return within(template, ["metadata", "labels"], (labels) => withKeys(labels, { [TEMPLATE_HASH]: hash }));
}

export const syncDeployment: Sync = (deployment, context) => {
  const template = withHash(templateOf(deployment), undefined);
  const isNewest = (set: ApiObject): boolean => equal(withHash(templateOf(set), undefined), template);
  const found = claimDependents(context, deployment, REPLICA_SET).toSorted(oldestFirst);
  const newest = found.find(isNewest);
  const older = found.filter((set) => set !== newest);
  if (!isTerminating(deployment)) advance(context, deployment, newest, older);

  const sets = dependentsOf(context, deployment, REPLICA_SET).toSorted(oldestFirst);
  const current = sets.find(isNewest);
  const lookAgainMs = reportDeployment(context, deployment, current, sets, current !== undefined && !newest);
  const isDone =
    isRolledOut(context.client.get(deployment) ?? deployment) && !awaitsOldPods(context, deployment, older);
  if ((isDone || isPaused(deployment)) && !isTerminating(deployment)) trimHistory(context, deployment, older);
  return lookAgainMs;
};

function awaitsOldPods(context: SyncContext, deployment: ApiObject, older: readonly ApiObject[]): boolean {
  const runs = (set: ApiObject): boolean => replicasOf(set) > 0 || !dependentsOf(context, set, POD).every(hasFinished);
  return recreates(deployment) && older.some(runs);
}

/** Takes one step. The change of a ReplicaSet then brings the Deployment back for the next. */
function advance(
  context: SyncContext,
  deployment: ApiObject,
  newest: ApiObject | undefined,
  older: readonly ApiObject[],
): void {
  const revision = Math.max(0, ...older.map(revisionOf)) + 1;
  if (newest !== undefined) markAsNewest(context, deployment, newest, Math.max(revision, revisionOf(newest)));
  const resize = (sizes: Sizes): void => {
    for (const [set, replicas] of sizes) {
      const annotations = sizeAnnotations(deployment);
      if (replicas !== replicasOf(set) || wasScaled(deployment, set))
        context.client.patch(set, { metadata: { annotations }, spec: { replicas } });
    }
  };
  const all = newest === undefined ? older : [...older, newest];
  if (isPaused(deployment) || all.some((set) => wasScaled(deployment, set)))
    return resize(rescaled(deployment, newest, all));

  if (recreates(deployment)) {
    resize(new Map(older.map((set) => [set, 0])));
    if (awaitsOldPods(context, deployment, older)) return;
    if (newest !== undefined) return resize(new Map([[newest, replicasOf(deployment)]]));
  }
  if (newest === undefined) createReplicaSet(context, deployment, revision, roomForNewest(deployment, older));
  else resize(rolled(deployment, newest, older));
}

function annotationsFor({ metadata }: ApiObject, revision: number): Labels {
  const copied = Object.entries(metadata.annotations ?? {}).filter(([key]) => !NOT_COPIED.test(key));
  return { ...Object.fromEntries(copied), [REVISION]: String(revision) };
}

function markAsNewest({ client }: SyncContext, deployment: ApiObject, set: ApiObject, revision: number): void {
  const annotations = { ...set.metadata.annotations, ...annotationsFor(deployment, revision) };
  const minReadySeconds = numberAt(deployment, "spec", "minReadySeconds");
  if (!equal(annotations, set.metadata.annotations) || minReadySeconds !== numberAt(set, "spec", "minReadySeconds"))
    client.patch(set, { metadata: { annotations }, spec: { minReadySeconds: minReadySeconds ?? null } });
  // Through the status, so that the annotation does not count as a new generation.
  if (revisionOf(deployment) !== revision)
    client.patch(
      deployment,
      { metadata: { annotations: { [REVISION]: String(revision) } } },
      { subresource: "status" },
    );
}

function createReplicaSet(
  { client, server }: SyncContext,
  deployment: ApiObject,
  revision: number,
  replicas: number,
): void {
  const collisions = numberAt(deployment, "status", "collisionCount") ?? 0;
  const hash = hashOf(templateOf(deployment), collisions);
  const template = withHash(templateOf(deployment), hash);
  const selector = within(objectAt(deployment, "spec", "selector") ?? {}, ["matchLabels"], (labels) =>
    withKeys(labels, { [TEMPLATE_HASH]: hash }),
  );
  const created = tryCreate(client, {
    apiVersion: "apps/v1",
    kind: "ReplicaSet",
    metadata: {
      name: `${deployment.metadata.name.slice(0, 242)}-${hash}`,
      namespace: deployment.metadata.namespace,
      labels: objectAt(template, "metadata", "labels") as Labels,
      annotations: { ...annotationsFor(deployment, revision), ...sizeAnnotations(deployment) },
      ownerReferences: [controlledBy(deployment)],
    },
    spec: { replicas, minReadySeconds: numberAt(deployment, "spec", "minReadySeconds"), selector, template },
  });
  if (created instanceof RefusedError && created.reason === "AlreadyExists")
    setStatus(server, deployment, { collisionCount: collisions + 1 });
}

function trimHistory({ client }: SyncContext, deployment: ApiObject, older: readonly ApiObject[]): void {
  const kept = older.filter((set) => !isTerminating(set)).toSorted((a, b) => revisionOf(b) - revisionOf(a));
  for (const set of kept.slice(numberAt(deployment, "spec", "revisionHistoryLimit") ?? Infinity))
    if (replicasOf(set) === 0 && counted([set], "replicas") === 0) client.delete(set);
}
