// Deployments, StatefulSets and DaemonSets that are updated, scaled, harmed, deleted and made again in mid-rollout.
import type { Dice } from "../dice.js";
import {
  conditionsOf,
  countsOf,
  deleteSomehow,
  harmPod,
  imageOf,
  inOrder,
  lifeOf,
  MIN_READY_SECONDS,
  playKubelet,
  showPods,
  template,
  type Stage,
  type Story,
} from "./stage.js";

const IMAGES = ["app:1", "app:1", "app:2", "app:2", "app:3", "bad:1"];

/** Mostly the kubelet acts. A change of the spec changes one or two of the fields that `choose` gives. */
function stepsOf(kind: string, choose: (dice: Dice) => any, fixed: (setting: Dice) => object): Story["step"] {
  const plural = `${kind.toLowerCase()}s`;
  const last = new WeakMap<Stage, object>();
  return async (stage, dice, index, setting) => {
    const moved = dice.chance(0.8) ? await playKubelet(stage, dice) : undefined;
    if (moved !== undefined) return moved;
    if (index > 0 && dice.chance(0.1)) return deleteSomehow(stage, dice, plural);
    if (index > 0 && dice.chance(0.2)) return harmPod(stage, dice);
    const fresh = choose(dice);
    const changed = [dice.pick(...Object.keys(fresh)), dice.pick("template", "replicas")];
    const chosen = { ...fresh, ...last.get(stage), ...Object.fromEntries(changed.map((key) => [key, fresh[key]])) };
    last.set(stage, chosen);
    const spec = { selector: { matchLabels: { app: "app" } }, ...fixed(setting), ...chosen };
    const metadata = { name: "app", annotations: { note: imageOf(chosen.template) } };
    const code = await stage.apply(plural, { apiVersion: "apps/v1", kind, metadata, spec });
    return `apply ${JSON.stringify({ ...spec, selector: undefined, volumeClaimTemplates: undefined, template: imageOf(spec.template) })}: ${code}`;
  };
}

const common = (setting: Dice): object => ({
  minReadySeconds: setting.pick(0, MIN_READY_SECONDS),
  revisionHistoryLimit: setting.pick(0, 1, 10),
});
const isObserved = ({ metadata, status }: any): boolean => metadata.generation === status.observedGeneration;

/** While a set is being deleted, its controller and the garbage collector race to make and delete its revisions. */
async function showRevisions(
  stage: Stage,
  sets: any[],
): Promise<{ shown: string[]; imageAt: (name: string) => unknown }> {
  const all = sets[0]?.metadata.deletionTimestamp ? [] : await stage.list("controllerrevisions");
  const imageIn = (revision: any): unknown => revision && imageOf(revision.data.spec.template);
  return {
    shown: inOrder(
      all.map((each) => [imageIn(each), each.revision, each.metadata.annotations?.note, lifeOf(each)].join(" ")),
    ),
    imageAt: (name) => imageIn(all.find(({ metadata }) => metadata.name === name)),
  };
}

/** The reason of a rollout under way depends on how the controller's syncs fall. So does its end, while no Pod counts. */
function progressOf(deployment: any): string[] {
  const isEmptied = deployment.spec.strategy.type === "Recreate" && !deployment.status.replicas;
  return conditionsOf(deployment)
    .filter((text) => !isEmptied || !text.startsWith("Progressing"))
    .map((text) => text.replace(/(?:True|Unknown) (?:\w+Created|\w+Updated|Found\w+|\w+Resumed)/, "under way"));
}

export const deployments: Story = {
  name: "Deployment",
  steps: 30,
  step: stepsOf(
    "Deployment",
    (dice) => ({
      template: template(dice.pick(...IMAGES)),
      replicas: dice.pick(0, 1, 2, 2, 3, 4),
      paused: dice.chance(0.15),
    }),
    (setting) => ({
      ...common(setting),
      progressDeadlineSeconds: 2 * MIN_READY_SECONDS,
      strategy: setting.pick(
        { type: "Recreate" },
        { type: "RollingUpdate" },
        { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } },
        { rollingUpdate: { maxSurge: "50%", maxUnavailable: "50%" } },
      ),
    }),
  ),
  show: async (stage) => ({
    deployments: (await stage.list("deployments")).map((each) => [
      lifeOf(each),
      isObserved(each),
      each.metadata.annotations["deployment.kubernetes.io/revision"],
      countsOf(each, "replicas updatedReplicas readyReplicas availableReplicas unavailableReplicas"),
      progressOf(each),
    ]),
    sets: inOrder(
      (await stage.list("replicasets")).map((each) => {
        const { note, "deployment.kubernetes.io/revision": revision } = each.metadata.annotations;
        return [imageOf(each.spec.template), each.spec.replicas, revision, note, lifeOf(each)].join(" ");
      }),
    ),
    pods: await showPods(stage),
  }),
};

