// What the oracles are shown, and what they remember of a history. Objects are named by their keys unless it says uid.
import { equal, type Json } from "../../../model/json/json.js";
import { withMetadata } from "../../../model/json/copy.js";
import { parseKey } from "../../../model/ref.js";
import { kindNamed } from "../../cluster/catalog.js";
import { unlessRefused } from "../../cluster/client.js";
import { find } from "../../cluster/storage.js";
import type { ApiObject } from "../../../model/object.js";
import type { Cluster, ClusterOptions, StoredChange } from "../../cluster/types.js";
import { holdsCalls, recordOf, type WantedCall } from "./calls.js";
import { keyOfObject, uidOf } from "./objects.js";
import { allPods, isAvailable, replicasOf } from "./pods.js";
import { wants, type Wish } from "./wish.js";

/** One stored change, and who made it. */
export interface Happening extends StoredChange {
  readonly key: string;
  readonly by: "us" | "others" | "controller";
  /** Our write that made it, or that set off the controller which did, as a transcript shows that write. */
  readonly write: string | undefined;
}

/** Our last write that changed a workload's template, lowered its replicas or deleted it. */
export interface Disruption {
  readonly write: string;
  /** Why no pod should stop for it. Absent if a spec asked for it. */
  readonly needless: string | undefined;
  /** Why no claim should go for it. After a delete, that concerns only the claims that `deleted`, a uid, owns. */
  readonly costly: string | undefined;
  readonly deleted: string | undefined;
  /** The rollouts of the workload, if it was up at the time. */
  readonly rollouts: Wish["rollouts"];
}

/** A generated value that a Secret has held. */
export interface StoredValue {
  readonly secret: string;
  readonly field: string;
  /** The `rotate` texts that were asked for when it was stored. */
  readonly madeFor: readonly (string | undefined)[];
}

/** The source of a stamp, and its workload, at a time when they were in step. */
export interface Loaded {
  readonly source: ApiObject;
  readonly workload: ApiObject;
  /** The keys that every stamp since then has covered. Absent for all. */
  readonly keys: readonly string[] | undefined;
}

/** Every value in it is immutable, so a copy of each collection is a copy of the whole. */
export class Memory {
  /** The wishes that a running pass may be acting on, oldest first. A write is wrong only if it is wrong for all. */
  wishes: readonly Wish[] = [];
  /** Whether the first of `wishes` has been carried out in full. */
  isCarriedOut = false;
  /** Whether the reconciler has come to rest with it, even if blocked. */
  hasRested = false;
  /** The owner's deletion, from its start until another owner is created. */
  deletion:
    | {
        readonly policy: string;
        readonly wasCarriedOut: boolean;
        readonly hadRested: boolean;
        readonly hasFinalized: boolean;
        readonly wasForbidden?: true;
      }
    | undefined;
  /** When somebody else last acted. */
  disturbedMs = -Infinity;
  /** When anything last changed, apart from our writes to the owner. */
  changedMs = Infinity;
  /** What any wish has named, with the owner's generation when one last did. */
  members = new Map<string, number | undefined>();
  /** What we have taken out of the set, with the owner's generation at the time. */
  released = new Map<string, number | undefined>();
  /** By object, who was the first to change it in this pass. */
  firstToChange = new Map<string, Happening["by"]>();
  /** The members that only an earlier owner has wanted. */
  formerMembers = new Set<string>();
  /** The members that we have deleted while they were wanted, to make them again. */
  remade = new Set<string>();
  /** By workload that we are replacing and every wish since has wanted, the replicas that somebody else had chosen. */
  chosenReplicas = new Map<string, number>();
  /** Without `render`, the workloads that we have written. They stand for the wish during a fresh install. */
  applied = new Map<string, ApiObject>();
  /** By a pod's uid, its workload. It outlasts the ownerReference. */
  workloads = new Map<string, string>();
  /** By workload, a value that changes whenever its pods have a reason to be replaced. */
  intents = new Map<string, Json>();
  /** By workload, how many such reasons no write has used yet. */
  reasons = new Map<string, number>();
  /** The workloads whose stamps were edited in a way that is no such reason, while nothing else has happened since. */
  restamped = new Set<string>();
  /** By workload and source, what its pods had loaded at the last rest. */
  loaded = new Map<string, Loaded>();
  /** The Secrets that the user had supplied at the last rest, for as long as every wish asks for a value in them. */
  supplied = new Set<string>();
  /** The stems of the calls that may have been made. */
  begun = new Set<string>();
  disruptions = new Map<string, Disruption>();
  /** The last state of each workload that we deleted. */
  replaced = new Map<string, ApiObject>();
  /** The last state of each workload that somebody else deleted without its pods. */
  orphaned = new Map<string, ApiObject>();
  /** By uid, what somebody else has marked to be kept. */
  marked = new Set<string>();
  /** By uid, the members that have been asked to stay ever since the reconciler last came to rest. */
  kept = new Map<string, string>();
  /** By run-once Job, the intent for which it has run, until a spec without it could have been carried out. */
  ranFor = new Map<string, Json | undefined>();
  scaledByOthers = new Set<string>();
  /** What somebody else deleted, by uid. */
  deletedByOthers = new Set<string>();
  /** The members of rollouts that have lost a pod through us, until they are up again. */
  down = new Set<string>();
  /** Jobs whose last run has completed. */
  completed = new Set<string>();
  /** Jobs that we last created in a pass that could not know what was there. */
  startedBlind = new Set<string>();
  /** By a pod's uid, the uid of its Job. */
  runs = new Map<string, string>();
  /** By its `undoing`, the last form of each call with an undo. */
  undoable = new Map<string, WantedCall>();
  /** The stems of the calls that some wish has had without an undo. */
  lasting = new Set<string>();
  /** By Secret and field. */
  values = new Map<string, StoredValue>();
  /** By Secret, the claims that a pod has mounted while it named that Secret. */
  opens = new Map<string, readonly ApiObject[]>();
  /** By Secret, how a generated value in it was lost. */
  lostValues = new Map<string, string>();
  /** The paths in the owner's spec that we have added. */
  ourSpecFields = new Set<string>();
  /** Each text that a Secret has held, and the name of that Secret. */
  secrets = new Map<string, string>();

