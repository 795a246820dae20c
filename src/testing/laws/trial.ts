// Plays the rounds of one schedule, and compares each state of rest with a fresh install.
import { isTerminating, type ApiObject } from "../../model/object.js";
import type { ProblemCode } from "../../model/problem.js";
import type { Checkpoint } from "../cluster/types.js";
import {
  passFault,
  type Deletion,
  type Fault,
  type Interference,
  type OwnerChange,
  type Round,
  type Schedule,
} from "../faults/fault.js";
import { hasSmallClaim, hasUnreadyPod } from "./by-design.js";
import type { Objects } from "./end-state.js";
import type { FreshInstalls, Install } from "./fresh.js";
import { HARM_LAWS } from "./harm/witness.js";
import { checkInvariants, checkManagers } from "./invariants.js";
import {
  delay,
  deleteOwner,
  editOrCopy,
  failOne,
  interfereWith,
  meddleWith,
  passTime,
  playEvent,
  restore,
  setOwner,
} from "./others.js";
import { runPass, type PassResult } from "./pass.js";
import {
  checkConverged,
  codesOf,
  isConverged,
  isDeadlocked,
  passFrequently,
  type OwnerUnderTest,
  type Rest,
} from "./rest.js";
import type { Law } from "./types.js";
import { specInWords, Violation } from "./violation.js";
import { World } from "./world.js";

/** These come from what was there before, so a fresh install never meets them. */
const TOLERATED: readonly ProblemCode[] = ["immutable", "in-use", "empty-set", "still-needed"];

/** The laws about pods and data read the specs through `render`, and compare nothing with a fresh install. */
export function needsInstalls<Spec>({ bare: { check } }: FreshInstalls<Spec>): boolean {
  return !check.render || check.laws.some((law) => !HARM_LAWS.some((each) => each === law));
}

export class Trial<Spec> {
  readonly #fresh: FreshInstalls<Spec>;
  readonly #world: World<Spec>;
  readonly #touched: Set<string>;
  /** What has happened that a fresh install would feel too: the caller's events, and the passing of time. */
  readonly #events: ((world: World<Spec>) => void)[] = [];
  /** Each brings a failed pod back. */
  readonly #restarts: (() => void)[] = [];
  /** Each ends an event that lasts only as long as the faults. */
  readonly #endings: (() => void)[] = [];
  #hasFailedForGood = false;
  readonly #deletions = new Set<Deletion>();
  #passesFrequently = false;
  #rewind: { readonly behind: number } | undefined;
  readonly #faultKinds = new Set<Fault<Spec>["kind"]>();
  #spec: Spec;
  /** None once the owner is deleted. */
  #install: Install<Spec> | undefined;
  readonly #firstInstall: Install<Spec>;
  #wanted: readonly Objects[];
  #second: OwnerUnderTest<Spec> | undefined;
  #beforeChange: { readonly owner: ApiObject; readonly state: Checkpoint } | undefined;
  #restore: { readonly elsewhere: boolean } | undefined;
  /** The next round's change, and whether the fault `spec-change` has made it already. */
  #upcoming: OwnerChange<Spec> | undefined;
  #isAhead = false;

  constructor(fresh: FreshInstalls<Spec>, world: World<Spec>, spec: Spec, install: Install<Spec>) {
    this.#fresh = fresh;
    this.#world = world;
    this.#spec = spec;
    this.#install = this.#firstInstall = install;
    this.#wanted = [install.objects];
    this.#touched = new Set(install.world.written);
  }

