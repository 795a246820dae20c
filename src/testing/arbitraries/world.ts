// Everything that `checkLaws` needs to try blueprints, except the reconciler.
import type { LawOptions } from "../laws/types.js";
import { blueprints, ownerFor, type Blueprint, type OwnerKind } from "./blueprints.js";
import type { PartName } from "./parts.js";
import { CLUSTER, FORMER, leaveTraces, OBJECTS, REGISTRY } from "./surroundings.js";

export function blueprintWorld(
  parts?: readonly PartName[],
  kind: OwnerKind = "App",
): Omit<LawOptions<Blueprint>, "reconcile"> {
  return {
    specs: blueprints(parts),
    owner: (blueprint) => ownerFor(blueprint, kind),
    secondOwner: (blueprint) => ownerFor(blueprint, kind, "two"),
    objects: OBJECTS,
    cluster: CLUSTER,
    setup: (cluster, blueprint) => leaveTraces(cluster, blueprint.succeeds && ownerFor(blueprint, kind)),
    events:
      parts?.includes("web") === false ? {} : { "the pull secret is deleted": (cluster) => cluster.delete(REGISTRY) },
    retired: [FORMER],
    // Which of two owners gets an object that both want depends on who came first.
    tolerate: ["immutable", "in-use", "empty-set", "other-set", "not-ours"],
  };
}
