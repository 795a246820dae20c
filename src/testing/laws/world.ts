// One cluster under test, with a record of who did what to it.
import { setIdOf, setOf } from "../../model/format.js";
import { isSecret, type ApiObject, isTerminating, type KubeObject } from "../../model/object.js";
import { parseKey } from "../../model/ref.js";
import type { Reply, Request } from "../../model/send.js";
import { scan } from "../../model/sorted-map.js";
import { secretValues } from "../../model/redact.js";
import { createCluster } from "../cluster/cluster.js";
import { managerOf } from "../cluster/replies.js";
import type { StoredChange, Checkpoint, Cluster } from "../cluster/types.js";
import { slowFinalizer } from "../faults/finalizer.js";
import { isOfCall } from "./calls.js";
import { keyOfObject } from "./harm/objects.js";
import type { Happening } from "./harm/scene.js";
import { HARM_LAWS, Witness, type Setting } from "./harm/witness.js";
import { describeRequest } from "./transcript.js";
import type { AnyLaw, Check } from "./types.js";
import { Violation } from "./violation.js";

export { keyOfObject };

const ENTROPY = "the laws";

/** How an object came to be. `owner` and `maker` are keys. */
export type Origin =
  | { readonly by: "reconciler"; readonly owner: string; readonly write?: string; readonly isOutside?: boolean }
  | { readonly by: "controller"; readonly maker: string; readonly write?: string }
  | { readonly by: "others" };

type Recorded<T> = { readonly result: T; readonly changes: readonly StoredChange[] };

/** Made by a controller in answer to something that the reconciler did not do. */
const UNPROMPTED: Origin = { by: "controller", maker: "" };

/** The origin of whatever a controller makes in answer to a change. */
const ORIGIN_OF_REACTIONS = new WeakMap<StoredChange, Origin>();

/** After this many, the cluster's own `settle` runs the rest, because it detects controllers that loop. */
const MAX_REACTIONS = 1000;

export class World<Spec> {
  readonly check: Check<Spec>;
  readonly cluster: Cluster;
  readonly transcript: string[];
  /** By key. What was there at the start has none. */
  readonly origins: Map<string, Origin>;
  /** The keys of the objects that the reconciler has changed. */
  readonly written: Set<string>;
  /** By key, the last state of each object that somebody else deleted. */
  readonly deletedByOthers: Map<string, ApiObject>;
  readonly managers: Set<string>;
  /** The resources of which a list has been forbidden. */
  readonly forbidden: Set<string>;
  /** The state after each step since the owner was created, for caches that lag. */
  readonly past: Checkpoint[];
  /** The state just after each change of a spec by somebody else, and each start of a deletion. */
  readonly turningPoints: Checkpoint[] = [];
  /** How many changes the reconciler has stored, and how many everybody else. */
  readonly changes = { ours: 0, theirs: 0 };
  /** While set, controllers act only when time passes. */
  controllersLag = false;
  /** Writes that timed out, and land after the next pass. */
  readonly inFlight: { readonly owner: string; readonly request: Request }[] = [];
  entropy = ENTROPY;
  /** Absent if the check has none of the laws about pods and data. */
  readonly witness: Witness | undefined;
  /** Kept only for a survey. */
  readonly happenings: Happening[];
  /** The key of the owner that the witness follows. */
  #followed: string | undefined;
  /** The first harm that the witness has reported. A reconciler could swallow it if it were thrown at once. */
  #harm: Violation | undefined;
  readonly #secrets: Set<ApiObject>;
  #recent: StoredChange[] = [];
  #isLate = false;

