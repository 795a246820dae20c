// All that one check of a program shares: the program, what has been learnt about it, and what happened in each world.
import { formatPath, type Json } from "../../../model/json/json.js";
import type { ApiObject, KubeObject } from "../../../model/object.js";
import type { Request } from "../../../model/send.js";
import { groupOf } from "../../../model/ref.js";
import { CREDENTIAL } from "../../arbitraries/schema/variations.js";
import { kindNamed } from "../../cluster/catalog.js";
import { differences } from "../../laws/differences.js";
import { lawsAndFaults } from "../../laws/presets.js";
import type { OwnerUnderTest } from "../../laws/rest.js";
import type { AnyLaw, Check } from "../../laws/types.js";
import type { Violation } from "../../laws/violation.js";
import type { World } from "../../laws/world.js";
import type { Journal } from "./aimed-requests.js";
import { Baselines } from "./baselines.js";
import { ProgramController } from "./controller.js";
import { FirstPasswords } from "./first-passwords.js";
import { childrenIn, lostPassword } from "./lasting.js";
import type { Start } from "./life.js";
import { Likeness } from "./likeness.js";
import { Rollouts, type StateOfRest } from "./rollouts.js";
import { Surroundings } from "./surroundings.js";
import { Pace } from "./pace.js";
import { Placeholders } from "./placeholders.js";
import type { Secrets } from "./secrets.js";
import { Traffic } from "./traffic.js";
import { CannotCheck, OutOfTime, type ProgramLawOptions } from "./types.js";

export interface Options extends ProgramLawOptions<unknown, ApiObject> {
  /** To replay a finding of `effective`: only this field is changed, and nothing else is tried. */
  readonly onlyField?: string;
  /** A replay passes only if all of it was played. */
  readonly isReplay?: boolean;
  /** Called before each start of the program. */
  readonly onStart?: (isRestart: boolean) => void;
}

export interface WorldRecord {
  /** One for each faulty pass, with what followed it. */
  readonly journals: Journal[];
  /** The faults that hit no single request. */
  readonly faults: Set<string>;
  lastRest?: StateOfRest;
  /** Whether all that the last comparison found was a stale copy of what the server assigns. */
  hasOnlyStaleCopy?: boolean;
}

const LOG_KEPT = 64_000;
/** The default check has those of their clauses that a restart or an update shows. */
const LAWS_IN_PART: readonly AnyLaw[] = ["idempotent", "keeps-data", "keeps-running"];
const RENEWS = new RegExp(`${CREDENTIAL.source}|rotat|renew|regenerat|length|user|cert|tls`, "i");

export class Study {
  readonly pace: Pace;
  readonly likeness: Likeness;
  readonly surroundings: Surroundings;
  readonly placeholders: Placeholders;
  readonly rollouts: Rollouts;
  readonly firstPasswords: FirstPasswords;
  readonly traffic: Traffic;
  readonly controller: ProgramController;
  readonly manifest: KubeObject;
  /** The objects that the user has put there first. */
  readonly given: readonly ApiObject[];
  /** Matches the requests that read the owner's kind. */
  readonly ownerPath: RegExp;
  /** What the program has kept, without faults, after an update or a deletion. */
  readonly keptData = new Set<string>();
  baselines: Baselines;
  /** The cluster once the program has run in it with no owner. */
  started: World<unknown> | undefined;
  /** The world in which an owner was last created. */
  latest: World<unknown> | undefined;
  /** What the program has printed since. */
  output = "";
  /** The world of the last history, as opposed to an install. */
  played: World<unknown> | undefined;
  /** When the present phase has to end, and when the whole check has to. */
  deadlineMs = Infinity;
  limitMs = Infinity;
  hasRestarted = false;
  hasJudgedPurity = false;
  slowestStartMs = 0;
  readonly #records = new WeakMap<object, WorldRecord>();
  readonly #plural: string;
  readonly #watched = new Set<string>();

  /** `base` is the spec that the others are variations of. */
  constructor(
    readonly options: Options,
    readonly check: Check<unknown>,
    readonly start: Start,
    readonly secrets: Secrets,
    public base: unknown,
  ) {
    this.manifest = check.owner(base);
    const [name = "", secondName] = [this.manifest, check.secondOwner?.(base)].map(
      (each) => (each as ApiObject | undefined)?.metadata.name,
    );
    this.pace = new Pace(options.silenceMs, options.retryMs);
    this.likeness = new Likeness((role) => (secondName ? role.split(secondName).join(name) : role));
    this.surroundings = new Surroundings(this.likeness);
    this.placeholders = new Placeholders(this.likeness);
    this.rollouts = new Rollouts(this.likeness);
    this.firstPasswords = new FirstPasswords(this.likeness);
    this.traffic = new Traffic(this.likeness);
    this.controller = new ProgramController(this);
    this.baselines = new Baselines(this);
    this.given = (check.objects ?? []).flatMap((object) => this.baselines.bare.cluster.get(object) ?? []);
    const { apiVersion = "", kind = "" } = this.manifest;
    const served = kindNamed(this.baselines.bare.cluster.checkpoint().storage, apiVersion, kind);
    if (served === undefined)
      throw new CannotCheck(`${kind} is not served in ${apiVersion}. Add its CRD to \`objects\`.`);
    this.#plural = served.plural ?? "";
    const root = served.group === "" ? "api" : `apis/${groupOf(apiVersion)}`;
    this.ownerPath = new RegExp(`^/${root}/[^/]+/(?:namespaces/[^/]+/)?${this.#plural}(?:[/?]|$)`);
  }

