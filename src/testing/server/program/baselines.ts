// A program's fresh installs. Each starts from a cluster in which the program has already run with no owner.
import { stringify } from "fast-check";
import { canonical, formatPath, objectAt, type Json } from "../../../model/json/json.js";
import { isSecret, type ApiObject, type KubeObject } from "../../../model/object.js";
import { differences } from "../../laws/differences.js";
import { discrepancy, type Objects } from "../../laws/end-state.js";
import { FreshInstalls, type Install } from "../../laws/fresh.js";
import { isConverged, type Rest } from "../../laws/rest.js";
import type { Law } from "../../laws/types.js";
import { keyOfObject, type World } from "../../laws/world.js";
import { staleCopy } from "./assigned.js";
import { blankValue } from "./blanks.js";
import { differenceBetween, hasOwnDefaults } from "./comparison.js";
import { childrenIn } from "./lasting.js";
import type { Study } from "./study.js";
import { brokenTie } from "./ties.js";

/** Such a field tells the operator to leave things as they are, so what is there depends on what came before. */
const SUSPENDS = /pause|suspend|freez|frozen|\bhold|managed|management|reconcil|dry-?run|maintenance|skip/i;
const REFERS = /secret|configmap|ref\b|claim|class|account|source|target|existing/i;

/** Takes one of everything that the cluster hands out in sequence. */
const FILLER = {
  apiVersion: "v1",
  kind: "Service",
  metadata: { generateName: "filler-" },
  spec: { type: "NodePort", ports: [{ port: 80 }] },
} as unknown as KubeObject;

export class Baselines extends FreshInstalls<unknown> {
  readonly #study: Study;
  readonly #installs = new Map<string, Install<unknown>>();
  readonly #seen: Map<string, Install<unknown>>;
  /** The further installs of specs that have a baseline. */
  readonly #repeats: World<unknown>[];
  readonly #secretKeys: Set<string>;
  readonly #repeated = new Set<string>();
  #isShifted = false;

  /** `earlier` installs are no baselines any more, but still show what depends on the spec. */
  constructor(study: Study, earlier?: Baselines) {
    super(study.check, study.controller);
    this.#study = study;
    this.#seen = new Map(earlier && earlier.#seen);
    this.#repeats = earlier ? [...earlier.#repeats] : [];
    this.#secretKeys = new Set(earlier && earlier.#secretKeys);
    if (study.started) this.bare.cluster.rewind(study.started.cluster.checkpoint());
  }

