// One cluster under test, with a memory of who did what to it.
import { isSecret, type ApiObject } from "../../model/object.js";
import { identityOf, keyOf } from "../../model/ref.js";
import type { Request } from "../../model/send.js";
import { secretValues } from "../../run/redact.js";
import { createCluster } from "../cluster/cluster.js";
import { managerOf } from "../cluster/replies.js";
import { scan } from "../cluster/sorted-map.js";
import type { Change, Checkpoint, Cluster } from "../cluster/types.js";
import type { Check, Law } from "./types.js";
import { Violation } from "./violation.js";

export const keyOfObject = (object: ApiObject): string => keyOf(identityOf(object));

/** How an object came to be. `owner` and `maker` are keys. */
export type Origin =
  | { readonly by: "reconciler"; readonly owner: string }
  | { readonly by: "controller"; readonly maker: string }
  | { readonly by: "stranger" };

/** Made by a controller in answer to something that the reconciler did not do. */
const UNPROMPTED: Origin = { by: "controller", maker: "" };

/** The origin of whatever a controller makes in answer to a change. */
const ANSWERS = new WeakMap<Change, Origin>();

/** Past this, the cluster's own `settle` takes over, which tells a loop from a long queue. */
const MOST_REACTIONS = 1000;

export class World<Spec> {
  readonly check: Check<Spec>;
  readonly cluster: Cluster;
  readonly transcript: string[];
  /** By key. What was there at the start has none. */
  readonly origins: Map<string, Origin>;
  /** The keys of the objects that the reconciler has changed. */
  readonly written: Set<string>;
  /** By key, the last state of each object that somebody else deleted. */
  readonly departed: Map<string, ApiObject>;
  readonly managers: Set<string>;
  /** The state after each step since the owner was created, for caches that lag. */
  readonly past: Checkpoint[];
  /** How many changes the reconciler has stored, and how many everybody else. */
  readonly changes = { ours: 0, theirs: 0 };
  /** While set, controllers act only when time passes. */
  controllersLag = false;
  readonly #secrets: Set<ApiObject>;
  #recent: Change[] = [];

  /** With `from`, an independent copy of that world. */
  constructor(check: Check<Spec>, from?: World<Spec>) {
    this.check = check;
    this.transcript = [...(from?.transcript ?? [])];
    this.origins = new Map(from?.origins);
    this.written = new Set(from?.written);
    this.departed = new Map(from?.departed);
    this.managers = new Set(from?.managers);
    this.past = [...(from?.past ?? [])];
    this.#secrets = new Set(from && from.#secrets);
    const witness = { name: "the laws", watches: (change: Change) => this.#witness(change), react: () => undefined };
    this.cluster = createCluster({
      ...check.cluster,
      controllers: [...(check.cluster?.controllers ?? []), witness],
      objects: from === undefined ? check.objects : undefined,
      settle: "manual",
      log: false,
    });
    if (from !== undefined) this.cluster.rewind(from.cluster.checkpoint());
  }

  /** Runs a request of the reconciler's, and returns what it stored. */
  asReconciler(owner: string, request: Request, act: () => void): readonly Change[] {
    const changes = this.#record(act, "ours", { by: "reconciler", owner });
    for (const change of changes) {
      this.written.add(keyOfObject(change.object));
      ANSWERS.set(change, { by: "controller", maker: keyOfObject(change.object) });
    }
    if (changes.length > 0 && request.method !== "DELETE") this.managers.add(managerOf(request));
    return changes;
  }

  asStranger(act: () => void): readonly Change[] {
    return this.#record(act, "theirs", { by: "stranger" });
  }

  /** Moves the clock, lets the cluster's controllers act, and returns what they stored. */
  settle(ms = 0): readonly Change[] {
    if (ms > 0) this.cluster.advance(ms);
    else if (this.controllersLag) return [];
    const stored: Change[] = [];
    for (let count = 0; ; count++) {
      const { reactions, clockMs } = this.cluster.checkpoint();
      const next = scan(reactions).next().value?.value;
      if (next === undefined || next.dueMs > clockMs) return stored;
      const origin = ANSWERS.get(next.change) ?? UNPROMPTED;
      const react = count < MOST_REACTIONS ? (): void => void this.cluster.step() : this.cluster.settle;
      for (const change of this.#record(react, "theirs", origin)) {
        ANSWERS.set(change, origin);
        stored.push(change);
      }
    }
  }

  /** Whether a controller with a delay has yet to act. */
  get isBusy(): boolean {
    return this.cluster.checkpoint().reactions !== undefined;
  }

  say(line: string): void {
    this.transcript.push(line);
  }

  heeds(law: Law): boolean {
    return this.check.laws?.includes(law) ?? true;
  }

  /** Ends the trial, unless the caller left the law out. */
  breaks(law: Law, detail: string): void {
    if (this.heeds(law)) throw this.violation(law, detail);
  }

  /** A reconciler's errors and an invariant's may quote a Secret, so every value that one has held is struck out. */
  violation(law: string, detail: string): Violation {
    const values = [...this.#secrets].flatMap(secretValues);
    const telling = values.filter(({ length }) => length >= SHORTEST_SECRET).toSorted((a, b) => b.length - a.length);
    const scrub = (text: string): string => telling.reduce((rest, value) => rest.replaceAll(value, "(secret)"), text);
    return new Violation(law, scrub(detail), this.transcript.map(scrub));
  }

  #witness(change: Change): boolean {
    this.#recent.push(change);
    if (isSecret(change.object)) this.#secrets.add(change.object);
    return false;
  }

  #record(act: () => void, whose: keyof World<Spec>["changes"], origin: Origin): readonly Change[] {
    const changes: Change[] = (this.#recent = []);
    try {
      act();
    } finally {
      this.#recent = [];
    }
    for (const { before, after, object } of changes) {
      const key = keyOfObject(object);
      if (after === undefined && origin.by === "stranger") this.departed.set(key, object);
      else this.departed.delete(key);
      // What a controller makes again is still there for the first reason.
      if (before === undefined && (origin.by === "reconciler" || !this.origins.has(key))) this.origins.set(key, origin);
    }
    this.changes[whose] += changes.length;
    if (changes.length > 0) this.past.push(this.cluster.checkpoint());
    return changes;
  }
}

/** Anything shorter turns up in ordinary words. */
const SHORTEST_SECRET = 4;
