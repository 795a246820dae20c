// Judges a state of rest: it has to converge as a fresh install does, and to end the same.
import type { ProblemCode } from "../../model/problem.js";
import type { Deletion, Fault } from "../faults/fault.js";
import {
  hasSmallClaim,
  hasUnreadyPod,
  keepsWantedPort,
  namesKeptObject,
  wantsOtherwise,
  wantsRefusedObject,
} from "./by-design.js";
import type { FreshInstalls, Install } from "./fresh.js";
import { HARM_LAWS } from "./harm/witness.js";
import { checkInvariants, checkManagers } from "./invariants.js";
import { interfereWith, setOwner } from "./others.js";
import {
  checkConverged,
  codesOf,
  firstUntolerated,
  isConverged,
  isDeadlocked,
  onlyRemovalsAreLate,
  type OwnerUnderTest,
  type Rest,
} from "./rest.js";
import type { Law } from "./types.js";
import { specInWords } from "./violation.js";
import { World } from "./world.js";

/** What has happened in a trial, as far as it decides what a state of rest has to be. */
export interface Course<Spec> {
  readonly spec: Spec;
  /** None once the owner is deleted. */
  readonly install: Install<Spec> | undefined;
  readonly second: OwnerUnderTest<Spec> | undefined;
  /** What a fresh install would feel too: the caller's events, and the passing of time. */
  readonly events: readonly ((world: World<Spec>) => void)[];
  readonly faults: readonly Fault<Spec>["kind"][];
  readonly deletions: readonly Deletion[];
  readonly hasFailedForGood: boolean;
}

/** These come from what was there before, so a fresh install never meets them. */
const TOLERATED: readonly ProblemCode[] = ["immutable", "in-use", "empty-set", "still-needed"];

/** The laws about pods and data read the specs through `render`, and compare nothing with a fresh install. */
export function needsInstalls<Spec>({ bare: { check } }: FreshInstalls<Spec>): boolean {
  return !check.render || check.laws.some((law) => !HARM_LAWS.some((each) => each === law));
}

/** Throws a `Violation`, or says whether the state could be compared with a fresh install. */
export async function judgeRest<Spec>(
  fresh: FreshInstalls<Spec>,
  world: World<Spec>,
  rest: Rest,
  course: Course<Spec>,
): Promise<boolean> {
  const { spec, install, deletions } = course;
  const converged = isConverged(rest);
  if (install !== undefined) checkInvariants(world, "invariants", spec, { converged });
  if (!needsInstalls(fresh)) return false;
  // Whether to try again what has failed is the reconciler's choice, but it has to come to rest.
  const mayStop = course.hasFailedForGood && install !== undefined;
  if (mayStop || deletions.includes("Namespace")) {
    // Nothing can be made in a namespace that is being deleted, so waiting for anything would hold it for ever.
    const isHolding = !mayStop && world.cluster.get(world.check.owner(spec)) !== undefined;
    checkConverged(world, { ...rest, unfinished: isHolding ? rest.unfinished.slice(0, 1) : [] }, ["paused", "in-use"]);
    return false;
  }
  const tolerated = [
    ...(world.check.tolerate ?? TOLERATED),
    ...(hasUnreadyPod(world) || hasSmallClaim(world) ? ["progressing", "failed"] : []),
    ...(keepsWantedPort(world, install?.objects, course.second?.manifest) ||
    namesKeptObject(world, spec, install?.objects)
      ? ["refused"]
      : []),
    ...(onlyRemovalsAreLate(world, rest, install?.objects) ? ["deadline-exceeded"] : []),
    ...(isDeadlocked(world, rest, install?.objects) && !hasUnreadyPod(world) ? [] : ["deferred"]),
  ];
  if (firstUntolerated(rest, tolerated) && wantsRefusedObject(world, spec)) tolerated.push("refused");
  // Each of these may take a further install, so they are made only where they can change the verdict.
  if (firstUntolerated(rest, tolerated)) tolerated.push(...codesOf((await baselineOf(fresh, world, course)).rest));
  if (firstUntolerated(rest, tolerated)) tolerated.push(...(await problemsOfEvents(fresh, course)));
  checkConverged(world, rest, tolerated);
  checkManagers(world, converged);
  // An orphan deletion leaves members behind, which no fresh install has.
  if (!converged || deletions.includes("Orphan")) return false;
  const baseline = await baselineOf(fresh, world, course);
  if (!isConverged(baseline.rest)) return false;
  const owners = [world.check.owner(spec), ...(course.second ? [course.second.manifest] : [])];
  if (owners.some((owner) => wantsOtherwise(world, baseline.world, owner))) return false;

  world.check.counts.compared++;
  const name = install === undefined ? "a cluster that never had the owner" : "a fresh install";
  const difference = await fresh.difference(world, baseline.world, name, spec, install === undefined);
  if (difference !== undefined) world.breaks(lawOfEndState(course), difference);
  return true;
}

/** A fresh install of the last spec, to which the caller's events and the second owner then happen. */
async function baselineOf<Spec>(
  fresh: FreshInstalls<Spec>,
  { cluster, check }: World<Spec>,
  { spec, install, second, events }: Course<Spec>,
): Promise<Pick<Install<Spec>, "world" | "rest">> {
  const base = install ?? { world: fresh.bare, rest: { unchanged: true, unfinished: [] } };
  const others = second && cluster.get(second.manifest) ? [second] : [];
  if (events.length + others.length === 0) return base;
  const world = new World(base.world.check, base.world);
  for (const event of events) event(world);
  for (const other of others)
    interfereWith(
      world,
      () => setOwner(world.cluster, other.manifest) && `a second owner wants ${specInWords(check, other.spec)}`,
    );
  return { world, rest: await fresh.comeToRest(world, [{ manifest: check.owner(spec), spec }, ...others]) };
}

/** What would hold an install if the caller's events came before it. */
async function problemsOfEvents<Spec>(
  fresh: FreshInstalls<Spec>,
  { spec, install, events }: Course<Spec>,
): Promise<string[]> {
  if (events.length === 0 || install === undefined) return [];
  const world = fresh.begin(spec);
  for (const event of events) event(world);
  return codesOf(await fresh.comeToRest(world, [{ manifest: world.check.owner(spec), spec }]));
}

/** Three laws ask for the same end state, so the faults that occurred decide which one is broken. */
function lawOfEndState<Spec>({ faults }: Course<Spec>): Law {
  if (faults.some((kind) => /^(?:lagging|stale|watch)-/.test(kind))) return "stale-safe";
  return faults.length > 0 && faults.every((kind) => kind === "reorder") ? "ordered" : "crash-safe";
}