  /** With `from`, an independent copy of that world. */
  constructor(check: Check<Spec>, from?: World<Spec>) {
    this.check = check;
    this.transcript = [...(from?.transcript ?? [])];
    this.origins = new Map(from?.origins);
    this.written = new Set(from?.written);
    this.deletedByOthers = new Map(from?.deletedByOthers);
    this.managers = new Set(from?.managers);
    this.forbidden = new Set(from?.forbidden);
    this.past = [...(from?.past ?? [])];
    this.#secrets = new Set(from && from.#secrets);
    const observer = {
      name: "the laws",
      watches: (change: StoredChange) => this.#observe(change),
      react: () => undefined,
    };
    this.cluster = createCluster({
      ...check.cluster,
      controllers: [...(check.cluster?.controllers ?? []), slowFinalizer, observer],
      objects: from === undefined ? check.objects : undefined,
      settle: "manual",
      log: false,
    });
    if (from !== undefined) this.cluster.rewind(from.cluster.checkpoint());
    this.happenings = [...(from?.happenings ?? [])];
    this.#followed = from && from.#followed;
    const report: Setting["report"] = (law, harm) => {
      if (this.#counts(law, harm)) this.#harm ??= this.violation(law, harm);
    };
    const seesCalls = check.calls !== undefined && !this.hasWholeController;
    const setting = { cluster: this.cluster, options: check.cluster ?? {}, render: check.render, seesCalls, report };
    this.witness = HARM_LAWS.some((law) => this.checksLaw(law)) ? new Witness(setting, from?.witness) : undefined;
  }

  /** Tells the witness that the user has written this manifest of the first owner. */
  follow(manifest: KubeObject, installed?: ReadonlyMap<string, ApiObject>): void {
    const owner = this.cluster.get(manifest);
    if (owner === undefined) return;
    this.#followed = keyOfObject(owner);
    this.witness?.specChanged(owner, installed);
  }

  /** The witness, if it follows this owner. */
  witnessOf(owner: ApiObject): Witness | undefined {
    return this.follows(owner) ? this.witness : undefined;
  }

  /** Whether this is the first owner. */
  follows(object: ApiObject): boolean {
    return keyOfObject(object) === this.#followed;
  }

  throwIfHarmed(): void {
    if (this.#harm !== undefined) throw this.#harm;
  }

  get hasWholeController(): boolean {
    return this.check.reconcile === undefined;
  }

  /** Handles a request of the reconciler's, and returns the reply and what was stored. */
  asReconciler(owner: string, request: Request, line: (reply: Reply) => string): Recorded<Reply> {
    const write = owner === this.#followed ? describeRequest(request) : undefined;
    const handle = (): Reply => {
      const reply = this.cluster.handle(request);
      this.log(line(reply));
      return reply;
    };
    const { result, changes } = this.#record(handle, "ours", {
      by: "reconciler",
      owner,
      write,
      isOutside: isOfCall(request),
    });
    for (const change of changes) {
      this.written.add(keyOfObject(change.object));
      ORIGIN_OF_REACTIONS.set(change, { by: "controller", maker: keyOfObject(change.object), write });
    }
    if (changes.length > 0 && request.method !== "DELETE") this.managers.add(managerOf(request));
    return { result, changes };
  }

  /** Nobody waits for these replies, so to the reconciler they are somebody else's changes. */
  deliverLate(writes: World<Spec>["inFlight"]): void {
    for (const { owner, request } of writes) {
      const line = ({ status }: Reply): string => `meanwhile, ${describeRequest(request)} arrives -> ${status}`;
      this.#isLate = true;
      this.changes.theirs += this.asReconciler(owner, request, line).changes.length;
      this.#isLate = false;
      this.settle();
    }
  }

  asOthers(act: () => unknown): void {
    this.#record(act, "theirs", { by: "others" });
  }

  /** Moves the clock, lets the cluster's controllers act, and returns what they stored. */
  settle(ms = 0): readonly StoredChange[] {
    if (ms > 0) this.cluster.advance(ms);
    else if (this.controllersLag) return [];
    const stored: StoredChange[] = [];
    for (let count = 0; ; count++) {
      const { reactions, clockMs } = this.cluster.checkpoint();
      const next = scan(reactions).next().value?.value;
      if (next === undefined || next.dueMs > clockMs) return stored;
      const origin = ORIGIN_OF_REACTIONS.get(next.change) ?? UNPROMPTED;
      const react = count < MAX_REACTIONS ? (): unknown => this.cluster.step() : this.cluster.settle;
      for (const change of this.#record(react, "theirs", origin).changes) {
        ORIGIN_OF_REACTIONS.set(change, origin);
        stored.push(change);
      }
    }
  }

  /** When the next of the cluster's controllers acts. */
  get nextReactionMs(): number {
    return scan(this.cluster.checkpoint().reactions).next().value?.value.dueMs ?? Infinity;
  }

