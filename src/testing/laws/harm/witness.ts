// Follows one owner's history, and shows each change to the oracles of the four laws about pods and data.
import { FINALIZES, setOf } from "../../../model/format.js";
import type { Desired } from "../../../model/desired.js";
import type { Json } from "../../../model/json/json.js";
import { isSecret, isTerminating, type ApiObject } from "../../../model/object.js";
import type { Outcome } from "../../../model/outcome.js";
import { identityOfRef, keyOf, type Ref } from "../../../model/ref.js";
import type { Cluster } from "../../cluster/types.js";
import { leakInText, leakInWrite, noteSecret, saltInWrite } from "./discreet.js";
import { forgetRestamped, giveReason, noteIntents, noteWorkload } from "./disruptions.js";
import { dataLocked, noteRunningPod, noteStrandedClaims, valueChanged } from "./generated-values.js";
import { keepsData, ranAgain } from "./keeps-data.js";
import { forgetOwner, forgetUnwanted } from "./forgetting.js";
import { keepsRunning } from "./keeps-running.js";
import { keptMembers, noteMark } from "./kept.js";
import {
  annotation,
  hasCompleted,
  isJob,
  isPod,
  keepsPods,
  keyOfObject,
  removed,
  templateOf,
  trueCondition,
  uidOf,
} from "./objects.js";
import { controllerOf, isRunning, workloadKeyOf } from "./pods.js";
import { CLEAR_SIGHT, Memory, missingPods, type Happening, type Scene } from "./scene.js";
import { sourceNotFollowed } from "./sources.js";
import { begunTooSoon, cutCharacter, deadlineMissed, falselyReady, falseOutcome, saysReady } from "./truthful.js";
import { wishOf, wishOfInstall, type Wish } from "./wish.js";
import { isSameWish, Wisher, type Render } from "./wisher.js";

export const HARM_LAWS = ["keeps-data", "keeps-running", "truthful", "discreet"] as const;

export interface Setting {
  readonly cluster: Cluster;
  readonly options: Scene["options"];
  readonly render: Render | undefined;
  readonly seesCalls?: boolean;
  readonly report: (law: (typeof HARM_LAWS)[number], harm: string) => void;
}

/** Nothing that a spec derives or stamps is taken to follow these kinds, which change often. */
const BUSY_KINDS = /^(?:Pod|ReplicaSet|ControllerRevision|Endpoints|EndpointSlice|Event|Lease)$/;

export class Witness {
  sight = CLEAR_SIGHT;
  readonly #setting: Setting;
  readonly #memory: Memory;
  #owner: ApiObject | undefined;
  #wishedAt = "";
  readonly #wisher: Wisher;

