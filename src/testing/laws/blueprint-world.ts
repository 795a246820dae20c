import { blueprints, ownerFor, type Blueprint, type OwnerKind } from "../arbitraries/blueprints.js";
import { addFormerManagers, CLUSTER, FORMER, OBJECTS, REGISTRY } from "../arbitraries/fixtures.js";
import type { PartName } from "../arbitraries/parts.js";
import type { LawOptions } from "./types.js";

/** Every option that `checkLaws` needs to try blueprints, except the reconciler. Default: all parts, and an App. */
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
    setup: (cluster, blueprint) => addFormerManagers(cluster, blueprint.succeeds && ownerFor(blueprint, kind)),
    events:
      parts?.includes("web") === false ? {} : { "the pull secret is deleted": (cluster) => cluster.delete(REGISTRY) },
    retired: [FORMER],
    // Which of two owners gets an object that both want depends on who came first.
    tolerate: ["immutable", "in-use", "empty-set", "other-set", "not-ours"],
  };
}