  get nowMs(): number {
    return this.cluster.checkpoint().clockMs;
  }

  /** Whether a controller with a delay has yet to act. */
  get isBusy(): boolean {
    return this.cluster.checkpoint().reactions !== undefined;
  }

  log(line: string): void {
    this.transcript.push(line);
  }

  checksLaw(law: AnyLaw): boolean {
    return this.check.laws.includes(law);
  }

  /** Ends the trial, unless the caller left the law out. */
  breaks(law: AnyLaw, detail: string): void {
    this.throwIfHarmed();
    if (this.#counts(law, detail)) throw this.violation(law, detail);
  }

  #counts(law: AnyLaw, detail: string): boolean {
    return this.checksLaw(law) && this.check.isKnown?.(law, detail, this.transcript) !== true;
  }

  /** A reconciler's errors and an invariant's may quote a Secret, so every value that one has held is masked. */
  violation(law: string, detail: string): Violation {
    const names = [...this.cluster.list(), ...this.#secrets].map(keyOfObject).join("\n");
    // Masking a value that is also in a name would hide nothing, and would garble the paths of requests.
    const values = [...this.#secrets].flatMap(secretValues).filter((value) => !names.includes(value));
    const longEnough = values.filter(({ length }) => length >= SHORTEST_SECRET).toSorted((a, b) => b.length - a.length);
    const scrub = (text: string): string =>
      longEnough.reduce((rest, value) => rest.replaceAll(value, "(secret)"), text);
    return new Violation(law, scrub(detail), this.transcript.map(scrub));
  }

  #observe(change: StoredChange): boolean {
    this.#recent.push(change);
    if (isSecret(change.object)) this.#secrets.add(change.object);
    return false;
  }

  #record<T>(act: () => T, whose: keyof World<Spec>["changes"], origin: Origin): Recorded<T> {
    const changes: StoredChange[] = (this.#recent = []);
    const result = act();
    this.#recent = [];
    for (const { before, after, object } of changes) {
      const key = keyOfObject(object);
      if (after === undefined && origin.by === "others") this.deletedByOthers.set(key, object);
      else this.deletedByOthers.delete(key);
      // An object that a controller makes again keeps its first origin.
      if (before === undefined && (origin.by === "reconciler" || !this.origins.has(key))) this.origins.set(key, origin);
    }
    this.changes[whose] += changes.length;
    if (changes.length > 0) this.past.push(this.cluster.checkpoint());
    if (this.hasWholeController && changes.some((change) => isTurningPoint(change, origin)))
      this.turningPoints.push(this.cluster.checkpoint());
    if (changes.length > 0) this.#show(changes, origin);
    return { result, changes };
  }

  /** To the witness, a second owner's write is somebody else's, and so is one that lands after its pass. */
  #show(changes: readonly StoredChange[], origin: Origin): void {
    const isOthers =
      origin.by === "others" || this.#isLate || (origin.by === "reconciler" && this.#isOfOtherSet(changes));
    const write = isOthers ? undefined : origin.write;
    const by = origin.by === "controller" ? origin.by : write === undefined ? "others" : "us";
    const happenings = changes.map((change): Happening => ({ ...change, key: keyOfObject(change.object), by, write }));
    if (this.check.onHistory) this.happenings.push(...happenings);
    this.witness?.saw(happenings);
  }

  /** A whole controller's requests do not say for which owner they are, but a member's label does. */
  #isOfOtherSet(changes: readonly StoredChange[]): boolean {
    const followed = this.hasWholeController ? parseKey(this.#followed ?? "") : undefined;
    if (followed === undefined) return false;
    const isOther = (object: ApiObject): boolean => ![undefined, setIdOf(followed)].includes(setOf(object));
    return changes.every(({ before, object }) => isOther(object) && isOther(before ?? object));
  }
}

function isTurningPoint({ before, after }: StoredChange, { by }: Origin): boolean {
  if (after === undefined) return false;
  return by === "others" || (isTerminating(after) && before !== undefined && !isTerminating(before));
}

/** A shorter value is not masked, since it also occurs in ordinary words. */
const SHORTEST_SECRET = 4;
