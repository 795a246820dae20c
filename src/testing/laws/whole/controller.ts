// Runs a whole controller in a world. Its passes come from its own watches and timers, and from nothing else.
import { readinessOf } from "../../../analysis/readiness.js";
import { PAUSED } from "../../../model/format.js";
import { listAt, stringAt } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import { describe, refOf } from "../../../model/ref.js";
import { passFault, type Fault, type Interference } from "../../faults/fault.js";
import { discrepancy } from "../end-state.js";
import type { Ending, PassResult } from "../pass.js";
import { Requests, type Subject } from "../requests.js";
import type { OwnerUnderTest, Rest } from "../rest.js";
import type { AnyLaw } from "../types.js";
import { World } from "../world.js";
import type { Runner } from "./runner.js";

/** How long faults last once nothing changes any more, on the cluster's clock. */
const BRIEF_MS = 30_000;

export interface Judging {
  /** How long nothing has to change on the cluster's clock. */
  readonly restMs: number;
  readonly converged: ((owner: ApiObject) => boolean) | undefined;
}

export type RequestOptions<Spec> = ConstructorParameters<typeof Requests<Spec>>[1];

export type Tested<Spec> = () => OwnerUnderTest<Spec>;

export class WholeController {
  protected readonly runner: Runner;
  readonly #judging: Judging;

  constructor(runner: Runner, judging: Judging) {
    this.runner = runner;
    this.#judging = judging;
  }

  /** Runs under faults until it crashes or goes quiet. */
  async runTroubled<Spec>(
    world: World<Spec>,
    tested: Tested<Spec>,
    faults: readonly Fault<Spec>[],
    interfere: (fault: Interference<Spec>) => Promise<void>,
  ): Promise<PassResult> {
    const requests = this.requests(world, { subject: subjectOf(world, tested), faults, interfere });
    world.controllersLag = passFault(faults, "slow-controllers") !== undefined;
    const afterWrite = (): void => {
      for (const fault of requests.pending)
        if ("after" in fault && fault.after <= requests.sent.write && this.runner.disturbWatches(world, fault.kind))
          requests.pending.delete(fault);
    };
    afterWrite();
    do await this.runner.run(world, requests, { quietMs: BRIEF_MS, afterWrite });
    while (await requests.interfereAtLast());
    return { ...AT_REST, outcome: undefined, writes: requests.sent.write, choiceCounts: [] };
  }

