// Four bugs that were reported for the RabbitMQ cluster operator.
import type { Controller } from "kubeplan/testing";
import type { Bug } from "./bug.js";
import { namespace, type Pass, type Store } from "./loop.js";
import { claimSpec, finalizing, gigabytes, keepSet, listClaims, MERGE, readSet, report, isCurrent } from "./steps.js";

/** It stops the StatefulSet of a Store that is going, and takes a later namesake's for it. */
const deletesNamesake: Bug = {
  source: "rabbitmq/cluster-operator#648",
  needsRewind: true,
  operator: (isFixed) => async (pass) => {
    const { name, uid } = pass.store.metadata;
    const stop = async (): Promise<void> => {
      const set = await readSet(pass);
      if (set && (!isFixed || set.metadata?.ownerReferences?.[0]?.uid === uid))
        await pass.apps.deleteNamespacedStatefulSet({ namespace, name });
    };
    if (!(await finalizing(pass, stop))) await keepSet(pass).then(() => report(pass, false));
  },
};

/** A claim template cannot change, so growing means replacing the StatefulSet and patching its claims. */
async function resize(pass: Pass, bug: "any difference" | "only with the StatefulSet" | undefined): Promise<void> {
  const { store, core, apps } = pass;
  const [{ name, uid }, wanted] = [store.metadata, gigabytes(store.spec.storage)];
  const claims = await listClaims(pass, `store=${name}`);
  const sizes = claims.map(({ spec }) => gigabytes(spec?.resources?.requests?.storage));
  const set = await readSet(pass);
  if (store.metadata.deletionTimestamp || (set && set.metadata?.ownerReferences?.[0]?.uid !== uid)) return;
  if (bug !== "any difference" && !(await isCurrent(pass))) return;
  const present = gigabytes(set?.spec?.volumeClaimTemplates?.[0]?.spec?.resources?.requests?.storage);
  const replaces = set !== undefined && (bug === "any difference" ? wanted !== present : wanted > present);
  if (replaces) await apps.deleteNamespacedStatefulSet({ namespace, name });
  if (replaces || bug !== "only with the StatefulSet")
    for (const { metadata } of claims.filter((_, index) => sizes[index]! < wanted))
      await core.patchNamespacedPersistentVolumeClaim(
        { namespace, name: metadata!.name!, body: { spec: claimSpec(store.spec.storage) } },
        MERGE,
      );
  await keepSet(pass);
  await report(pass, sizes.some((size) => size > wanted) && "CannotShrink");
}

const GROWING = { sizes: ["1Gi", "2Gi"], options: () => ({ tolerate: ["CannotShrink"] }) };

/** An older size from its cache counts as a resize. */
const resizesBackwards: Bug = {
  ...GROWING,
  source: "rabbitmq/cluster-operator#653",
  needsRewind: true,
  operator: (isFixed) => (pass) => resize(pass, isFixed ? undefined : "any difference"),
};

/** Once the old StatefulSet is gone, nothing tells it that the claims are still small. */
const forgetsClaims: Bug = {
  ...GROWING,
  source: "rabbitmq/cluster-operator#782",
  options: () => ({
    tolerate: ["CannotShrink"],
    faults: ["crash", "server-error", "spec-change", "watch-drop", "watch-skip"],
  }),
  operator: (isFixed) => (pass) => resize(pass, isFixed ? undefined : "only with the StatefulSet"),
};

const MOST = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "most-replicas" } };
const mostOf = (record: object | undefined, uid = ""): number =>
  Number((record as { data?: Record<string, string> })?.data?.[uid] ?? 0);

/** Notes the most replicas that each Store has asked for, which an operator may never get to see. */
const bookkeeper: Controller = {
  name: "bookkeeper",
  watches: ({ after }) => after?.kind === "Store",
  react: ({ object }, client) => {
    const { metadata, spec } = object as unknown as Store;
    if (spec.replicas > mostOf(client.get(MOST), metadata.uid))
      client.apply({ ...MOST, data: { [metadata.uid]: String(spec.replicas) } });
  },
};

/** It promises never to scale down, but cannot keep to a number that it missed. The corrected one follows the spec. */
const missesScaleUp: Bug = {
  source: "rabbitmq/cluster-operator#758",
  operator: (isFixed) => async (pass) => {
    const { replicas } = pass.store.spec;
    const present = isFixed ? 0 : ((await readSet(pass))?.spec?.replicas ?? 0);
    await keepSet(pass, Math.max(replicas, present));
    await report(pass, replicas < present && "CannotScaleDown");
  },
  options: (isFixed) => ({
    tolerate: ["CannotScaleDown"],
    cluster: { controllers: [bookkeeper] },
    exempt: ({ metadata }) => metadata.name === MOST.metadata.name,
    invariants: {
      "it has the replicas that it promises": (cluster, spec) => {
        const set = cluster.get({ apiVersion: "apps/v1", kind: "StatefulSet", name: "example" });
        const promised = isFixed ? spec.replicas : mostOf(cluster.get(MOST), set?.metadata.ownerReferences?.[0]?.uid);
        return (set?.spec as Store["spec"] | undefined)?.replicas === promised;
      },
    },
  }),
};

export const RABBITMQ = [deletesNamesake, resizesBackwards, missesScaleUp, forgetsClaims];