  get installed(): World<unknown>[] {
    return [...this.#seen.values()].map(({ world }) => world);
  }

  known(spec: unknown): Install<unknown> | undefined {
    return this.#installs.get(stringify(spec));
  }

  hasConverged(spec: unknown): boolean {
    const install = this.known(spec);
    return install !== undefined && isConverged(install.rest);
  }

  /** Whether an install has a child that none of these baselines has, or is the first. */
  hasNewChild(world: World<unknown>): boolean {
    const { likeness } = this.#study;
    const rolesIn = (each: World<unknown>): string[] =>
      childrenIn(each, likeness).map((child) => likeness.roleOf(child));
    const known = new Set([...this.#installs.values()].flatMap((install) => rolesIn(install.world)));
    return this.#installs.size === 0 || rolesIn(world).some((role) => !known.has(role));
  }

  /** Whether a world has fewer children than the base's install, as it would if the program had yet to act. */
  isShortOfBase(world: World<unknown>): boolean {
    const { likeness, base } = this.#study;
    const usual = this.#seen.get(stringify(base))?.world;
    return usual !== undefined && childrenIn(world, likeness).length < childrenIn(usual, likeness).length;
  }

  override async of(spec: unknown): Promise<Install<unknown>> {
    const isNew = this.known(spec) === undefined;
    const install = this.known(spec) ?? (await super.of(spec));
    for (const each of [this.#installs, this.#seen]) each.set(stringify(spec), install);
    // Which values are generated has to be known before a history is judged by them.
    if (isConverged(install.rest) && this.#noteSecretKeys(install.world)) await this.repeat(spec);
    if (isNew && isConverged(install.rest)) await this.#checkPurity(install.world, spec);
    return install;
  }

  /** A program draws its own random bytes. Once it generates a password, any field that differs may follow from that. */
  async #checkPurity(world: World<unknown>, spec: unknown): Promise<void> {
    const study = this.#study;
    if (!study.laws.includes("pure") || [...this.#secretKeys].some((place) => study.likeness.variesAt(place))) return;
    const again = await this.install(spec);
    const difference = discrepancy(again.world, world, "the first");
    study.hasJudgedPurity = true;
    if (difference !== undefined)
      study.breaks(again.world, "pure", `The same install, done twice, differs: ${difference}`);
  }

  /** Says whether any is new. */
  #noteSecretKeys(world: World<unknown>): boolean {
    const { likeness } = this.#study;
    const known = this.#secretKeys.size;
    for (const secret of childrenIn(world, likeness).filter(isSecret))
      for (const key of Object.keys(objectAt(secret, "data") ?? {}))
        this.#secretKeys.add(likeness.placeOf(secret, ["data", key]));
    return this.#secretKeys.size > known;
  }

  override begin(spec: unknown, installed?: Objects): World<unknown> {
    const { cluster } = this.bare;
    const state = cluster.checkpoint();
    if (this.#isShifted) {
      cluster.delete(cluster.create(FILLER));
      this.bare.settle(1000);
    }
    const world = super.begin(spec, installed);
    cluster.rewind(state);
    this.#study.began(world);
    if (installed !== undefined) this.#study.played = world;
    return world;
  }

  /** Learns, once for each spec, what differs between its installs. */
  async repeat(spec: unknown): Promise<void> {
    const { world } = await this.of(spec);
    if (this.#repeated.has(stringify(spec))) return;
    this.#repeated.add(stringify(spec));
    await this.learnFromAnother(world, spec);
  }

  /** Installs a spec once more, with other uids, names and addresses, and learns what differs from `world`. */
  async learnFromAnother(world: World<unknown>, spec: unknown): Promise<void> {
    const { likeness, controller } = this.#study;
    // An install that is cut short must not teach that its last objects vary.
    controller.next = { isMet: () => (this.#isAsFar(this.#study.latest ?? world, world) ? undefined : false) };
    const again = await this.shifted(() => this.install(spec));
    if (isConverged(again.rest)) this.#repeats.push(again.world);
    likeness.learnNames(world, again.world);
    likeness.learnFields(world, again.world);
    this.#study.surroundings.learn(world, again.world);
  }

  /** The worlds that begin meanwhile get other uids, names and addresses. */
  async shifted<T>(run: () => Promise<T>): Promise<T> {
    const before = this.#isShifted;
    this.#isShifted = true;
    return run().finally(() => (this.#isShifted = before));
  }

  #isAsFar(one: World<unknown>, other: World<unknown>): boolean {
    const { likeness, manifest } = this.#study;
    const fields = ({ cluster }: World<unknown>): number =>
      Object.keys(objectAt(cluster.get(manifest), "status") ?? {}).length;
    return childrenIn(one, likeness).length >= childrenIn(other, likeness).length && fields(one) >= fields(other);
  }

  compare(
    world: World<unknown>,
    baseline: World<unknown>,
    name: string,
    spec: unknown,
    isRestart = false,
  ): string | undefined {
    const { likeness, surroundings, check, options } = this.#study;
    const installs = [...this.#seen.values()].flatMap((each) => (isConverged(each.rest) ? each.world : []));
    const isPlain = this.#study.faultsIn(world).size === 0;
    const keepsData = (object: ApiObject): boolean => isPlain || this.#study.keptData.has(this.#keptAs(world, object));
    const knowledge = { likeness, keepsData, manifest: check.owner(spec), installs, exempt: options.exempt, isRestart };
    const isExempt = (object: ApiObject, field: string): boolean =>
      options.exempt?.(object) === true || options.exempt?.(object, field) === true;
    const { manifest } = knowledge;
    const hasSameSpec = !hasOwnDefaults(world.cluster.get(manifest), baseline.cluster.get(manifest), manifest);
    const [all, record] = [[...installs, ...this.#repeats], this.#study.recordOf(world)];
    record.hasOnlyStaleCopy = false;
    const difference = differenceBetween(world, baseline, name, knowledge);
    if (difference !== undefined) return difference;
    const untied = brokenTie(world, baseline, all, likeness, isExempt);
    record.hasOnlyStaleCopy = untied !== undefined;
    if (untied !== undefined || !hasSameSpec) return untied;
    const generated =
      surroundings.difference(world, baseline, name, isExempt) ??
      blankValue(world, baseline, all, likeness, isExempt) ??
      this.#study.placeholders.difference(world, [baseline, ...this.installed, ...this.#repeats], isExempt);
    if (generated !== undefined) return generated;
    const stale = staleCopy(world, baseline, all, likeness, isExempt);
    record.hasOnlyStaleCopy = stale !== undefined;
    return stale;
  }

  #keptAs({ cluster }: World<unknown>, object: ApiObject): string {
    return `${this.#study.likeness.roleOf(object)} ${cluster.get(this.#study.manifest) ? "update" : "deletion"}`;
  }

  /** Compares with the spec's install, or if the owner is gone, with the cluster before it. */
  differenceFromOwn(world: World<unknown>, spec: unknown, hasOwner: boolean): string | undefined {
    const baseline = hasOwner ? this.known(spec)?.world : this.bare;
    return (
      baseline &&
      this.compare(world, baseline, hasOwner ? "a fresh install" : "a cluster that never had the owner", spec)
    );
  }

  override async difference(
    world: World<unknown>,
    baseline: World<unknown>,
    name: string,
    spec: unknown,
    isDeleted: boolean,
  ): Promise<string | undefined> {
    if (this.#study.faultsIn(world).size === 0)
      for (const child of childrenIn(world, this.#study.likeness))
        if (baseline.cluster.get(child) === undefined) this.#study.keptData.add(this.#keptAs(world, child));
    const compare = (): string | undefined => this.compare(world, baseline, name, spec);
    if (compare() === undefined) return undefined;
    if (!isDeleted) await this.repeat(spec);
    const difference = compare();
    if (difference !== undefined) world.breaks(lawOf(this.#study.faultsIn(world)), difference);
    return difference;
  }

  /** A spec that the operator cannot carry out makes no baseline, since an update to it leaves the old objects alone. */
  withStumbling(world: World<unknown>, spec: unknown, rest: Rest): Rest {
    const study = this.#study;
    const base = this.#seen.get(stringify(study.base))?.world;
    if (base === undefined || world.cluster.get(study.manifest) === undefined) return rest;
    const changed = [
      ...differences({ path: [], value: spec as Json }, { path: [], value: study.base as Json }, new Map()),
    ];
    const names = (pattern: RegExp): boolean => changed.some(({ left }) => pattern.test(formatPath(left.path)));
    const troubles = (each: World<unknown>): number =>
      study.recordOf(each).journals.flatMap(({ refused }) => refused).length +
      each.transcript.filter((line) => line.startsWith("  exits")).length +
      Number(/err|fail|invalid/i.test(canonical(each.cluster.get(study.manifest)?.status ?? null)));
    const hasWarned = world.cluster.list().some((object) => object.kind === "Event" && object.type === "Warning");
    const isEmpty = childrenIn(world, study.likeness).length === 0;
    const hasGuessedText = changed.some(({ left }) => typeof left.value === "string");
    const isShort = this.isShortOfBase(world) && (hasWarned || (hasGuessedText && (isEmpty || names(REFERS))));
    if (!isShort && !names(SUSPENDS) && troubles(world) <= troubles(base)) return rest;
    return { ...rest, unfinished: [...rest.unfinished, { state: "blocked", codes: ["stumbles"], summary: "" }] };
  }

  /** Whether the program has changed more than the owner's metadata. */
  hasActedIn(world: World<unknown>, untouched: World<unknown>): boolean {
    const owner = untouched.cluster.get(this.#study.manifest);
    return owner !== undefined && !this.#study.likeness.areAlike(world, untouched, keyOfObject(owner));
  }
}

/** Three laws ask for the same end state. The faults that it took to break that say which law is broken. */
export function lawOf(faults: ReadonlySet<string>): Law {
  if ([...faults].some((kind) => kind.startsWith("watch-"))) return "stale-safe";
  const failures = ["crash", "server-error", "lost-reply", "duplicate", "forbidden", "throttled", "late-delivery"];
  return failures.some((kind) => faults.has(kind)) ? "crash-safe" : "converges";
}
