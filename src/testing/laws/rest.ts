// With no more faults, reconciles until nothing changes.
import type { KubeObject } from "../../model/object.js";
import type { ProblemCode } from "../../model/problem.js";
import type { Claims } from "./harmless.js";
import { runPass, type Ending } from "./pass.js";
import type { World } from "./world.js";

/** An owner as its user last wrote it. */
export interface Subject<Spec> {
  readonly manifest: KubeObject;
  readonly spec: Spec;
  readonly claims?: Claims | undefined;
}

export interface Rest {
  /** Whether a round of passes changed nothing. */
  readonly still: boolean;
  /** The last pass of each owner that has not converged. */
  readonly unfinished: readonly Ending[];
}

const MOST_ROUNDS = 12;
/** Long enough to move a timestamp. */
const BETWEEN_PASSES_MS = 1000;
const WHILE_BUSY_MS = 30_000;
const MOST_WAITS = 20;

export async function comeToRest<Spec>(world: World<Spec>, subjects: readonly Subject<Spec>[]): Promise<Rest> {
  const { changes, cluster } = world;
  const total = (): number => changes.ours + changes.theirs;
  /** For each owner that has converged, the count of changes if none but its own has come since that pass began. */
  const convergedAt = new Map<Subject<Spec>, number>();
  let endings: Ending[] = [];
  world.controllersLag = false;
  world.settle();
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const start = total();
    endings = [];
    for (const subject of subjects) {
      const owner = cluster.get(subject.manifest);
      if (owner === undefined) continue;
      const [before, ours] = [total(), changes.ours];
      const ending = await runPass(world, { owner, spec: subject.spec, claims: subject.claims });
      const hadConverged = convergedAt.get(subject) === before || (ending.state === "converged" && total() === before);
      // A reconciler that returns nothing may leave work for the pass that its own write sets off.
      if (hadConverged && ending.writes > 0 && (ending.outcome !== undefined || total() === before))
        world.breaks("quiet", "It had converged and nothing else had changed, yet it sent a write.");
      if (ending.state === "converged") convergedAt.set(subject, before + changes.ours - ours);
      else convergedAt.delete(subject);
      endings.push(ending);
    }
    world.settle(BETWEEN_PASSES_MS);
    for (let waits = 0; world.isBusy && waits < MOST_WAITS; waits++) world.settle(WHILE_BUSY_MS);
    if (total() === start) return { still: true, unfinished: endings.filter(({ state }) => state !== "converged") };
  }
  return { still: false, unfinished: endings };
}

export function isConverged({ still, unfinished }: Rest): boolean {
  return still && unfinished.length === 0;
}

export function codesOf({ unfinished }: Rest): ProblemCode[] {
  return unfinished.flatMap(({ outcome }) => outcome?.problems.map(({ code }) => code) ?? []);
}

/** Whether a wait has passed its deadline is only a matter of time. */
function sortOf(code: ProblemCode): ProblemCode {
  return code === "deadline-exceeded" || code === "not-ready" ? "reference-missing" : code;
}

/** Waiting and being blocked are honest ends, for the reasons in `tolerated`. */
export function checkConverged<Spec>(world: World<Spec>, rest: Rest, tolerated: readonly ProblemCode[]): void {
  if (!rest.still) world.breaks("converges", `After ${MOST_ROUNDS} passes with no faults, it is still writing.`);
  for (const { state, outcome, summary } of rest.unfinished) {
    const isHeld = state === "waiting" || state === "blocked";
    if (!isHeld || !outcome?.problems.every(({ code }) => tolerated.map(sortOf).includes(sortOf(code))))
      world.breaks("converges", `With no faults, every pass ends the same way: ${summary}`);
  }
}