  copy(): Memory {
    const copyOf = (value: unknown): unknown =>
      value instanceof Map ? new Map(value) : value instanceof Set ? new Set(value) : value;
    const fields = Object.entries(this).map(([name, value]) => [name, copyOf(value)] as const);
    return Object.assign(new Memory(), Object.fromEntries(fields));
  }
}

/** What the reconciler can know in the present pass. */
export interface Sight {
  /** Whether the reconciler's reads lag, or somebody else acts between them, so that it cannot know what is there. */
  readonly isBlind: boolean;
  /** The same, unless only its cache lags. Before a step that cannot be undone, it can then still ask the server. */
  readonly isMisled: boolean;
  /** Whether it is blind only in that the cluster's controllers are slow. It still knows what it has deleted itself. */
  readonly onlyControllersLag: boolean;
  /** Whether it is blind only in that somebody orphans a StatefulSet. To create that again, it has to have seen it gone. */
  readonly onlyOrphaned: boolean;
  /** If not, it knows of pods only what their workloads count. */
  readonly mayListPods: boolean;
}

export const CLEAR_SIGHT: Sight = {
  isBlind: false,
  isMisled: false,
  onlyControllersLag: false,
  onlyOrphaned: false,
  mayListPods: true,
};

export interface Scene extends Sight {
  readonly cluster: Cluster;
  readonly options: Pick<ClusterOptions, "admission" | "pods" | "delaysMs">;
  /** Whether the check hands out the functions of calls, and so sees each call succeed. */
  readonly seesCalls: boolean;
  readonly memory: Memory;
  /** The owner as it was last stored. */
  readonly owner: ApiObject;
  /** The last of the memory's wishes. */
  readonly wish: Wish;
  /** Whether the last render said what is wanted. */
  readonly isSound: boolean;
}

export function isWantedThroughout({ memory }: Scene, key: string): boolean {
  return memory.deletion === undefined && memory.wishes.every((wish) => wants(wish, key));
}

export function liveOf(key: string, { cluster }: Scene): ApiObject | undefined {
  const identity = parseKey(key);
  return identity && find(cluster.checkpoint().storage, identity, identity.name, identity.namespace);
}

export function podsOf({ cluster, memory }: Pick<Scene, "cluster" | "memory">, key: string): ApiObject[] {
  return allPods(cluster).filter((pod) => memory.workloads.get(uidOf(pod)) === key);
}

/** How many of the pods that a workload wants are not available. */
export function missingPods(scene: Pick<Scene, "cluster" | "memory">, workload: ApiObject): number {
  const now = scene.cluster.now();
  const available = podsOf(scene, keyOfObject(workload)).filter((pod) => isAvailable(pod, workload, now));
  return Math.max(0, replicasOf(workload) - available.length);
}

/** Whether a controller is to say in the object's status how it fares. */
export function isReportedOn({ apiVersion, kind }: ApiObject, { cluster }: Pick<Scene, "cluster">): boolean {
  const served = kindNamed(cluster.checkpoint().storage, apiVersion, kind);
  return served?.custom === true && served.hasStatus;
}

/** Whether the server would refuse the manifest now, even if nothing had its name. */
export function isRefused(manifest: ApiObject, { cluster }: Pick<Scene, "cluster">): boolean {
  const renamed = withMetadata(manifest, { name: `${manifest.metadata.name}-tried`, ownerReferences: undefined });
  return unlessRefused(() => cluster.fork().apply(renamed)) === undefined;
}

/** The wanted calls whose start this change records. */
export function callsBegunBy({ before, object }: Happening, { wish }: Scene): readonly WantedCall[] {
  // A new Secret may list calls as started in case its predecessor was lost.
  if (!holdsCalls(object) || before === undefined) return [];
  return wish.calls.filter(({ stem }) => !equal(recordOf(stem, "started", before), recordOf(stem, "started", object)));
}
