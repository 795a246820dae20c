// Plays the faults in which somebody else acts on the cluster.
import { SET_ID, setOf } from "../../model/format.js";
import type { Path } from "../../model/json/json.js";
import { isDefinition } from "../../model/kinds/custom.js";
import type { ApiObject, KubeObject } from "../../model/object.js";
import { describe, refOf } from "../../model/ref.js";
import { RefusedError, unlessRefused } from "../cluster/client.js";
import { PERMANENT_NAMESPACES } from "../cluster/server.js";
import type { Cluster } from "../cluster/types.js";
import { drift, lookAlike, pick } from "../faults/drift.js";
import { fail, failProbe, isReadyPod, isRunningJob, runsPods } from "../faults/failures.js";
import type { Deletion, Interference, Meddling } from "../faults/fault.js";
import { addFinalizer } from "../faults/finalizer.js";
import { meddle } from "../faults/meddling.js";
import { restoreElsewhere, restoreInPlace } from "../faults/restore.js";
import { isCreateOnly } from "./by-design.js";
import { managersOf } from "./ownership.js";
import { keyOfObject, type World } from "./world.js";

const AS_USER = { manager: "user" };

/** Applies an owner as its user would. Where the server refuses to empty a map by apply, an update comes first. */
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

export function deletionInWords(deletion: Deletion): string {
  if (deletion === "Namespace") return "the owner's namespace is deleted";
  return `the owner is deleted ${deletion === "Orphan" ? "with the orphan policy" : `in the ${deletion.toLowerCase()}`}`;
}

/** Returns how it was deleted. An owner whose namespace cannot be deleted goes in the background instead. */
export function deleteOwner<Spec>(world: World<Spec>, manifest: KubeObject, asked: Deletion): Deletion {
  const { cluster } = world;
  const name = cluster.get(manifest)?.metadata.namespace ?? "default";
  const deletion = asked === "Namespace" && PERMANENT_NAMESPACES.has(name) ? "Background" : asked;
  world.log(deletionInWords(deletion));
  world.witness?.ownerDeleted(deletion);
  world.asOthers(() =>
    deletion === "Namespace"
      ? cluster.delete({ apiVersion: "v1", kind: "Namespace", name })
      : cluster.delete(manifest, { propagationPolicy: deletion }),
  );
  return deletion;
}

/** Runs `act` as somebody else, and logs the description that it returns. A refused write is ignored. */
export function interfereWith<Spec>(world: World<Spec>, act: () => string | undefined): void {
  world.asOthers(() => {
    const description = unlessRefused(act);
    if (description !== undefined) world.log(`meanwhile, ${description}`);
  });
  world.settle();
}

/** Returns what undoes the event, if it lasts only as long as the faults. */
export function playEvent<Spec>(world: World<Spec>, name: string, spec: Spec): (() => void) | undefined {
  let undo: unknown;
  interfereWith(world, () => {
    undo = world.check.events?.[name]?.(world.cluster, spec);
    return name;
  });
  if (typeof undo !== "function") return undefined;
  return () =>
    interfereWith(world, () => {
      (undo as () => unknown)();
      return `this ends: ${name}`;
    });
}

/** Deleting a Namespace or a CRD would delete other people's objects too, and nobody watches what a call has made. */
function mayBeEdited<Spec>(object: ApiObject, { origins }: World<Spec>): boolean {
  const origin = origins.get(keyOfObject(object));
  return origin?.by === "reconciler" && !origin.isOutside && object.kind !== "Namespace" && !isDefinition(object);
}

/** Somebody acts on a member, or on a pod or a claim. */
export function meddleWith<Spec>(world: World<Spec>, fault: Meddling): void {
  const isFair = (object: ApiObject): boolean => {
    const { by } = world.origins.get(keyOfObject(object)) ?? {};
    if (by === "controller") return object.kind === "Pod" || object.kind === "PersistentVolumeClaim";
    return mayBeEdited(object, world);
  };
  interfereWith(world, () => {
    const description = meddle(world.cluster, world.cluster.list().filter(isFair), fault);
    return description && `somebody else ${description}`;
  });
}