  /** An independent trial that is where this one is. It has to be at rest, when nothing is left to undo. */
  copy(): Trial<Spec> {
    const copy = new Trial(this.#fresh, new World(this.#world.check, this.#world), this.#spec, this.#firstInstall);
    for (const key of this.#touched) copy.#touched.add(key);
    for (const kind of this.#faultKinds) copy.#faultKinds.add(kind);
    copy.#events.push(...this.#events);
    copy.#hasFailedForGood = this.#hasFailedForGood;
    for (const deletion of this.#deletions) copy.#deletions.add(deletion);
    copy.#install = this.#install;
    copy.#wanted = this.#wanted;
    copy.#second = this.#second;
    copy.#beforeChange = this.#beforeChange;
    copy.#restore = this.#restore;
    return copy;
  }

  /** Plays the round at `index`, and returns how each of its faulty passes ended. */
  async play(schedule: Schedule<Spec>, index: number): Promise<PassResult[]> {
    const [{ change, passes, recovers }, next] = [schedule[index] as Round<Spec>, schedule[index + 1]];
    if (index > 0 && !this.#isAhead) await this.#change(change);
    [this.#upcoming, this.#isAhead] = [next?.change, false];
    const results: PassResult[] = [];
    for (const faults of passes) results.push(...(await this.#faultyPass(faults)));
    if (recovers || next === undefined) await this.#recover().catch((error: unknown) => this.#blameRestart(error));
    return results;
  }

  async end(): Promise<void> {
    await this.#fresh.controller?.checkRestart(this.#world, this.#owners);
    this.#world.check.onHistory?.(this.#world.transcript, this.#world.happenings);
  }

  get #first(): OwnerUnderTest<Spec> {
    const specObjects = { wanted: this.#wanted, touched: this.#touched };
    return { manifest: this.#world.check.owner(this.#spec), spec: this.#spec, specObjects };
  }

  get #owners(): OwnerUnderTest<Spec>[] {
    return this.#second === undefined ? [this.#first] : [this.#first, this.#second];
  }

  /** If a restart would mend it, the law that is broken is `wakes`. */
  async #blameRestart(error: unknown): Promise<never> {
    if (error instanceof Violation && error.law !== "harmless")
      await this.#fresh.controller?.checkRestart(this.#world, this.#owners, ["wakes"]);
    throw error;
  }

  async #change(change: OwnerChange<Spec>): Promise<void> {
    const world = this.#world;
    const { cluster, check } = world;
    const [owner, state] = [cluster.get(this.#first.manifest), cluster.checkpoint()];
    // An owner that cannot go leaves no room for its namesake.
    if (owner && isTerminating(owner)) return;
    if ("spec" in change) {
      const words = owner && check.describe?.(change.spec, this.#spec);
      this.#spec = change.spec;
      this.#install = needsInstalls(this.#fresh) ? await this.#fresh.of(change.spec) : this.#firstInstall;
      this.#wanted = [...this.#wanted, this.#install.objects];
      for (const key of this.#install.world.written) this.#touched.add(key);
      const whole = `${owner ? "the spec becomes" : "the owner is created again with"} ${specInWords(check, change.spec)}`;
      world.log(words ? `the spec changes: ${words}` : whole);
      world.asOthers(() => setOwner(cluster, check.owner(change.spec)));
      world.follow(check.owner(change.spec), this.#install.objects);
    } else {
      [this.#install, this.#wanted] = [undefined, []];
      this.#deletions.add(deleteOwner(world, this.#first.manifest, change.deletion));
    }
    world.settle();
    this.#beforeChange = owner && hasChanged(owner, cluster.get(owner)) ? { owner, state } : undefined;
  }

  async #faultyPass(faults: readonly Fault<Spec>[]): Promise<PassResult[]> {
    for (const { kind } of faults) this.#faultKinds.add(kind);
    this.#restore = passFault(faults, "restore") ?? this.#restore;
    this.#rewind = passFault(faults, "watch-rewind") ?? this.#rewind;
    this.#passesFrequently ||= passFault(faults, "frequent-passes") !== undefined;
    const interfere = (fault: Interference<Spec>): Promise<void> => this.#interfere(fault);
    const { controller } = this.#fresh;
    if (controller) return [await controller.runTroubled(this.#world, () => this.#first, faults, interfere)];
    const { manifest, ...tested } = this.#first;
    const stale = passFault(faults, "stale-owner") && this.#beforeChange;
    const owner = stale?.owner ?? this.#world.cluster.get(manifest);
    if (owner === undefined) return [];
    return [await runPass(this.#world, { ...tested, owner, faults, interfere, outdated: stale?.state })];
  }

  async #interfere(fault: Interference<Spec>): Promise<void> {
    const world = this.#world;
    if (fault.kind === "spec-change") {
      if (this.#upcoming === undefined || this.#isAhead) return;
      this.#isAhead = true;
      return this.#change(this.#upcoming);
    }
    if (fault.kind === "meddling") return meddleWith(world, fault);
    if (fault.kind === "delay") return delay(world, fault.seconds);
    if (fault.kind === "second-owner") return this.#secondOwner(fault.spec, fault.leaves);
    if (fault.kind === "pod-failure" || fault.kind === "job-failure") {
      const restart = failOne(world, fault);
      if (restart === "for good") this.#hasFailedForGood = true;
      else if (restart) this.#restarts.unshift(restart);
      return;
    }
    if (fault.kind !== "event" && fault.kind !== "time-passes") return editOrCopy(world, fault);
    const spec = this.#spec;
    const event = (each: World<Spec>): (() => void) | void =>
      fault.kind === "event" ? playEvent(each, fault.name, spec) : passTime(each, fault.hours);
    const ending = event(world);
    if (ending) this.#endings.push(ending);
    else this.#events.push(event);
  }

  /** The second owner gets a whole pass between two requests of the first owner's. */
  async #secondOwner(spec: Spec, leaves: boolean): Promise<void> {
    const world = this.#world;
    const { cluster, check } = world;
    const manifest = check.secondOwner?.(spec);
    if (manifest === undefined) return;
    // A whole controller's requests do not say for which owner they are.
    if (this.#fresh.controller && needsInstalls(this.#fresh))
      for (const key of (await this.#fresh.of(spec)).world.written) this.#touched.add(key);
    const live = cluster.get(manifest);
    if (live === undefined || !isTerminating(live)) {
      const goes = leaves && live !== undefined;
      if (!goes) this.#second = { manifest, spec };
      interfereWith(world, () => {
        if (goes) cluster.delete(manifest);
        else setOwner(cluster, manifest);
        return goes ? "the second owner is deleted" : `a second owner wants ${specInWords(check, spec)}`;
      });
    }
    const owner = cluster.get(manifest);
    if (owner !== undefined && !this.#fresh.controller)
      await runPass(world, { owner, spec: this.#second?.spec ?? spec });
  }

  async #recover(): Promise<void> {
    const world = this.#world;
    // An event may have come too late for the last faulty pass to meet it.
    if (this.#endings.length > 0) await this.#faultyPass([]);
    for (const undo of [...this.#restarts.splice(0), ...this.#endings.splice(0)]) undo();
    if (this.#passesFrequently) await passFrequently(world, this.#first);
    this.#passesFrequently = false;
    const rest = await this.#fresh.comeToRest(world, this.#owners);
    const converged = isConverged(rest);
    if (this.#install !== undefined) checkInvariants(world, "invariants", this.#spec, { converged });
    if (!needsInstalls(this.#fresh)) return;
    // Whether to try again what has failed is the reconciler's choice, but it has to come to rest.
    if (this.#hasFailedForGood && this.#install !== undefined)
      return checkConverged(world, { ...rest, unfinished: [] }, []);
    // Nothing can be made in a namespace that is being deleted, so waiting for anything would hold it for ever.
    if (this.#deletions.has("Namespace"))
      return checkConverged(
        world,
        { ...rest, unfinished: world.cluster.get(this.#first.manifest) ? rest.unfinished.slice(0, 1) : [] },
        ["paused"],
      );
    const baseline = await this.#baseline();
    const expected = [...codesOf(baseline.rest), ...(converged ? [] : await this.#problemsOfEvents())];
    const stuck = hasUnreadyPod(world) || hasSmallClaim(world) ? ["progressing", "failed"] : [];
    const deferred = isDeadlocked(world, rest, this.#install?.objects) ? [] : ["deferred"];
    checkConverged(world, rest, [...(world.check.tolerate ?? TOLERATED), ...expected, ...stuck, ...deferred]);
    checkManagers(world, converged);
    // An orphan deletion leaves members behind, which no fresh install has.
    if (!converged || !isConverged(baseline.rest) || this.#deletions.has("Orphan")) return;

    world.check.counts.compared++;
    const name = this.#install === undefined ? "a cluster that never had the owner" : "a fresh install";
    const difference = await this.#fresh.difference(world, baseline.world, name, this.#install && { spec: this.#spec });
    if (difference !== undefined) world.breaks(this.#lawOfEndState(), difference);
    this.#wanted = this.#wanted.slice(-1);
    const [restored, rewound] = [this.#restore, this.#rewind];
    if (restored === undefined && rewound === undefined) return;
    this.#restore = this.#rewind = undefined;
    if (restored) restore(world, restored.elsewhere);
    if (rewound) await this.#fresh.controller?.rewind(world, () => this.#first, rewound.behind);
    await this.#recover();
  }

  /** A fresh install of the last spec, to which the caller's events and the second owner then happen. */
  async #baseline(): Promise<{ readonly world: World<Spec>; readonly rest: Rest }> {
    const base = this.#install ?? { world: this.#fresh.bare, rest: { unchanged: true, unfinished: [] } };
    const second = this.#second && this.#world.cluster.get(this.#second.manifest) ? [this.#second] : [];
    if (this.#events.length + second.length === 0) return base;
    const world = new World(base.world.check, base.world);
    for (const event of this.#events) event(world);
    for (const { manifest, spec } of second)
      interfereWith(
        world,
        () => setOwner(world.cluster, manifest) && `a second owner wants ${specInWords(world.check, spec)}`,
      );
    return {
      world,
      rest: await this.#fresh.comeToRest(world, [{ ...this.#first, specObjects: undefined }, ...second]),
    };
  }

  /** What would hold an install if the caller's events came before it. */
  async #problemsOfEvents(): Promise<string[]> {
    if (this.#events.length === 0 || this.#install === undefined) return [];
    const world = this.#fresh.begin(this.#spec);
    for (const event of this.#events) event(world);
    return codesOf(await this.#fresh.comeToRest(world, [{ ...this.#first, specObjects: undefined }]));
  }

  /** Three laws ask for the same end state, so the faults that occurred decide which one is broken. */
  #lawOfEndState(): Law {
    const faultKinds = this.#faultKinds;
    if ([...faultKinds].some((kind) => /^(?:lagging|stale|watch)-/.test(kind))) return "stale-safe";
    return faultKinds.size === 1 && faultKinds.has("reorder") ? "ordered" : "crash-safe";
  }
}

function hasChanged(before: ApiObject, after: ApiObject | undefined): boolean {
  if (after === undefined || isTerminating(after)) return true;
  const field = before.metadata.generation === undefined ? "resourceVersion" : "generation";
  return before.metadata[field] !== after.metadata[field];
}
