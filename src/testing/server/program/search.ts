// Decides which history to play next: each field changed and changed back, faults aimed at each write, then random ones.
import * as fc from "fast-check";
import { valueAt, type Json } from "../../../model/json/json.js";
import { isDefinition } from "../../../model/kinds/custom.js";
import type { ApiObject } from "../../../model/object.js";
import { describe, refOf } from "../../../model/ref.js";
import { withField, type Field, type Variations } from "../../arbitraries/schema/variations.js";
import { RefusedError } from "../../cluster/client.js";
import type { Schedule } from "../../faults/fault.js";
import { schedules } from "../../faults/schedules.js";
import { Violation } from "../../laws/violation.js";
import { keyOfObject } from "../../laws/world.js";
import { isAimed, type Journal } from "./aimed-requests.js";
import { chooseBase, runWithoutOwner } from "./calibration.js";
import { confirm, play, type Finding } from "./confirm.js";
import { Covered } from "./covered.js";
import { differ, findNoEffect, pairsFor } from "./effective.js";
import { isAmong } from "./fields.js";
import { Aims, DELETION, Queue, round, type History } from "./histories.js";
import { childrenIn } from "./lasting.js";
import type { Study } from "./study.js";
import { CannotCheck, type Coverage } from "./types.js";

/** Ends the search. */
export class Found extends Error {
  constructor(readonly finding: Finding) {
    super(finding.violation.message);
  }
}

/** The most values of one field that get a history. */
const MAX_VALUES = 3;

export class Search {
  /** Set while it is being replayed. */
  suspicion: Finding | undefined;
  readonly #study: Study;
  readonly #variations: Variations<unknown>;
  readonly #aims: Aims;
  readonly #covered = new Covered();
  #fields: readonly Field<unknown>[] = [];
  /** The three queues take turns, so that a spec with many fields leaves time for faults. */
  readonly #changes: { readonly field: Field<unknown>; readonly value: Json | undefined }[] = [];
  readonly #aimed = new Queue();
  readonly #doubted: Field<unknown>[] = [];

  constructor(study: Study, variations: Variations<unknown>) {
    this.#study = study;
    this.#variations = variations;
    this.#aims = new Aims(study.check.faults);
  }

  get coverage(): Coverage {
    return this.#covered.summary(this.#study, this.#fields, this.#aimed.size + this.#changes.length);
  }

