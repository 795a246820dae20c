// Two bugs that were reported for the ZooKeeper operator, and one of the same kind for CassKop.
import type { Bug } from "./bug.js";
import { deleteClaims, finalizing, isCurrent, keepSet, listClaims, ordinalOf, report } from "./steps.js";

/** It finds the claims of a Store that is going by the Store's name, which a later one has too. */
const claimsByName: Bug = {
  source: "pravega/zookeeper-operator#312",
  needsRewind: true,
  operator: (isFixed) => async (pass) => {
    const { name, uid } = pass.store.metadata;
    const cleanUp = async (): Promise<void> =>
      deleteClaims(pass, await listClaims(pass, isFixed ? `store-uid=${uid}` : `store=${name}`));
    if (!(await finalizing(pass, cleanUp))) await keepSet(pass).then(() => report(pass, false));
  },
};

/** It deletes the claims beyond the number of replicas, and takes that number from its cache. */
const staleScaleDown: Bug = {
  source: "pravega/zookeeper-operator#314",
  needsRewind: true,
  operator: (isFixed) => async (pass) => {
    const { metadata, spec } = pass.store;
    await keepSet(pass);
    const surplus = (await listClaims(pass, `store-uid=${metadata.uid}`)).filter(
      (claim) => ordinalOf(claim) >= spec.replicas,
    );
    if (surplus.length > 0 && (!isFixed || (await isCurrent(pass)))) await deleteClaims(pass, surplus);
    await report(pass, false);
  },
};

/** It works out the names of the claims from the spec of a Store that is going. */
const claimsFromSpec: Bug = {
  source: "Orange-OpenSource/casskop#316",
  needsRewind: true,
  operator: (isFixed) => async (pass) => {
    const { metadata, spec } = pass.store;
    const claims = Array.from({ length: spec.replicas }, (_, ordinal) => ({
      metadata: { name: `data-${metadata.name}-${ordinal}` },
    }));
    const cleanUp = async (): Promise<void> => deleteClaims(pass, !isFixed || (await isCurrent(pass)) ? claims : []);
    if (!(await finalizing(pass, cleanUp))) await keepSet(pass).then(() => report(pass, false));
  },
};

export const ZOOKEEPER = [claimsByName, staleScaleDown, claimsFromSpec];
