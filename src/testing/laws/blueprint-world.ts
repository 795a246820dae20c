import {
  blueprints,
  inWords,
  ownerFor,
  PART_NAMES,
  type Blueprint,
  type OwnerKind,
} from "../arbitraries/blueprints.js";
import { BAD_RENDERS, desiredBy, RENDER } from "../arbitraries/desired-by.js";
import { addFormerManagers, CLUSTER, FORMER, LEASED, OBJECTS, REGISTRY, TENANCY } from "../arbitraries/fixtures.js";
import type { PartName } from "../arbitraries/parts.js";
import { isStateful, settingsOf } from "../arbitraries/stateful/settings.js";
import * as surroundings from "../arbitraries/stateful/surroundings.js";
import { serverCalls } from "../arbitraries/stateful/outside.js";
import type { LawOptions } from "./types.js";

type BlueprintWorld = Omit<LawOptions<Blueprint>, "reconcile">;
type Events = NonNullable<BlueprintWorld["events"]>;

/** Every option that `checkLaws` needs to try blueprints, except the reconciler. Default: all parts, and an App. */
export function blueprintWorld(parts: readonly PartName[] = PART_NAMES, kind: OwnerKind = "App"): BlueprintWorld {
  const world: BlueprintWorld = {
    specs: blueprints(parts),
    owner: (blueprint) => ownerFor(blueprint, kind),
    secondOwner: (blueprint) => ownerFor(blueprint, kind, "two"),
    render: desiredBy,
    describe: inWords,
    objects: kind === "Tenant" ? [...OBJECTS, ...TENANCY] : OBJECTS,
    cluster: CLUSTER,
    setup: (cluster, blueprint) => addFormerManagers(cluster, blueprint.succeeds && ownerFor(blueprint, kind)),
    events: parts.includes("web") ? { "the pull secret is deleted": (cluster) => cluster.delete(REGISTRY) } : {},
    retired: [FORMER],
    // Which of two owners gets an object that both want depends on who came first.
    tolerate: ["immutable", "in-use", "empty-set", "still-needed", "other-set", "not-ours"],
  };
  return parts.some(isStateful) ? withPodsAndData(world, parts, kind) : world;
}

function withPodsAndData(world: BlueprintWorld, parts: readonly PartName[], kind: OwnerKind): BlueprintWorld {
  const owner = ownerFor({ parts: {} }, kind);
  const badRender =
    (how: string): Events[string] =>
    (cluster) => {
      const annotate = (value: string | null): unknown =>
        cluster.get(owner) && cluster.patch(owner, { metadata: { annotations: { [RENDER]: value } } });
      annotate(how);
      return () => annotate(null);
    };
  const ifAny = (part: PartName, events: Events): Events => (parts.includes(part) ? events : {});
  return {
    ...world,
    preset: "hostile",
    calls: serverCalls,
    objects: [
      ...(world.objects ?? []),
      ...surroundings.STATEFUL_OBJECTS,
      ...(kind === "Tenant" ? surroundings.usersSecrets(LEASED) : []),
    ],
    cluster: {
      ...CLUSTER,
      admission: [...(CLUSTER.admission ?? []), surroundings.dropsField, surroundings.deniesAndQuotes],
      controllers: [...(CLUSTER.controllers ?? []), surroundings.reporter],
      delaysMs: { definitions: 30 },
      pods: surroundings.PODS,
    },
    setup: (cluster, blueprint) => {
      world.setup?.(cluster, blueprint);
      surroundings.addPredecessors(cluster, settingsOf(blueprint.parts), ownerFor(blueprint, kind));
    },
    events: {
      ...world.events,
      ...Object.fromEntries(BAD_RENDERS.map((how) => [`the render ${how}`, badRender(how)])),
      ...ifAny("licence", {
        "the licence is renewed": (cluster) => surroundings.renewLicence(cluster, owner.metadata.namespace),
      }),
      ...ifAny("cookie", {
        "the licence is deleted": (cluster) => surroundings.withdrawLicence(cluster, owner.metadata.namespace),
      }),
      ...ifAny("volumes", { "a claim is deleted while its pod runs": surroundings.deleteClaimInUse }),
      ...ifAny("backup", {
        "the owner's finalizers lose their manager": (cluster) => surroundings.disownFinalizers(cluster, owner),
      }),
      ...ifAny("report", { "the next report is due": surroundings.waitForReport }),
      ...ifAny("drain", {
        "the surplus shards are drained": (cluster, spec) =>
          surroundings.drainShards(cluster, settingsOf(spec.parts), owner.metadata),
      }),
    },
    exempt: surroundings.dependsOnHistory,
    // A hold lasts until a shard is drained, a pause keeps an earlier spec's work, a broken pod stays broken, and an earlier
    // owner's Backup is in the way of its namesake's. A controller that is not given the `calls` cannot make them.
    tolerate: [...(world.tolerate ?? []), "held", "paused", "declined", "not-ready", "cannot-finalize", "cannot-call"],
  };
}
