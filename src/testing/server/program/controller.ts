// Runs a program in a world. Where a baseline says how the cluster should end up, a wrong state gets more time.
import { canonical } from "../../../model/json/json.js";
import { isTerminating, type ApiObject, type KubeObject } from "../../../model/object.js";
import type { Request } from "../../../model/send.js";
import type { Fault, Interference } from "../../faults/fault.js";
import type { Ending, PassResult } from "../../laws/pass.js";
import type { Requests } from "../../laws/requests.js";
import type { OwnerUnderTest, Rest } from "../../laws/rest.js";
import type { AnyLaw } from "../../laws/types.js";
import { Violation } from "../../laws/violation.js";
import { REST_MS } from "../../laws/whole/check-controller.js";
import { WholeController, type RequestOptions, type Tested } from "../../laws/whole/controller.js";
import type { Activity, Pause } from "../../laws/whole/life.js";
import { Runner } from "../../laws/whole/runner.js";
import type { World } from "../../laws/world.js";
import { AimedRequests, Journal } from "./aimed-requests.js";
import { checkGiven } from "./given.js";
import { liveOverHttp, type Observer } from "./life.js";
import { judgeRestart } from "./restart.js";
import type { Study } from "./study.js";
import { CannotCheck } from "./types.js";

/** The code of an owner whose operator has declined a change, and says so. */
export const DECLINED = "declined";
const DECLINES =
  /immutable|shrink|decreas|downgrad|unsupported|not (?:supported|allowed)|(?:cannot|can't|not)\W?(?:be\W?)?(?:chang|resiz|modif|reduc)/i;

const FIRST_START_MS = 30_000;
const BEAT_MS = 750;

type Owners = readonly OwnerUnderTest<unknown>[];

/** What is awaited in one world. */
export interface Expectation {
  /** Returns nothing if there is no baseline. */
  readonly isMet: () => boolean | undefined;
  readonly quietMs?: number;
  readonly doubtMs?: number;
  readonly wrongMs?: number;
}

export class ProgramController extends WholeController {
  /** Replaces the next run's expectation. */
  next: Expectation | undefined;
  hasEverRead = false;
  readonly #study: Study;
  #now: { world: World<unknown>; requests: AimedRequests<unknown> } | undefined;
  #expectation: Expectation = { isMet: () => undefined };
  #isNoLoop = false;
  #looksUnfinished = (): boolean => false;

  constructor(study: Study) {
    // Its requests take real time, and the cluster's clock stands still meanwhile.
    super(new Runner((connection) => liveOverHttp(study.start, connection, this.#observer()), Infinity), {
      restMs: REST_MS,
      converged: study.options.converged,
    });
    this.#study = study;
  }

  stop(): Promise<void> {
    return this.runner.stop();
  }

  override async runTroubled<Spec>(
    world: World<Spec>,
    tested: Tested<Spec>,
    faults: readonly Fault<Spec>[],
    interfere: (fault: Interference<Spec>) => Promise<void>,
  ): Promise<PassResult> {
    const record = this.#study.recordOf(world);
    record.journals.push(new Journal());
    for (const fault of faults)
      if (!("at" in fault) || fault.kind === "drift" || fault.kind === "second-owner") record.faults.add(fault.kind);
    this.#expect(untyped(world), () => [tested()]);
    return super.runTroubled(world, tested, faults, interfere);
  }

  override async comeToRest<Spec>(given: World<Spec>, owners: readonly OwnerUnderTest<Spec>[]): Promise<Rest> {
    const [world, study] = [untyped(given), this.#study];
    this.#expect(world, () => owners);
    const rest = await super.comeToRest(world, owners).catch((error: unknown) => {
      const { endless } = study.traffic;
      const isRestless = error instanceof Violation && error.law === "converges" && endless !== undefined;
      throw isRestless ? world.violation("converges", `With no faults, it ${endless}.`) : error;
    });
    if (!this.hasEverRead) throw new CannotCheck(study.neverRead());
    const [first] = owners as [OwnerUnderTest<unknown>];
    if (first.specObjects === undefined) {
      checkGiven(study, world);
      await this.#checkHeartbeat(world, owners);
      return study.baselines.withStumbling(world, first.spec, rest);
    }
    study.checkLasting(world, first);
    // An install that did not converge says nothing about how an update to that spec should end.
    if (!study.baselines.hasConverged(first.spec) && isAlive(world, first.manifest)) return { ...rest, unfinished: [] };
    return this.#declines(world, first)
      ? { ...rest, unfinished: [{ state: "blocked", codes: [DECLINED], summary: "" }] }
      : rest;
  }

  /** With `laws`, something is wrong already, and the question is whether a restart mends it. */
  override async checkRestart<Spec>(
    given: World<Spec>,
    owners: readonly OwnerUnderTest<Spec>[],
    laws?: readonly AnyLaw[],
  ): Promise<void> {
    const [world, study] = [untyped(given), this.#study];
    if (!world.checksLaw("wakes") && !world.checksLaw("quiet")) return;
    const [first] = owners as [OwnerUnderTest<unknown>];
    const restart = async (from: World<unknown>): ReturnType<typeof this.restart<unknown>> => {
      this.#expectation = { isMet: () => undefined };
      return this.restart(from, owners);
    };
    if (laws === undefined) {
      const unready = (each: World<unknown>): string | undefined => this.#endings(each, owners)[0]?.summary;
      // A start may be slow, so it is spent only on an install that is unlike the others. A history ends like its install.
      const isNew =
        first.specObjects === undefined && (unready(world) !== undefined || study.baselines.hasNewChild(world));
      return isNew || world.checksLaw("quiet") ? judgeRestart(study, world, first, restart, unready) : undefined;
    }
    const [wrong, log] = [this.#whatIsWrong(world, owners), study.output];
    if (typeof wrong !== "string") return;
    const { restarted } = await restart(world);
    for (const kind of study.faultsIn(world)) study.recordOf(restarted).faults.add(kind);
    if (this.#whatIsWrong(restarted, owners) === false)
      restarted.breaks(
        "wakes",
        `It rests with work left that a restart does, so it lacks a watch or a requeue: ${wrong}`,
      );
    study.output = log;
  }

  protected override requests<Spec>(world: World<Spec>, options: RequestOptions<Spec>): Requests<Spec> {
    const { journals } = this.#study.recordOf(world);
    if (journals.length === 0) journals.push(new Journal());
    const { traffic } = this.#study;
    const requests = new AimedRequests(world, options, journals.at(-1) as Journal, (change) =>
      traffic.sawChange(change),
    );
    this.#now = { world: untyped(world), requests: requests as AimedRequests<unknown> };
    return requests;
  }

  /** A heartbeat goes on while the program hears nothing. Writes that stop then were each set off by the one before. */
  async #checkHeartbeat(world: World<unknown>, owners: Owners): Promise<void> {
    const { traffic } = this.#study;
    const { beats } = traffic;
    if (this.#isNoLoop || beats === undefined) return;
    const meanMs = (performance.now() - beats.sinceMs) / beats.count;
    const quietMs = beats.count < 3 ? BEAT_MS : Math.max(BEAT_MS, 3 * meanMs);
    /** The first half lets a pass that is under way end. */
    const goesOn = async (line: string, holdsEvents: boolean): Promise<boolean> => {
      for (const each of [line, "some time passes"]) {
        world.log(each);
        this.#expectation = { isMet: () => undefined, quietMs, doubtMs: 0 };
        await this.runner.run(world, this.untroubled(world, owners), { quietMs: 0, holdsEvents });
      }
      return traffic.beats !== undefined;
    };
    const isHeartbeat = await goesOn("its watches are held back", true);
    if (!isHeartbeat && (await goesOn("its watches go on", false)))
      world.breaks(
        "converges",
        `It never stops writing ${beats.of}: each write changes a time or a count, and sets off the next.`,
      );
    this.#isNoLoop = true;
  }

  #endings(world: World<unknown>, owners: Owners): Ending[] {
    return owners.flatMap(({ manifest }) => this.endingOf(world.cluster.get(manifest)));
  }

  /** A sentence, or false if all is well, or nothing if there is no baseline to tell. */
  #whatIsWrong(world: World<unknown>, owners: Owners): string | false | undefined {
    const [first] = owners as [OwnerUnderTest<unknown>];
    const { baselines } = this.#study;
    const isThere = isAlive(world, first.manifest);
    if (first.specObjects === undefined || (isThere && !baselines.hasConverged(first.spec))) return undefined;
    const [ending] = this.#endings(world, owners);
    if (this.#declines(world, first) || ending?.codes.every((code) => world.check.tolerate?.includes(code)))
      return false;
    if (ending !== undefined) return ending.summary;
    return owners.length > 1 ? undefined : (baselines.differenceFromOwn(world, first.spec, isThere) ?? false);
  }

  /** Whether the spec's change is one that cannot be made, by the word of the owner's status or of the server. */
  #declines(world: World<unknown>, { manifest, spec }: OwnerUnderTest<unknown>): boolean {
    if (!isAlive(world, manifest)) return false;
    const says = (each: World<unknown> | undefined): boolean =>
      DECLINES.test(canonical(each?.cluster.get(manifest)?.status ?? null));
    const refused = this.#study.recordOf(world).journals.at(-1)?.refused ?? [];
    return (
      (says(world) && !says(this.#study.baselines.known(spec)?.world)) ||
      refused.some((request) => request.includes("/persistentvolumeclaims/"))
    );
  }

  #expect(world: World<unknown>, owners: () => Owners): void {
    let judged: { readonly state: unknown; readonly isMet: boolean | undefined } | undefined;
    const isMet = (): boolean | undefined => {
      const state = world.cluster.checkpoint();
      if (judged?.state !== state) {
        const wrong = this.#whatIsWrong(world, owners());
        judged = { state, isMet: wrong === undefined ? undefined : wrong === false };
      }
      return judged.isMet;
    };
    [this.#expectation, this.next] = [this.next ?? { isMet }, undefined];
    // An owner without a status looks ready before the program has even seen it.
    const isUntouched = ({ manifest }: OwnerUnderTest<unknown>): boolean =>
      isAlive(world, manifest) &&
      ![...world.written].some((key) => key.includes((manifest as ApiObject).metadata.name));
    this.#looksUnfinished = () =>
      this.#endings(world, owners()).length > 0 ||
      owners().slice(1).some(isUntouched) ||
      this.#study.baselines.isShortOfBase(world);
  }

  #silenceNeeded({ toRetry }: Activity, pause: Pause): number {
    const { quietMs, doubtMs, wrongMs } = { ...this.#study.pace.patience, ...this.#expectation };
    const isMet = this.#expectation.isMet();
    const { world, requests } = this.#now as { world: World<unknown>; requests: AimedRequests<unknown> };
    // With no fault behind it and none ahead, going on early does no harm.
    const mayGoOn = isMet && this.#expectation.quietMs === undefined && !world.check.invariants;
    if (mayGoOn && requests.unmet.size === 0 && !this.#study.hasMetFaults(world) && this.#study.pace.mood === "routine")
      return 0;
    if (pause !== "before-verdict" && requests.unmet.size === 0) return quietMs;
    if (isMet === false) return Math.max(quietMs, pause === "before-verdict" ? wrongMs : doubtMs);
    return isMet === undefined && (toRetry.size > 0 || this.#looksUnfinished()) ? Math.max(quietMs, doubtMs) : quietMs;
  }

  #observer(): Observer {
    const study = this.#study;
    const { world } = this.#now as { world: World<unknown> };
    const bornMs = performance.now();
    let readMs: number | undefined;
    return {
      pace: study.pace,
      traffic: study.traffic,
      readsOwner: (request: Request) => {
        if (request.method !== "GET" || !study.ownerPath.test(request.path)) return false;
        this.hasEverRead = true;
        study.slowestStartMs = Math.max(study.slowestStartMs, (readMs ??= performance.now() - bornMs));
        return true;
      },
      sawRequest: (request) => study.secrets.sawRequest(request),
      sawWatch: (request) => study.sawWatch(request),
      startLimitMs: () =>
        this.hasEverRead && study.hasMetFaults(world)
          ? Math.max(study.pace.patience.wrongMs, 3 * study.slowestStartMs)
          : FIRST_START_MS,
      stimulus: () => `${world.changes.theirs} ${world.transcript.length}`,
      hasMetFaults: () => study.hasMetFaults(world),
      silenceNeeded: (activity, pause) => this.#silenceNeeded(activity, pause),
      interrupt: () => study.interrupt(),
    };
  }
}

/** The spec's type plays no part here. */
const untyped = <Spec>(world: World<Spec>): World<unknown> => world as unknown as World<unknown>;

function isAlive(world: World<unknown>, manifest: KubeObject): boolean {
  const owner: ApiObject | undefined = world.cluster.get(manifest);
  return owner !== undefined && !isTerminating(owner);
}
