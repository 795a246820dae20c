// With no more faults, reconciles until nothing changes.
import { numberAt } from "../../model/json/json.js";
import { isTerminating, type ApiObject, type KubeObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import type { Objects } from "./end-state.js";
import type { SpecObjects } from "./harmless.js";
import { runPass, type PassResult, type Ending } from "./pass.js";
import { keyOfObject, type World } from "./world.js";

/** An owner as its user last wrote it. */
export interface OwnerUnderTest<Spec> {
  readonly manifest: KubeObject;
  readonly spec: Spec;
  readonly specObjects?: SpecObjects | undefined;
}

export interface Rest {
  /** Whether a round of passes changed nothing. */
  readonly unchanged: boolean;
  /** The last pass of each owner that has not converged. */
  readonly unfinished: readonly Ending[];
}

const MAX_ROUNDS = 12;
/** Long enough to move a timestamp. */
const BETWEEN_PASSES_MS = 1000;
const WHILE_BUSY_MS = 30_000;
const MAX_WAITS = 20;

const MAX_FREQUENT_PASSES = 40;

/** A pass after each step of the cluster's controllers, so that the reconciler meets pods that are starting or stopping. */
export async function passFrequently<Spec>(world: World<Spec>, tested: OwnerUnderTest<Spec>): Promise<void> {
  for (let count = 0; count < MAX_FREQUENT_PASSES; count++) {
    const owner = world.cluster.get(tested.manifest);
    if (owner === undefined) return;
    await runPass(world, { ...tested, owner });
    if (!world.isBusy) return;
    world.settle(Math.min(WHILE_BUSY_MS, Math.max(1, world.nextReactionMs - world.nowMs)));
  }
}

export async function comeToRest<Spec>(world: World<Spec>, owners: readonly OwnerUnderTest<Spec>[]): Promise<Rest> {
  const { changes, cluster } = world;
  const total = (): number => changes.ours + changes.theirs;
  /** For each converged owner, what `total` gives as long as nobody else has changed anything since its pass began. */
  const convergedAt = new Map<OwnerUnderTest<Spec>, number>();
  /** When each owner has asked for its next pass, as for a call that recurs. */
  const dueMs = new Map<OwnerUnderTest<Spec>, number>();
  let results: PassResult[] = [];
  world.controllersLag = false;
  world.settle();
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const start = total();
    results = [];
    for (const tested of owners) {
      const owner = cluster.get(tested.manifest);
      if (owner === undefined) continue;
      const [before, ours, startMs] = [total(), changes.ours, world.nowMs];
      const result = await runPass(world, { owner, spec: tested.spec, specObjects: tested.specObjects });
      const isDue = startMs >= (dueMs.get(tested) ?? Infinity);
      dueMs.set(tested, startMs + (result.outcome?.requeueAfterMs ?? Infinity));
      const hadConverged =
        (convergedAt.get(tested) === before && !isDue) || (result.state === "converged" && total() === before);
      // A reconciler that returns nothing may leave work for the pass that its own write sets off.
      if (hadConverged && result.writes > 0 && (result.outcome !== undefined || total() === before))
        world.breaks("quiet", "It had converged and nothing else had changed, yet it sent a write.");
      if (result.state === "converged") convergedAt.set(tested, before + changes.ours - ours);
      else convergedAt.delete(tested);
      results.push(result);
    }
    // With its owner gone, there was no pass for a late write to follow.
    world.deliverLate(world.inFlight.splice(0));
    world.settle(BETWEEN_PASSES_MS);
    awaitControllers(world);
    const isPending = codesOf({ unchanged: true, unfinished: results }).includes("write-pending");
    if (isPending) world.settle(WHILE_BUSY_MS * 5);
    else if (total() === start)
      return { unchanged: true, unfinished: results.filter(({ state }) => state !== "converged") };
  }
  return { unchanged: false, unfinished: results };
}