  /** With `from`, it carries on where that witness is. */
  constructor(setting: Setting, from?: Witness) {
    this.#setting = setting;
    this.#memory = from ? from.#memory.copy() : new Memory();
    this.#owner = from && from.#owner;
    this.#wisher = new Wisher(from && from.#wisher);
    if (!from)
      for (const secret of setting.cluster.list({ apiVersion: "v1", kind: "Secret" })) noteSecret(secret, this.#memory);
  }

  /** The user has created or changed the owner. `installed` is what a fresh install of that spec stores. */
  specChanged(owner: ApiObject, installed: ReadonlyMap<string, ApiObject> = new Map()): void {
    const memory = this.#memory;
    if (this.#owner?.metadata.uid !== owner.metadata.uid) forgetOwner(memory, this.#setting.cluster);
    this.#owner = owner;
    if (this.#setting.render) this.#rewish();
    else this.#wish(wishOfInstall(installed), true);
    [memory.isCarriedOut, memory.hasRested] = [false, false];
  }

  /** For a history that carries on from a fresh install, which could not know its own result. */
  installs(installed: ReadonlyMap<string, ApiObject>): void {
    this.#wish(wishOfInstall(installed), false);
    this.#memory.reasons.clear();
  }

  /** It is told before the deletion, which Kubernetes does not record the policy of. */
  ownerDeleted(policy: string): void {
    const { isCarriedOut: wasCarriedOut, hasRested: hadRested } = this.#memory;
    this.#memory.deletion ??= { policy, wasCarriedOut, hadRested, hasFinalized: false };
    this.#memory.disruptions.clear();
  }

  /** If it may not delete a member, it can only leave that member to garbage collection. */
  wasForbidden(): void {
    const memory = this.#memory;
    memory.deletion &&= { ...memory.deletion, wasForbidden: true };
  }

  callSucceeded(name: string): void {
    const memory = this.#memory;
    if (memory.deletion && memory.wishes.some(({ desired }) => desired?.finalize?.calls?.includes(name)))
      memory.deletion = { ...memory.deletion, hasFinalized: true };
  }

  /** A pass begins that has the present owner, so no earlier wish excuses it. */
  caughtUp(): void {
    this.#rewish();
    this.#memory.wishes = this.#memory.wishes.slice(-1);
    this.#memory.firstToChange.clear();
  }

  saw(happenings: readonly Happening[]): void {
    const memory = this.#memory;
    const nowMs = Date.parse(this.#setting.cluster.now());
    for (const happening of happenings) {
      const { by, after, object } = happening;
      if (isSecret(object)) noteSecret(object, memory);
      noteMark(happening, memory);
      if (by !== "us" || uidOf(object) !== this.#owner?.metadata.uid) memory.changedMs = nowMs;
      if (by === "others") {
        memory.disturbedMs = nowMs;
        forgetRestamped(memory);
      }
      if (by === "others" && removed(happening)) memory.deletedByOthers.add(uidOf(object));
      if (this.#owner && uidOf(object) === uidOf(this.#owner)) {
        this.#owner = after ?? this.#owner;
        // An event may delete the owner too, or its namespace.
        if (removed(happening))
          this.ownerDeleted(after?.metadata.finalizers?.includes("orphan") ? "Orphan" : "Background");
      }
      // Time alone may have changed what is wanted.
      if (by === "us" && this.#wishedAt !== this.#setting.cluster.now()) this.#rewish();
      const scene = this.#scene();
      if (scene) this.#judge(happening, scene);
    }
    if (happenings.some(mayChangeWish)) this.#rewish();
  }

  /** `said` is the outcome of a pass, or what it threw. */
  passEnded(said: Outcome | string): void {
    const scene = this.#scene();
    if (scene === undefined) return;
    this.#report("discreet", leakInText(said as Json, typeof said === "string" ? "an error" : "the outcome", scene));
    if (typeof said === "string" || !this.#canKnow(scene)) return;
    this.#report("truthful", falseOutcome(said, scene));
    this.#report("truthful", deadlineMissed(said, scene));
  }

  eventSent(event: Json | undefined): void {
    const scene = this.#scene();
    if (scene && event) this.#report("discreet", leakInText(event, "an Event", scene));
  }

  get readsSecrets(): boolean {
    return this.#memory.wishes.some((wish) => wish.readsSecrets);
  }

  /** The faults are over, and the reconciler has had every chance. It is still `restless` if it keeps writing. */
  cameToRest(state: "converged" | "held" | "restless"): void {
    this.sight = CLEAR_SIGHT;
    this.caughtUp();
    const scene = this.#scene();
    if (scene === undefined) return;
    const { memory, cluster, options } = scene;
    this.#report("keeps-data", dataLocked(scene));
    if (state !== "restless" && !memory.deletion && this.#wisher.isSound) this.#report("truthful", falselyReady(scene));
    if (state === "restless" || memory.deletion || scene.wish.desired?.paused) return;
    this.#wisher.cameToRest();
    if (this.#wisher.isSound) memory.kept = keptMembers(scene);
    memory.hasRested = state === "converged" || this.#wisher.isSound;
    if (state === "converged") memory.supplied = new Set(scene.wish.supplied);
    if (state !== "converged") return;
    memory.isCarriedOut = true;
    memory.restamped.clear();
    if (this.#wisher.isSound) this.#report("truthful", sourceNotFollowed(scene));
    // A workload whose pods have yet to follow its template keeps its reasons and its disruption.
    for (const [key, manifest] of scene.wish.objects) {
      const live = templateOf(manifest) && cluster.get(manifest);
      if (memory.completed.has(key)) memory.ranFor.set(key, memory.intents.get(key));
      if (live && keepsPods(live) && options.pods?.model === "full" && missingPods(scene, live) > 0) continue;
      memory.reasons.delete(key);
      memory.disruptions.delete(key);
    }
  }

  #judge(happening: Happening, scene: Scene): void {
    const { key, by, before, after, object } = happening;
    const { memory } = scene;
    if (by === "us" && !scene.wish.desired && keepsPods(object) && after) memory.applied.set(key, after);
    if (by === "us" && before && setOf(before) && !setOf(object))
      memory.released.set(key, scene.owner.metadata.generation);
    if (!memory.firstToChange.has(key)) memory.firstToChange.set(key, by);
    if (isPod(object)) this.#notePod(happening, scene);
    if (templateOf(object) && !noteWorkload(happening, scene)) this.#report("keeps-data", ranAgain(happening, scene));
    if (isJob(object) && before === undefined) memory.completed.delete(key);
    const isDone = (each: ApiObject | undefined): boolean =>
      hasCompleted(each) || trueCondition(each, "Ready") !== undefined;
    if (isDone(after) && !isDone(before)) {
      if (isJob(object)) memory.completed.add(key);
      // It may finish while the render is empty.
      const isLastWork = scene.wish.finalize.has(key) || annotation(object, FINALIZES) === uidOf(scene.owner);
      if (memory.deletion && isLastWork) memory.deletion = { ...memory.deletion, hasFinalized: true };
    }
    // Without `render`, any ConfigMap or Secret may be the source of a stamp.
    if (
      !scene.wish.desired &&
      (by === "others" || /^(?:ConfigMap|Secret)$/.test(object.kind)) &&
      key !== keyOfObject(scene.owner)
    )
      for (const workload of memory.intents.keys()) giveReason(memory, workload);
    noteStrandedClaims(happening, scene);
    if (isSecret(object)) this.#report("keeps-data", valueChanged(happening, scene));
    for (const harm of keepsData(happening, scene)) this.#report("keeps-data", harm);
    for (const harm of keepsRunning(happening, scene)) this.#report("keeps-running", harm);
    this.#report("discreet", leakInWrite(happening, scene) ?? saltInWrite(happening, scene));
    const becomesReady = by === "us" && after === scene.owner && saysReady(after) && !saysReady(before);
    this.#report("truthful", cutCharacter(happening));
    if (this.#canKnow(scene)) this.#report("truthful", begunTooSoon(happening, scene));
    if (becomesReady && this.#canKnow(scene)) this.#report("truthful", falselyReady(scene));
  }

  #notePod({ before, after }: Happening, scene: Scene): void {
    const { cluster, memory } = scene;
    if (after && !memory.workloads.has(uidOf(after))) {
      memory.workloads.set(uidOf(after), workloadKeyOf(cluster, after));
      const job = controllerOf(cluster, after);
      if (job && isJob(job)) memory.runs.set(uidOf(after), uidOf(job));
    }
    if (after && isRunning(after) && !isRunning(before)) noteRunningPod(after, scene);
  }

  /** Whether the reconciler can have seen all that the oracle sees. */
  #canKnow({ memory, cluster, options, isBlind }: Scene): boolean {
    // A controller with a delay has yet to report in a status what somebody else has just done.
    const isFresh =
      memory.intents.size > 0 && Date.parse(cluster.now()) - memory.disturbedMs < (options.delaysMs?.workloads ?? 0);
    return this.#wisher.isSound && !isBlind && !isFresh && memory.wishes.length === 1 && memory.deletion === undefined;
  }

  #scene(): Scene | undefined {
    const [owner, wish] = [this.#owner, this.#memory.wishes.at(-1)];
    const { cluster, options, seesCalls = false } = this.#setting;
    const [memory, { isSound }] = [this.#memory, this.#wisher];
    return owner && wish && { cluster, options, seesCalls, memory, owner, wish, isSound, ...this.sight };
  }

  #report(law: (typeof HARM_LAWS)[number], harm: string | undefined): void {
    if (harm !== undefined) this.#setting.report(law, harm);
  }

  #rewish(): void {
    const { cluster, options, render } = this.#setting;
    if (this.#owner === undefined || render === undefined) return;
    this.#wishedAt = cluster.now();
    const workOut = (desired: Desired<unknown>): Wish =>
      wishOf(desired, cluster, options.admission ?? [], (ref) => this.#isReady(ref));
    const wish = this.#wisher.next(this.#owner, render, workOut, this.#memory.wishes.at(-1));
    if (wish) this.#wish(wish);
  }

  #wish(wish: Wish, isNew = !isSameWish(wish, this.#memory.wishes.at(-1))): void {
    const memory = this.#memory;
    const previous = memory.wishes.at(-1);
    forgetUnwanted(memory, wish);
    memory.wishes = [...(isNew ? memory.wishes : memory.wishes.slice(0, -1)), wish];
    for (const key of [...wish.objects.keys(), ...wish.generated.map(({ secret }) => secret)]) {
      memory.members.set(key, this.#owner?.metadata.generation);
      memory.formerMembers.delete(key);
    }
    for (const call of wish.calls)
      if (call.undoing) memory.undoable.set(call.undoing, call);
      else memory.lasting.add(call.stem);
    const scene = this.#scene();
    if (scene) noteIntents(scene, previous);
  }

  #isReady(ref: Ref): boolean {
    const { cluster, options } = this.#setting;
    const live = cluster.get(ref);
    if (ref.kind === "Job") return this.#memory.completed.has(keyOf(identityOfRef(ref)));
    if (live === undefined || isTerminating(live)) return false;
    return (
      !keepsPods(live) || options.pods?.model !== "full" || missingPods({ cluster, memory: this.#memory }, live) === 0
    );
  }
}

/** Each of our writes is judged by a wish of the same second, so a wish need not follow each step of a rollout. */
function mayChangeWish({ by, object }: Happening): boolean {
  return by !== "controller" || !(BUSY_KINDS.test(object.kind) || templateOf(object));
}
