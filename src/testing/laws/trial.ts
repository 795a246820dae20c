// Plays the rounds of one schedule: its changes, its faulty passes and its recoveries.
import { isTerminating, type ApiObject } from "../../model/object.js";
import type { Checkpoint } from "../cluster/types.js";
import {
  passFault,
  type Fault,
  type Interference,
  type OwnerChange,
  type Round,
  type Schedule,
} from "../faults/fault.js";
import { hasUnguardedLastWork, lacksAnchor } from "./by-design.js";
import type { Objects } from "./end-state.js";
import type { FreshInstalls, Install } from "./fresh.js";
import { judgeRest, needsInstalls, type Course } from "./judgement.js";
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
import { passFrequently, type OwnerUnderTest } from "./rest.js";
import { specInWords, Violation } from "./violation.js";
import { World } from "./world.js";

export class Trial<Spec> {
  readonly #fresh: FreshInstalls<Spec>;
  readonly #world: World<Spec>;
  readonly #touched: Set<string>;
  #course: Course<Spec>;
  /** Each brings a failed pod back. */
  readonly #restarts: (() => void)[] = [];
  /** Each ends an event that lasts only as long as the faults. */
  readonly #endings: (() => void)[] = [];
  #passesFrequently = false;
  #rewind: { readonly behind: number } | undefined;
  readonly #firstInstall: Install<Spec>;
  #wanted: readonly Objects[];
  #beforeChange: { readonly owner: ApiObject; readonly state: Checkpoint } | undefined;
  #restore: { readonly elsewhere: boolean } | undefined;
  /** The next round's change, and whether the fault `spec-change` has made it already. */
  #upcoming: OwnerChange<Spec> | undefined;
  #isAhead = false;

  constructor(fresh: FreshInstalls<Spec>, world: World<Spec>, spec: Spec, install: Install<Spec>) {
    this.#fresh = fresh;
    this.#world = world;
    this.#course = { spec, install, second: undefined, events: [], faults: [], deletions: [], hasFailedForGood: false };
    this.#firstInstall = install;
    this.#wanted = [install.objects];
    this.#touched = new Set(install.touched);
  }

  /** An independent trial that is where this one is. It has to be at rest, when nothing is left to undo. */
  copy(): Trial<Spec> {
    const copy = new Trial(
      this.#fresh,
      new World(this.#world.check, this.#world),
      this.#course.spec,
      this.#firstInstall,
    );
    for (const key of this.#touched) copy.#touched.add(key);
    copy.#course = this.#course;
    copy.#wanted = this.#wanted;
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

  #note(news: Partial<Course<Spec>>): void {
    this.#course = { ...this.#course, ...news };
  }

  get #first(): OwnerUnderTest<Spec> {
    const specObjects = { wanted: this.#wanted, touched: this.#touched };
    return { manifest: this.#world.check.owner(this.#course.spec), spec: this.#course.spec, specObjects };
  }

  get #owners(): OwnerUnderTest<Spec>[] {
    return this.#course.second === undefined ? [this.#first] : [this.#first, this.#course.second];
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
      const words = owner && check.describe?.(change.spec, this.#course.spec);
      const install = needsInstalls(this.#fresh) ? await this.#fresh.of(change.spec) : this.#firstInstall;
      this.#note({ spec: change.spec, install });
      this.#wanted = [...this.#wanted, install.objects];
      for (const key of install.touched) this.#touched.add(key);
      const whole = `${owner ? "the spec becomes" : "the owner is created again with"} ${specInWords(check, change.spec)}`;
      world.log(words ? `the spec changes: ${words}` : whole);
      world.asOthers(() => setOwner(cluster, check.owner(change.spec)));
      world.follow(check.owner(change.spec), install.objects);
    } else {
      const leavesObjects =
        lacksAnchor(world, owner) || (change.deletion === "Foreground" && hasUnguardedLastWork(world, owner));
      const inEffect = leavesObjects ? (["Orphan"] as const) : [];
      const deletion = deleteOwner(world, this.#first.manifest, change.deletion);
      this.#note({ install: undefined, deletions: [...this.#course.deletions, ...inEffect, deletion] });
      this.#wanted = [];
    }
    world.settle();
    this.#beforeChange = owner && hasChanged(owner, cluster.get(owner)) ? { owner, state } : undefined;
  }

  async #faultyPass(faults: readonly Fault<Spec>[]): Promise<PassResult[]> {
    this.#note({ faults: [...this.#course.faults, ...faults.map(({ kind }) => kind)] });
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
      if (restart === "for good") this.#note({ hasFailedForGood: true });
      else if (restart) this.#restarts.unshift(restart);
      return;
    }
    if (fault.kind !== "event" && fault.kind !== "time-passes") return editOrCopy(world, fault);
    const spec = this.#course.spec;
    const event = (each: World<Spec>): (() => void) | void =>
      fault.kind === "event" ? playEvent(each, fault.name, spec) : passTime(each, fault.hours);
    const ending = event(world);
    if (ending) this.#endings.push(ending);
    else this.#note({ events: [...this.#course.events, event] });
  }

  /** The second owner gets a whole pass between two requests of the first owner's. */
  async #secondOwner(spec: Spec, leaves: boolean): Promise<void> {
    const world = this.#world;
    const { cluster, check } = world;
    const manifest = check.secondOwner?.(spec);
    if (manifest === undefined) return;
    // A whole controller's requests do not say for which owner they are.
    if (this.#fresh.controller && needsInstalls(this.#fresh))
      for (const key of (await this.#fresh.of(spec)).touched) this.#touched.add(key);
    const live = cluster.get(manifest);
    if (live === undefined || !isTerminating(live)) {
      const goes = leaves && live !== undefined;
      if (!goes) this.#note({ second: { manifest, spec } });
      interfereWith(world, () => {
        if (goes) cluster.delete(manifest);
        else setOwner(cluster, manifest);
        return goes ? "the second owner is deleted" : `a second owner wants ${specInWords(check, spec)}`;
      });
    }
    const owner = cluster.get(manifest);
    if (owner !== undefined && !this.#fresh.controller)
      await runPass(world, { owner, spec: this.#course.second?.spec ?? spec });
  }

  async #recover(): Promise<void> {
    const world = this.#world;
    // An event may have come too late for the last faulty pass to meet it.
    if (this.#endings.length > 0) await this.#faultyPass([]);
    for (const undo of [...this.#restarts.splice(0), ...this.#endings.splice(0)]) undo();
    if (this.#passesFrequently) await passFrequently(world, this.#first);
    this.#passesFrequently = false;
    const rest = await this.#fresh.comeToRest(world, this.#owners);
    if (!(await judgeRest(this.#fresh, world, rest, this.#course))) return;
    this.#wanted = this.#wanted.slice(-1);
    const [restored, rewound] = [this.#restore, this.#rewind];
    if (restored === undefined && rewound === undefined) return;
    this.#restore = this.#rewind = undefined;
    if (restored) restore(world, restored.elsewhere);
    if (rewound) await this.#fresh.controller?.rewind(world, () => this.#first, rewound.behind);
    await this.#recover();
  }
}

function hasChanged(before: ApiObject, after: ApiObject | undefined): boolean {
  if (after === undefined || isTerminating(after)) return true;
  const field = before.metadata.generation === undefined ? "resourceVersion" : "generation";
  return before.metadata[field] !== after.metadata[field];
}