  /** Aimed histories stop at `aimedUntilMs`, even if there is time left for random ones. */
  async run(seed: number, aimedUntilMs: number): Promise<void> {
    const study = this.#study;
    const { examples = [], runs = 0, faults } = study.check;
    await this.#calibrate([...(runs > 0 ? [] : [study.base]), ...this.#variations.bases]);
    for (const schedule of examples) await this.#playGiven(schedule);
    if (runs === 0) return;

    const { base } = study;
    this.#fields = this.#variations.fieldsOf(base);
    if (study.options.onlyField !== undefined) return this.#replayField(study.options.onlyField);
    for (let index = 0; index < MAX_VALUES; index++)
      for (const field of this.#fields) {
        const values = likeliestValues(field);
        if (index < values.length) this.#changes.push({ field, value: values[index] });
      }
    const ending = faults.includes("owner-deleted") ? [round(DELETION)] : [];
    await this.#learnFrom("the owner's whole life", [round({ spec: base }), ...ending]);
    await this.#aimAtChildren(base);
    while (this.#changes.length + this.#aimed.size + this.#doubted.length > 0 && performance.now() < aimedUntilMs) {
      const change = this.#changes.shift();
      if (change) await this.#change(change.field, change.value);
      if (this.#changes.length === 0) this.#aimed.add(this.#aims.around(base, base, this.#hasSecondOwner()));
      const history = this.#aimed.take();
      if (history) await this.#play(history);
      const doubted = this.#doubted.shift();
      if (doubted === undefined) continue;
      await this.#judgeEffect(doubted);
      this.#covered.doubted.delete(doubted.name);
    }
    const random = fc.sample(schedules(study.check.specs, faults, Object.keys(study.check.events ?? {})), {
      numRuns: runs,
      seed,
    });
    for (const schedule of random.filter((each) => this.#isAllowed(each)))
      await this.#play({ title: "a random history", schedule, rank: 0 });
  }

  /** `effective` passes over the fields of a large spec, so it may not have noticed a program that does nothing. */
  async refuseEmptyPass(): Promise<void> {
    const { baselines, base, likeness, check } = this.#study;
    const tried = [...this.#covered.fields].filter(([name]) => !isAmong(check.inert, name));
    if (tried.length === 0 || tried.some(([, hasEffect]) => hasEffect)) return;
    if (childrenIn((await baselines.of(base)).world, likeness).length === 0)
      throw new CannotCheck(
        `The program made no object for its owner, and none of ${tried.length} fields had an effect. Give a sample that it acts on.`,
      );
  }

  async #playGiven(schedule: Schedule<unknown>): Promise<void> {
    const study = this.#study;
    const history = { title: "a given history", schedule, rank: 0 };
    study.rollouts.hasUnjudged = false;
    await this.#play(history);
    if (study.rollouts.hasUnjudged) {
      await this.#play({ ...history, schedule: schedule.map(({ change }) => round(change)) });
      await this.#play(history);
    }
    if (!study.options.isReplay) return;
    const sent = study.recordOf(study.played ?? {}).journals.flatMap((journal) => journal.sent);
    const missed = schedule
      .flatMap(({ passes }) => passes.flat())
      .filter(isAimed)
      .find(({ kind, to }) => !sent.some((each) => each.to === to && each.faults.includes(kind)));
    if (missed !== undefined)
      throw new CannotCheck(
        `The replay's ${missed.kind} is aimed at ${missed.to}, which the program did not send there. If a fix has changed its requests, run the check without --replay.`,
      );
  }

  async #replayField(name: string): Promise<void> {
    const field = this.#fields.find((each) => each.name === name);
    if (field !== undefined) await this.#judgeEffect(field);
    if (this.#covered.fields.get(name) !== true)
      throw new CannotCheck(
        `The replay is about the field ${name}, which could not be changed with this CRD and sample. Run the check without --replay.`,
      );
  }

  async #calibrate(bases: readonly unknown[]): Promise<void> {
    const study = this.#study;
    this.#report("starting the program with no owner");
    await runWithoutOwner(study);
    for (let tries = 0; ; tries++) {
      this.#report("learning how the program installs a spec");
      try {
        return await chooseBase(study, bases);
      } catch (violation) {
        if (!(violation instanceof Violation) || tries > 2) throw violation;
        await this.#suspect({ violation, schedule: [{ change: { spec: study.base }, passes: [], recovers: true }] });
      }
    }
  }

  #report(doing: string): void {
    this.#study.options.onProgress?.(doing, this.coverage);
  }

  /** Returns the journals of a history that was played to its end. */
  async #play(history: History, isSecondTry = false): Promise<readonly Journal[] | undefined> {
    const study = this.#study;
    const { title, schedule, onlyLaw } = history;
    this.#report(title);
    study.pace.relax();
    let violation: Violation | undefined;
    try {
      violation = await play(study, schedule);
    } catch (error) {
      // The server does not allow that change of the spec.
      if (error instanceof RefusedError && error.status === 422 && !study.check.examples?.includes(schedule))
        return undefined;
      throw error;
    }
    if (violation && study.counts(violation, onlyLaw)) {
      await this.#suspect({ schedule, violation }, onlyLaw);
      // The replay has taught the check to wait longer.
      return isSecondTry ? undefined : this.#play(history, true);
    }
    const record = study.recordOf(study.played ?? {});
    if (!violation && onlyLaw === undefined && (await this.#showsPlaceholder(schedule))) return this.#play(history);
    this.#covered.played(record);
    return record.journals;
  }

  /** Plays the last history again if one of its passwords is in doubt. Each value is in doubt only once. */
  async #showsPlaceholder(schedule: Schedule<unknown>): Promise<boolean> {
    const study = this.#study;
    const { played, placeholders, baselines, options } = study;
    if (!played || !placeholders.doubts(played, baselines.installed, options.isReplay === true)) return false;
    await baselines.shifted(() => play(study, schedule));
    const again = study.played;
    study.played = played;
    return again !== undefined && again !== played && placeholders.learn(played, again, baselines.installed);
  }

  async #suspect(suspicion: Finding, onlyLaw?: string): Promise<void> {
    this.#report(`replaying a suspicion of ${suspicion.violation.law}, with more patience`);
    this.suspicion = suspicion;
    const finding = await confirm(this.#study, suspicion, onlyLaw);
    this.suspicion = undefined;
    if (finding !== undefined) throw new Found(finding);
    this.#covered.unconfirmed++;
  }

  async #learnFrom(title: string, schedule: Schedule<unknown>): Promise<readonly Journal[] | undefined> {
    const journals = await this.#play({ title, schedule, rank: 0 });
    this.#aimed.add(this.#aims.at(schedule, journals ?? [], (request) => this.#study.isAboutOwner(request)));
    return journals;
  }

