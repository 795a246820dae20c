import { stringAt, valueAt } from "../../../model/json/json.js";
import { isTerminating } from "../../../model/object.js";
import { CLAIM_PROTECTION, VOLUME_PROTECTION } from "../admission.js";
import { isScheduled } from "../pod-state.js";
import { claimsOf, select, indexKey } from "../storage.js";
import { alive, dropFinalizer, is, type Builtin } from "./builtin.js";

const CLAIM = "PersistentVolumeClaim";

/** Holds a terminating claim while a Pod uses it, and a terminating volume while it is bound. */
export const claimProtection: Builtin = {
  name: "claim-protection",
  watches: ({ after, object }) =>
    after === undefined
      ? is(object, "Pod")
      : isTerminating(after) && (is(after, CLAIM) || is(after, "PersistentVolume")),
  react: ({ object }, client, server) => {
    const { namespace } = object.metadata;
    if (object.kind === "PersistentVolume") {
      const volume = client.get(object);
      const free = volume !== undefined && isTerminating(volume) && stringAt(volume, "status", "phase") !== "Bound";
      return free ? dropFinalizer(client, volume, VOLUME_PROTECTION) : undefined;
    }
    for (const name of object.kind === "Pod" ? claimsOf(object) : [object.metadata.name]) {
      const claim = client.get({ apiVersion: "v1", kind: CLAIM, namespace, name });
      const users = [...select(server.storage, "", indexKey.naming(CLAIM, namespace, name))];
      // Where Pods get a node, one that has none yet holds no claim.
      const unused = server.hasNode ? !users.some(isScheduled) : users.length === 0;
      if (claim !== undefined && isTerminating(claim) && unused) dropFinalizer(client, claim, CLAIM_PROTECTION);
    }
  },
};

/** Stands in for a provisioner: every claim is bound, and has what it asks for. */
export const claimBinder: Builtin = {
  name: "claim-binder",
  watches: ({ after }) => after !== undefined && is(after, CLAIM),
  react: ({ object }, client) => {
    const claim = alive(client, object);
    if (claim === undefined) return;
    if (stringAt(claim, "spec", "volumeName") === undefined) {
      client.patch(claim, { spec: { volumeName: `pvc-${claim.metadata.uid}` } });
    }
    const status = {
      phase: "Bound",
      accessModes: valueAt(claim, ["spec", "accessModes"]),
      capacity: valueAt(claim, ["spec", "resources", "requests"]),
    };
    client.patch(claim, { status }, { subresource: "status" });
  },
};
