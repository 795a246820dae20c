// Tells a program at work from one that only polls, renews a Lease or writes a heartbeat.
import { describe, refOf } from "../../../model/ref.js";
import type { Request } from "../../../model/send.js";
import type { StoredChange } from "../../cluster/types.js";
import { isChatter } from "../../laws/by-design.js";
import { describeRequest } from "../../laws/transcript.js";
import { CHATTER, routeOf } from "../../laws/whole/session.js";
import { keyOfObject } from "../../laws/world.js";
import { isBookkeeping } from "./excuses.js";
import type { Likeness } from "./likeness.js";

/** A field that is rewritten this often while nothing else happens is a heartbeat. */
const BEATS = 4;
/** More than 25 writes a second are no heartbeat. They are a loop, in which each write sets off the next. */
const [HOT_WRITES, HOT_MS] = [6, 200];
/** It never comes to rest once it has changed one object this often, or the lesser number over this long. */
const [ENDLESS, SLOWLY_ENDLESS, SLOWLY_MS] = [100, 12, 20_000];

/** So many repeated requests in so short a time are a busy loop, and no polling. */
const [SPINS, SPIN_MS] = [1000, 2500];

export class Traffic {
  /** Counts the signs of work: each change, and each request that is the first of its kind since. */
  stirs = 0;
  changes = 0;
  /** Until then, what the program writes is for itself. */
  hasSeenOwner = false;
  /** The heartbeats since the last change, and the object of the last one. */
  beats: { readonly count: number; readonly sinceMs: number; readonly of: string } | undefined;
  /** What it keeps doing, if it will never come to rest. */
  endless: string | undefined;
  readonly #likeness: Likeness;
  readonly #routes = new Set<string>();
  readonly #repeats = new Map<string, number>();
  readonly #rewrites = new Map<string, { count: number; readonly sinceMs: number }>();
  #spin = { count: 0, sinceMs: 0 };
  #beatsAtMs: number[] = [];

  constructor(likeness: Likeness) {
    this.#likeness = likeness;
  }

  /** Somebody else has acted, so whatever the program does next may be its answer. */
  reset(): void {
    for (const each of [this.#routes, this.#repeats, this.#rewrites]) each.clear();
    this.endless = this.beats = undefined;
  }

  sawRequest(request: Request): void {
    if (CHATTER.test(request.path)) return;
    if (this.#routes.has(routeOf(request))) {
      if (++this.#spin.count < SPINS) return;
      if (performance.now() - this.#spin.sinceMs < SPIN_MS)
        this.endless = `sends ${describeRequest(request)} without a pause`;
      this.#spin = { count: 0, sinceMs: performance.now() };
      return;
    }
    this.#spin = { count: 0, sinceMs: performance.now() };
    this.#routes.add(routeOf(request));
    this.stirs++;
  }

  /** Says whether it is more than a heartbeat. */
  sawChange(change: StoredChange): boolean {
    if (isChatter(change.object)) return false;
    if (!this.hasSeenOwner) this.#likeness.startUp.add(this.#likeness.roleOf(change.object));
    const isWork = !this.#isBeat(change);
    const nowMs = performance.now();
    if (isWork) {
      this.changes++;
      this.beats = undefined;
      this.#routes.clear();
    } else {
      const { count = 0, sinceMs = nowMs } = this.beats ?? {};
      this.beats = { count: count + 1, sinceMs, of: describe(refOf(change.object)) };
      this.#beatsAtMs = [...this.#beatsAtMs.filter((atMs) => nowMs - atMs < HOT_MS), nowMs];
      if (this.#beatsAtMs.length < HOT_WRITES) return false;
    }
    this.stirs++;
    const key = this.#likeness.roleOf(change.object);
    const rewrites = this.#rewrites.get(key) ?? { count: 0, sinceMs: nowMs };
    this.#rewrites.set(key, rewrites);
    const limit = nowMs - rewrites.sinceMs > SLOWLY_MS && key === keyOfObject(change.object) ? SLOWLY_ENDLESS : ENDLESS;
    if (++rewrites.count >= limit) this.endless = `never stops changing ${describe(refOf(change.object))}`;
    return isWork;
  }

  #isBeat({ before, after }: StoredChange): boolean {
    const likeness = this.#likeness;
    const differing = before && after && likeness.allDifferences(before, after, new Map());
    const isStartUp = after !== undefined && likeness.startUp.has(likeness.roleOf(after));
    const isTimeOnly =
      differing?.length === 0 && before?.metadata.deletionTimestamp === after?.metadata.deletionTimestamp;
    if (!after || !differing?.every(({ left }) => isStartUp || isBookkeeping(left.path))) {
      this.#repeats.clear();
      return false;
    }
    const unknown = differing.filter((each) => !likeness.varies(each, after));
    for (const { place } of unknown) {
      const beats = (this.#repeats.get(place) ?? 0) + 1;
      this.#repeats.set(place, beats);
      if (beats >= BEATS) likeness.noteVarying(place);
    }
    return isTimeOnly || (differing.length > 0 && unknown.length === 0);
  }
}