  async #change(field: Field<unknown>, value: Json | undefined): Promise<void> {
    const [study, { allows }] = [this.#study, this.#variations];
    const [from, to] = [field.from, withField(field.from, field.path, value)];
    const specs = !allows(to, from) ? [to] : allows(from, to) ? [from, to, from] : [from, to];
    const journals = await this.#learnFrom(
      `changing ${field.name}`,
      specs.map((spec) => round({ spec })),
    );
    if (journals === undefined) return;
    const [before, after] = [await study.baselines.of(from), await study.baselines.of(to)];
    const isFirst = !this.#covered.fields.has(field.name);
    const actsOnChange =
      specs.length > 1 && journals[1]?.sent.some(({ didWork, to: each }) => didWork && !study.isAboutOwner(each));
    const hasEffect = actsOnChange === true || differ(study, after.world, before.world);
    this.#covered.fields.set(field.name, hasEffect || this.#covered.fields.get(field.name) === true);
    if (hasEffect && specs.length > 1 && study.baselines.hasConverged(to))
      this.#aimed.add(this.#aims.around(from, to, this.#hasSecondOwner()));
    const gained = childrenIn(after.world, study.likeness).length - childrenIn(before.world, study.likeness).length;
    if (gained !== 0 && study.baselines.hasConverged(to) && this.#hasSecondOwner())
      this.#aimed.add(gained > 0 ? this.#aims.beside(to, from, field.name) : this.#aims.beside(from, to, field.name));
    if (gained > 0) {
      if (study.check.faults.includes("owner-deleted"))
        await this.#learnFrom(`deleting the owner, with ${field.name} changed`, [round({ spec: to }), round(DELETION)]);
      await this.#aimAtChildren(to);
    }
    const isJudged =
      study.check.laws.includes("effective") && !field.mayBeInert && !isAmong(study.check.inert, field.name);
    if (hasEffect || !isFirst || !isJudged) return;
    this.#doubted.push(field);
    this.#covered.doubted.add(field.name);
  }

  async #aimAtChildren(spec: unknown): Promise<void> {
    const study = this.#study;
    const { world } = await study.baselines.of(spec);
    if (study.options.faults !== undefined || !world.checksLaw("wakes")) return;
    // In the order in which the fault `drift` counts them.
    const children = world.cluster
      .list()
      .filter(
        (each) =>
          world.origins.get(keyOfObject(each))?.by === "reconciler" && each.kind !== "Namespace" && !isDefinition(each),
      );
    for (const [index, child] of children.entries())
      if (
        study.watches(child) &&
        !study.likeness.startUp.has(study.likeness.roleOf(child)) &&
        !/^(?:Job|PersistentVolumeClaim)$/.test(child.kind)
      )
        this.#aimed.add(this.#aims.deleting(spec, describe(refOf(child)), index));
  }

  /** Unless the caller gave one, a second owner is made only if every child is named after its owner. */
  #hasSecondOwner(): boolean {
    const { options, baselines, base, likeness, manifest, check } = this.#study;
    if (options.secondOwner !== undefined || options.faults !== undefined) return check.faults.includes("second-owner");
    const { name } = (manifest as ApiObject).metadata;
    const children = baselines.installed.flatMap((world) => childrenIn(world, likeness));
    const isInSpec = JSON.stringify(base)?.includes(JSON.stringify(name).slice(0, -1));
    return !isInSpec && children.length > 0 && children.every(({ metadata }) => metadata.name.includes(name));
  }

  async #judgeEffect(field: Field<unknown>): Promise<void> {
    const [first, ...others] = pairsFor(field, this.#fields, this.#variations) ?? [];
    if (first === undefined || this.#covered.fields.get(field.name)) return;
    const title = `looking for an effect of ${field.name}`;
    this.#report(title);
    const result = await findNoEffect(this.#study, field, [first, ...others], (spec) =>
      this.#play({ title, rank: 0, schedule: [round({ spec }), round(DELETION)] }),
    );
    if (typeof result !== "boolean") throw new Found(result);
    this.#covered.fields.set(field.name, result);
  }

  #isAllowed(schedule: Schedule<unknown>): boolean {
    const specs = schedule.flatMap(({ change }) => ("spec" in change ? [change.spec] : []));
    return specs.slice(1).every((spec, index) => this.#variations.allows(spec, specs[index]));
  }
}

/** Another value, the field's absence, and for a list or a choice some more. */
function likeliestValues({ from, path, values }: Field<unknown>): (Json | undefined)[] {
  const now = valueAt(from as Json, path);
  // An absent switch is mostly off, and what it adds is seen only once it is on.
  const [first, ...others] = now === undefined && values.includes(true) ? new Set([true, ...values]) : values;
  const isSimilar = (value: Json | undefined): boolean => typeof value === "number" && value !== 0 && now !== undefined;
  return [
    first,
    ...others.filter((value) => value === undefined),
    ...others.filter((value) => value !== undefined && !isSimilar(value) && value !== 10),
  ];
}