function awaitControllers<Spec>(world: World<Spec>): void {
  if (world.check.cluster?.pods?.model !== "full") {
    for (let waits = 0; world.isBusy && waits < MAX_WAITS; waits++) world.settle(WHILE_BUSY_MS);
    return;
  }
  // Each step of a rollout of Pods starts the timer of the next.
  const endMs = world.nowMs + MAX_WAITS * WHILE_BUSY_MS;
  while (world.nextReactionMs <= endMs) world.settle(Math.max(1, world.nextReactionMs - world.nowMs));
}

export function isConverged({ unchanged, unfinished }: Rest): boolean {
  return unchanged && unfinished.length === 0;
}

export function codesOf({ unfinished }: Rest): string[] {
  return unfinished.flatMap(({ codes }) => codes);
}

/** Work may be deferred behind another problem, or behind a hold that leaves no StatefulSet of a fresh install missing. */
export function isDeadlocked<Spec>({ cluster }: World<Spec>, rest: Rest, installed: Objects = new Map()): boolean {
  // A rollout waits for a member that is up if that member's own change is deferred.
  const isInVain = ({ code, target }: Problem): boolean => code === "not-ready" && isUp(cluster.get(target));
  const others = rest.unfinished
    .flatMap(({ codes, outcome }) => outcome?.problems.flatMap((each) => (isInVain(each) ? [] : each.code)) ?? codes)
    .filter((code) => code !== "deferred");
  if (others.some((code) => code !== "held")) return false;
  return (
    others.length === 0 || [...installed.values()].some((each) => each.kind === "StatefulSet" && !cluster.get(each))
  );
}

/** Whether the only waits that are past their deadlines are those of objects which have left the spec and are still needed. */
export function onlyRemovalsAreLate<Spec>(
  { cluster }: World<Spec>,
  { unfinished }: Rest,
  installed: Objects = new Map(),
): boolean {
  const late = unfinished.flatMap(
    ({ outcome }) => outcome?.problems.filter(({ code }) => code === "deadline-exceeded") ?? [],
  );
  const isUnwanted = (live: ApiObject | undefined): boolean =>
    live !== undefined && !isTerminating(live) && !installed.has(keyOfObject(live));
  return late.length > 0 && late.every(({ target }) => isUnwanted(cluster.get(target)));
}

function isUp(workload: ApiObject | undefined): boolean {
  const counts = ["replicas", "updatedReplicas", "availableReplicas"].map((each) => numberAt(workload, "status", each));
  return counts.every((count) => count !== undefined && count === numberAt(workload, "spec", "replicas"));
}

/** These codes count as one, since only time turns one into another. */
function canonicalCode(code: string): string {
  return code === "deadline-exceeded" || code === "not-ready" || code === "dependency-failed"
    ? "reference-missing"
    : code;
}

/** The first ending that is neither waiting nor blocked, or that has a problem which is not in `tolerated`. */
export function firstUntolerated({ unfinished }: Rest, tolerated: readonly string[]): Ending | undefined {
  return unfinished.find(({ state, codes }) => {
    const isHeld = state === "waiting" || state === "blocked";
    // A paused owner does nothing about its other problems.
    // `finalizing` only sums up the problems beside it.
    const others = codes.length > 1 ? codes.filter((code) => code !== "finalizing") : codes;
    const reasons = codes.includes("paused") ? ["paused"] : others;
    return !isHeld || !reasons.every((code) => tolerated.map(canonicalCode).includes(canonicalCode(code)));
  });
}

export function checkConverged<Spec>(world: World<Spec>, rest: Rest, tolerated: readonly string[]): void {
  if (!rest.unchanged) world.breaks("converges", `After ${MAX_ROUNDS} passes with no faults, it is still writing.`);
  const ending = firstUntolerated(rest, tolerated);
  const how = world.hasWholeController ? "it comes to rest too soon" : "every pass ends the same way";
  if (ending) world.breaks("converges", `With no faults, ${how}: ${ending.summary}`);
}