  async comeToRest<Spec>(world: World<Spec>, owners: readonly OwnerUnderTest<Spec>[]): Promise<Rest> {
    const requests = this.untroubled(world, owners);
    world.controllersLag = false;
    if (this.runner.isStalled(world) || world.inFlight.length > 0) {
      await this.runner.run(world, requests, { quietMs: BRIEF_MS });
      this.runner.expireStalled();
      world.deliverLate(world.inFlight.splice(0));
    }
    if (!(await this.runner.run(world, requests, { quietMs: this.#judging.restMs, isJudged: true })))
      world.breaks("converges", "With no faults, it never stops changing things.");
    const unfinished = owners.flatMap(({ manifest }) => this.endingOf(world.cluster.get(manifest)));
    // An owner without a status looks ready whatever its controller does.
    const { what, times = 0 } = requests.refused ?? {};
    const refused: Ending = { state: "blocked", codes: ["refused"], summary: `it keeps sending ${what}` };
    return { unchanged: true, unfinished: unfinished.length === 0 && times > 1 ? [refused] : unfinished };
  }

  /** Its watches show each of the last few turning points in turn, as those of a server that lags would. */
  async rewind<Spec>(world: World<Spec>, tested: Tested<Spec>, behind: number): Promise<void> {
    const faults: Fault<Spec>[] = [{ kind: "watch-rewind", behind }];
    const requests = this.requests(world, { subject: subjectOf(world, tested), faults });
    await this.runner.run(world, requests, { quietMs: 0 });
    const present = world.cluster.fork();
    for (const point of world.turningPoints.slice(-behind)) {
      const object = point.history.latest?.change.object;
      const when =
        object &&
        `${describe(refOf(object))} ${isTerminating(object) ? "began to go" : `was at generation ${object.metadata.generation ?? 1}`}`;
      world.log(`its watches show the past, when ${when}`);
      this.runner.showInWatches(world.cluster.fork(point), present);
      await this.runner.run(world, requests, { quietMs: 0 });
    }
    this.runner.expireStalled();
  }

  /** A controller looks at everything when it starts. So whatever it then mends, it had slept through. */
  async checkRestart<Spec>(
    world: World<Spec>,
    owners: readonly OwnerUnderTest<Spec>[],
    laws: readonly AnyLaw[] = ["wakes", "quiet"],
  ): Promise<void> {
    if (!laws.some((law) => world.checksLaw(law))) return;
    const unfinished = ({ cluster }: World<Spec>): Ending | undefined =>
      owners.flatMap(({ manifest }) => this.endingOf(cluster.get(manifest)))[0];
    const { restarted, writes } = await this.restart(world, owners);
    const difference =
      discrepancy(world, restarted, "the cluster after a restart") ??
      (unfinished(restarted) ? undefined : unfinished(world)?.summary);
    if (difference !== undefined)
      restarted.breaks(
        "wakes",
        `It rests with work left that a restart does, so it lacks a watch or a requeue: ${difference}`,
      );
    else if (!unfinished(world) && writes > 0 && laws.includes("quiet"))
      restarted.breaks("quiet", "It had converged and nothing had changed, yet it sent a write.");
  }

  /** Starts it anew on a copy of the world. */
  protected async restart<Spec>(
    world: World<Spec>,
    owners: readonly OwnerUnderTest<Spec>[],
  ): Promise<{ readonly restarted: World<Spec>; readonly writes: number }> {
    const restarted = new World(world.check, world);
    restarted.log("it is at rest, and is restarted");
    const requests = this.untroubled(
      restarted,
      owners.map((each) => ({ ...each, specObjects: undefined })),
    );
    await this.runner.run(restarted, requests, { quietMs: BRIEF_MS });
    return { restarted, writes: requests.sent.write };
  }

  protected requests<Spec>(world: World<Spec>, options: RequestOptions<Spec>): Requests<Spec> {
    return new Requests(world, options);
  }

  protected untroubled<Spec>(world: World<Spec>, [first]: readonly OwnerUnderTest<Spec>[]): Requests<Spec> {
    return this.requests(world, { subject: subjectOf(world, () => first as OwnerUnderTest<Spec>), faults: [] });
  }

  protected endingOf(owner: ApiObject | undefined): Ending[] {
    if (owner === undefined) return [];
    const { state, message } = readinessOf(owner);
    if (!isTerminating(owner) && (this.#judging.converged?.(owner) ?? state === "current")) return [];
    const ready = listAt(owner, "status", "conditions").find((each) => stringAt(each, "type") === "Ready");
    const reason = stringAt(ready, "status") === "True" ? undefined : stringAt(ready, "reason");
    const summary = `${describe(refOf(owner))} has not converged: ${message}${reason ? ` (${reason})` : ""}`;
    const isPaused = owner.metadata.annotations?.[PAUSED] !== undefined;
    return [{ state: "blocked", codes: [isPaused ? "paused" : codeOf(reason ?? state)], summary }];
  }
}

const AT_REST: Ending = { state: "converged", codes: [], summary: "" };

/** A condition's reason, spelt as a problem's code. */
export function codeOf(reason: string): string {
  return reason.replaceAll(/(?<=[a-z])(?=[A-Z])/g, "-").toLowerCase();
}

/** A controller may still write once its owner is gone. */
function subjectOf<Spec>({ cluster, past }: World<Spec>, tested: Tested<Spec>): () => Subject<Spec> {
  return () => {
    const { manifest, ...rest } = tested();
    const owner = cluster.get(manifest);
    if (owner !== undefined) return { ...rest, owner };
    const last =
      past.reduceRight<ApiObject | undefined>((found, each) => found ?? cluster.fork(each).get(manifest), undefined) ??
      (manifest as ApiObject);
    return { ...rest, owner: { ...last, metadata: { ...last.metadata, deletionTimestamp: cluster.now() } } };
  };
}