  get laws(): readonly AnyLaw[] {
    const { options, check } = this;
    const isDefault = options.laws === undefined && options.preset === undefined;
    return isDefault ? [...check.laws, ...LAWS_IN_PART] : lawsAndFaults(options, true).laws;
  }

  get hasWatched(): boolean {
    return this.#watched.size > 0;
  }

  /** For a request as a transcript shows it. */
  isAboutOwner(request: string): boolean {
    return request.split(/[ /]/).includes(this.#plural);
  }

  /** Whether its deletion does no harm, even if it is wanted before and after. */
  mayBeDeleted(object: ApiObject): boolean {
    const owner = this.played?.cluster.get(this.manifest);
    // A pass that began before the owner was replaced writes for the old one, and the garbage collector undoes that.
    const isStale = object.metadata.ownerReferences?.some(
      ({ kind, name, uid }) => kind === owner?.kind && name === owner.metadata.name && uid !== owner.metadata.uid,
    );
    return (
      isStale === true || /^(?:Pod|Job)$/.test(object.kind) || this.likeness.startUp.has(this.likeness.roleOf(object))
    );
  }

  sawWatch({ path }: Request): void {
    this.#watched.add(/([^/?]+)(?:\?|$)/.exec(path)?.[1] ?? "");
  }

  watches({ apiVersion, kind }: ApiObject): boolean {
    return this.#watched.has(
      kindNamed(this.baselines.bare.cluster.checkpoint().storage, apiVersion, kind)?.plural ?? "",
    );
  }

  recordOf(world: object): WorldRecord {
    const record = this.#records.get(world) ?? { journals: [], faults: new Set() };
    this.#records.set(world, record);
    return record;
  }

  faultsIn(world: object): Set<string> {
    const { journals, faults } = this.recordOf(world);
    return new Set([...faults, ...journals.flatMap(({ sent }) => sent.flatMap((each) => each.faults))]);
  }

  /** Whether a silence may be the wait before a retry. */
  hasMetFaults(world: object): boolean {
    return [...this.faultsIn(world)].some((kind) => kind !== "spec-change" && kind !== "second-owner");
  }

  /** Whether the last history's violation is reported. An operator that puts a child back has to follow its new address or password. */
  counts({ law }: Violation, onlyLaw: string = law): boolean {
    return law === onlyLaw || this.recordOf(this.played ?? {}).hasOnlyStaleCopy === true;
  }

  began(world: World<unknown>): void {
    [this.latest, this.output] = [world, ""];
  }

  heard(output: string): void {
    this.output += output;
    // A line that was cut could start with the end of a secret, which no mask would find.
    if (this.output.length > LOG_KEPT) this.output = this.output.slice(-LOG_KEPT).replace(/^.*/, "");
  }

  interrupt(): void {
    const [request] = this.check.unmodelled;
    if (request !== undefined)
      throw new CannotCheck(
        `The program sent a request that is not supported.\n  ${request}\nSwitch that part of it off for the check.`,
      );
    // A replay that has no time left for a rest and a restart need not go on.
    const neededMs = typeof this.pace.mood === "object" ? 2 * this.pace.patience.quietMs : 0;
    if (performance.now() > Math.min(this.deadlineMs, this.limitMs - neededMs)) throw new OutOfTime();
  }

  neverRead(): string {
    return `The program never read its owner: it sent no GET, list or watch for ${this.manifest.kind}. Check that it uses the file that KUBECONFIG names, and that it serves this kind.`;
  }

  /** Also for the laws that are judged here, and that the worlds do not know of. */
  breaks(world: World<unknown>, law: AnyLaw, detail: string): void {
    if (!world.checksLaw(law) && this.laws.includes(law)) throw world.violation(law, detail);
    world.breaks(law, detail);
  }

  lostPassword(before: World<unknown>, after: World<unknown>): string | undefined {
    return lostPassword(childrenIn(before, this.likeness), after, this.likeness);
  }

  /** Passwords and pods have to last from one rest to the next, unless the spec has changed in that respect. */
  checkLasting(world: World<unknown>, { manifest, spec }: OwnerUnderTest<unknown>): void {
    const record = this.recordOf(world);
    const [last, owner] = [record.lastRest, world.cluster.get(manifest)];
    record.lastRest = { spec, owner, children: childrenIn(world, this.likeness) };
    const early = last === undefined && owner && this.firstPasswords.lost(world, owner, this.faultsIn(world));
    if (early)
      this.breaks(world, "keeps-data", `A generated value is lost: ${early} was replaced while a workload named it.`);
    if (last === undefined || owner === undefined || last.owner?.metadata.uid !== owner.metadata.uid) return;
    const changed = differences({ path: [], value: spec as Json }, { path: [], value: last.spec as Json }, new Map());
    const mayRenew = [...changed].some(({ left }) => RENEWS.test(formatPath(left.path)));
    const lost = !mayRenew && lostPassword(last.children, world, this.likeness);
    if (lost)
      this.breaks(world, "keeps-data", `A generated value is lost: ${lost} was replaced, which no spec asked for.`);
    const workload = this.rollouts.needless(last, record.lastRest, this.faultsIn(world));
    if (workload)
      this.breaks(
        world,
        "keeps-running",
        `Pods stop without need: the template of ${workload} changed, which it does not in the same history without faults.`,
      );
  }
}
