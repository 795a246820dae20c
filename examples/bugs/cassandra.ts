// Three bugs that were reported for Instaclustr's Cassandra operator. Here it makes its Pods and claims itself.
import type { ClusterOptions } from "kubeplan/testing";
import type { Bug } from "./bug.js";
import { namespace, type Pass } from "./loop.js";
import {
  claimSpec,
  containers,
  deleteClaims,
  finalizing,
  ignoring,
  isCurrent,
  labelsOf,
  listClaims,
  ordinalOf,
  ownedBy,
  report,
} from "./steps.js";

const STOPPING = "example.com/stopping";

/** A Pod takes half a minute to stop, as it would on a node. */
const cluster: ClusterOptions = {
  admission: [
    (object, live) =>
      object.kind === "Pod" && !live
        ? { ...object, metadata: { ...object.metadata, finalizers: [STOPPING] } }
        : undefined,
  ],
  controllers: [
    {
      name: "kubelet",
      delayMs: 30_000,
      watches: ({ before, after }) =>
        after?.kind === "Pod" && Boolean(after.metadata.deletionTimestamp) && !before?.metadata.deletionTimestamp,
      react: ({ object }, client) => void client.patch(object, { metadata: { finalizers: null } }),
    },
  ],
};

/** Each member is a Pod and a claim of the same name. With `sweeps`, a claim goes once its member is neither wanted nor there. */
async function keepMembers(pass: Pass, sweeps: boolean): Promise<void> {
  const { store, core } = pass;
  if (store.metadata.deletionTimestamp || !(await isCurrent(pass))) return;
  const labelSelector = `store-uid=${store.metadata.uid}`;
  const [claims, { items: pods }] = [
    await listClaims(pass, labelSelector),
    await core.listNamespacedPod({ namespace, labelSelector }),
  ];
  const has = (objects: typeof claims | typeof pods, ordinal: number): boolean =>
    objects.some((each) => ordinalOf(each) === ordinal);
  for (let ordinal = 0; ordinal < store.spec.replicas; ordinal++) {
    const metadata = {
      name: `${store.metadata.name}-${ordinal}`,
      labels: labelsOf(store),
      ownerReferences: ownedBy(store),
    };
    if (!has(claims, ordinal))
      await core
        .createNamespacedPersistentVolumeClaim({ namespace, body: { metadata, spec: claimSpec(store.spec.storage) } })
        .catch(ignoring(409));
    if (!has(pods, ordinal))
      await core.createNamespacedPod({ namespace, body: { metadata, spec: { containers } } }).catch(ignoring(409));
  }
  for (const pod of pods)
    if (ordinalOf(pod) >= store.spec.replicas && !pod.metadata?.deletionTimestamp)
      await core.deleteNamespacedPod({ namespace, name: pod.metadata!.name! });
  if (sweeps)
    await deleteClaims(
      pass,
      claims.filter((claim) => ordinalOf(claim) >= store.spec.replicas && !has(pods, ordinalOf(claim))),
    );
  await report(pass, false);
}

async function deleteClaimsOfStoppingPods(pass: Pass): Promise<void> {
  const stopping = pass.pods.filter(({ metadata }) => metadata?.deletionTimestamp).map(ordinalOf);
  const claims = await listClaims(pass, `store-uid=${pass.store.metadata.uid}`);
  await deleteClaims(
    pass,
    claims.filter((claim) => stopping.includes(ordinalOf(claim)) && ordinalOf(claim) >= pass.store.spec.replicas),
  );
}

/** It deletes a claim when it sees the Pod stopping, and may never see that. */
const missesStoppingPod: Bug = {
  source: "instaclustr/cassandra-operator#398",
  options: () => ({ cluster }),
  operator: (isFixed) => async (pass) => {
    if (!isFixed) await deleteClaimsOfStoppingPods(pass);
    await keepMembers(pass, isFixed);
  },
};

/** It finds the claims of a datacenter that is going by a label that a later one has too. */
const claimsByLabel: Bug = {
  source: "instaclustr/cassandra-operator#402",
  needsRewind: true,
  options: () => ({ cluster }),
  operator: (isFixed) => async (pass) => {
    const { name, uid } = pass.store.metadata;
    const cleanUp = async (): Promise<void> =>
      deleteClaims(pass, await listClaims(pass, `store=${name}${isFixed ? `,store-uid=${uid}` : ""}`));
    if (!(await finalizing(pass, cleanUp))) await keepMembers(pass, true);
  },
};

/** Its cache shows a Pod stopping whose successor has the claim by now. */
const trustsStoppingPod: Bug = {
  source: "instaclustr/cassandra-operator#407",
  needsRewind: true,
  options: () => ({ cluster }),
  operator: (isFixed) => async (pass) => {
    if (!isFixed) await deleteClaimsOfStoppingPods(pass);
    await keepMembers(pass, true);
  },
};

export const CASSANDRA = [missesStoppingPod, claimsByLabel, trustsStoppingPod];
