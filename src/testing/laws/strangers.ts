// Plays the faults in which somebody else acts on the cluster.
import type { Path } from "../../model/json/json.js";
import { isDefinition } from "../../model/kinds/custom.js";
import type { ApiObject, KubeObject } from "../../model/object.js";
import { describe, refOf } from "../../model/ref.js";
import { RefusedError } from "../cluster/client.js";
import type { Cluster } from "../cluster/types.js";
import { drift, lookAlike, pick } from "../faults/drift.js";
import type { Interference } from "../faults/fault.js";
import { managersOf } from "./ownership.js";
import { keyOfObject, type World } from "./world.js";

const AS_USER = { manager: "user" };

/** Writes an owner as its user would, who falls back to an update where the server refuses to empty a map by apply. */
export function setOwner(cluster: Cluster, manifest: KubeObject): ApiObject {
  try {
    return cluster.apply(manifest, AS_USER);
  } catch (error) {
    const live = cluster.get(manifest);
    if (!(error instanceof RefusedError) || error.status !== 422 || live === undefined) throw error;
    cluster.update({ ...manifest, metadata: live.metadata }, AS_USER);
    return cluster.apply(manifest, AS_USER);
  }
}

/** Runs `act`, which says what it did. What the server refuses did not happen. */
export function meddle<Spec>(world: World<Spec>, act: () => string | undefined): void {
  world.asStranger(() => {
    try {
      const deed = act();
      if (deed !== undefined) world.say(`meanwhile, ${deed}`);
    } catch (error) {
      if (!(error instanceof RefusedError)) throw error;
    }
  });
  world.settle();
}

export function playEvent<Spec>(world: World<Spec>, name: string, spec: Spec): void {
  meddle(world, () => {
    world.check.events?.[name]?.(world.cluster, spec);
    return name;
  });
}

type Tampering = Extract<Interference<unknown>, { kind: "drift" | "look-alike" }>;

export function tamper<Spec>(world: World<Spec>, fault: Tampering): void {
  const { cluster, origins, managers } = world;
  // A Namespace or a CRD would take other people's objects with it.
  const isFairGame = (object: ApiObject): boolean =>
    origins.get(keyOfObject(object))?.by === "reconciler" && object.kind !== "Namespace" && !isDefinition(object);
  const object = pick(cluster.list().filter(isFairGame), fault.object);
  // A copy of a Certificate would fight over the Secret, which no reconciler can help.
  if (object === undefined || (fault.kind === "look-alike" && object.kind === "Certificate")) return;
  const isOurs = (path: Path): boolean => managersOf(object, path).some((manager) => managers.has(manager));
  meddle(world, () => {
    const deed =
      fault.kind === "drift"
        ? drift(cluster, object, fault, isOurs)
        : `creates ${describe(refOf(lookAlike(cluster, object)))}, with the same labels`;
    return deed && `somebody else ${deed}`;
  });
}