export function delay<Spec>(world: World<Spec>, seconds: number): void {
  world.log(`meanwhile, ${seconds} seconds pass`);
  const endMs = world.nowMs + seconds * 1000;
  while (world.nowMs < endMs) world.settle(Math.max(1, Math.min(world.nextReactionMs, endMs) - world.nowMs));
}

type EditOrCopy = Extract<Interference<unknown>, { kind: "drift" | "look-alike" | "foreign-finalizer" }>;

export function editOrCopy<Spec>(world: World<Spec>, fault: EditOrCopy): void {
  const { cluster, managers } = world;
  const object = pick(
    cluster.list().filter((each) => mayBeEdited(each, world)),
    fault.object,
  );
  // A copy of a Certificate would fight over the Secret, which no reconciler can prevent.
  if (object === undefined || (fault.kind === "look-alike" && object.kind === "Certificate")) return;
  if (fault.kind === "foreign-finalizer") {
    return interfereWith(world, () => {
      addFinalizer(cluster, object);
      return `somebody else puts a finalizer on ${describe(refOf(object))}`;
    });
  }
  const isOurs = (path: Path): boolean => managersOf(object, path).some((manager) => managers.has(manager));
  interfereWith(world, () => {
    const description =
      fault.kind === "drift"
        ? drift(cluster, object, fault, isOurs)
        : `creates ${describe(refOf(lookAlike(cluster, object)))}, with the same labels`;
    return description && `somebody else ${description}`;
  });
}

/** Only ConfigMaps are copied, since controllers would act on a copy of most other kinds. */
export function restore<Spec>(world: World<Spec>, elsewhere: boolean): void {
  const { cluster, origins } = world;
  const sets = new Set(cluster.list().flatMap(({ metadata }) => metadata.labels?.[SET_ID] ?? []));
  for (const object of cluster.list()) {
    const isMember = origins.get(keyOfObject(object))?.by === "reconciler" && sets.has(setOf(object) ?? "");
    if (!isMember || isCreateOnly(object) || (elsewhere && object.kind !== "ConfigMap")) continue;
    interfereWith(world, () => {
      (elsewhere ? restoreElsewhere : restoreInPlace)(cluster, object);
      return `${describe(refOf(object))} is restored ${elsewhere ? "into another namespace" : "without its managedFields"}`;
    });
  }
}

export function passTime<Spec>(world: World<Spec>, hours: number): void {
  world.log(`meanwhile, ${hours < 48 ? `${hours} hours` : `${Math.round(hours / 24)} days`} pass`);
  world.settle(hours * 3_600_000);
}

/** Returns what brings the pods back, or "for good", or nothing if nothing was running. */
export function failOne<Spec>(
  world: World<Spec>,
  fault: Extract<Interference<unknown>, { kind: "pod-failure" | "job-failure" }>,
): (() => void) | "for good" | undefined {
  const { cluster } = world;
  const failsProbe = fault.kind === "pod-failure" && world.check.cluster?.pods?.model === "full";
  const canFail = fault.kind === "job-failure" ? isRunningJob : failsProbe ? isReadyPod : runsPods;
  const object = pick(cluster.list().filter(canFail), fault.object);
  if (object === undefined) return undefined;
  const name = describe(refOf(object));
  const pod = failsProbe ? name : `pod of ${name}`;
  let comeBack: (() => boolean) | undefined;
  interfereWith(world, () => {
    comeBack = (failsProbe ? failProbe : fail)(cluster, object);
    return `${comeBack && !failsProbe ? `a ${pod}` : name} fails`;
  });
  return comeBack ? () => interfereWith(world, () => (comeBack?.() ? `the ${pod} is back` : undefined)) : "for good";
}