const CLAIM = {
  metadata: { name: "data", labels: { own: "label" } },
  spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
};

export const statefulSets: Story = {
  name: "StatefulSet",
  steps: 30,
  step: stepsOf(
    "StatefulSet",
    (dice) => ({
      template: template(dice.pick(...IMAGES)),
      replicas: dice.pick(0, 1, 2, 2, 3, 3),
      updateStrategy: dice.pick(
        { type: "OnDelete" },
        { type: "RollingUpdate" },
        ...[0, 0, 1, 2].map((partition) => ({ type: "RollingUpdate", rollingUpdate: { partition } })),
      ),
      persistentVolumeClaimRetentionPolicy: {
        whenDeleted: dice.pick("Retain", "Delete"),
        whenScaled: dice.pick("Retain", "Delete"),
      },
    }),
    (setting) => ({
      ...common(setting),
      podManagementPolicy: setting.pick("OrderedReady", "OrderedReady", "Parallel"),
      ordinals: setting.pick(undefined, undefined, undefined, { start: 1 }),
      volumeClaimTemplates: [CLAIM],
    }),
  ),
  show: async (stage) => {
    const sets = await stage.list("statefulsets");
    const { shown, imageAt } = await showRevisions(stage, sets);
    return {
      sets: sets.map((each) => [
        lifeOf(each),
        isObserved(each),
        countsOf(each, "replicas currentReplicas updatedReplicas readyReplicas availableReplicas"),
        [each.status.currentRevision, each.status.updateRevision].map(imageAt),
      ]),
      revisions: shown,
      pods: await showPods(stage),
      claims: (await stage.list("persistentvolumeclaims")).map((each) =>
        [each.metadata.name, ...inOrder(Object.keys(each.metadata.labels)), lifeOf(each)].join(" "),
      ),
    };
  },
};

/** Random histories seldom delete a set while the claims of its waiting surplus Pods belong to those Pods. */
export const scaleDowns: Story = {
  name: "ScaleDown",
  steps: 10,
  step: async (stage, dice, index) => {
    if (index === 5) return deleteSomehow(stage, dice, "statefulsets");
    if (index !== 0 && index !== 4) return `${await playKubelet(stage, dice)}`;
    const spec = {
      replicas: index === 0 ? 3 : 0,
      selector: { matchLabels: { app: "app" } },
      template: template("app:1"),
      volumeClaimTemplates: [CLAIM],
      persistentVolumeClaimRetentionPolicy: { whenScaled: "Delete" },
    };
    const set = { apiVersion: "apps/v1", kind: "StatefulSet", metadata: { name: "app" }, spec };
    return `apply ${spec.replicas} replicas: ${await stage.apply("statefulsets", set)}`;
  },
  show: statefulSets.show,
};

export const daemonSets: Story = {
  name: "DaemonSet",
  steps: 16,
  step: stepsOf(
    "DaemonSet",
    (dice) => ({ template: template(dice.pick(...IMAGES)) }),
    (setting) => ({
      ...common(setting),
      updateStrategy: setting.pick({ type: "OnDelete" }, {}, {}, { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } }),
    }),
  ),
  show: async (stage) => {
    const sets = await stage.list("daemonsets");
    return {
      sets: sets.map((each) => [
        lifeOf(each),
        isObserved(each),
        countsOf(
          each,
          "desiredNumberScheduled currentNumberScheduled updatedNumberScheduled numberReady numberAvailable",
        ),
      ]),
      revisions: (await showRevisions(stage, sets)).shown,
      pods: await showPods(stage),
    };
  },
};
