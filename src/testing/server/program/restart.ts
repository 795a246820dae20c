// A program looks at everything when it starts. So a restart at rest has to change nothing.
import type { OwnerUnderTest } from "../../laws/rest.js";
import type { World } from "../../laws/world.js";
import { checkGiven } from "./given.js";
import { changedContent, childrenIn, lostPassword, restartedWorkload } from "./lasting.js";
import type { Study } from "./study.js";

type Restart = (from: World<unknown>) => Promise<{ readonly restarted: World<unknown>; readonly writes: number }>;

/** `unready` says why the owner is not ready in a world, if it is not. */
export async function judgeRestart(
  study: Study,
  world: World<unknown>,
  { spec }: OwnerUnderTest<unknown>,
  restart: Restart,
  unready: (world: World<unknown>) => string | undefined,
): Promise<void> {
  const { likeness, baselines } = study;
  const { restarted, writes } = await restart(world);
  study.hasRestarted = true;
  checkGiven(study, restarted, world);
  const difference = (): string | undefined =>
    baselines.compare(world, restarted, "the cluster after a restart", spec, true);
  const count = (each: World<unknown>): number => childrenIn(each, likeness).length;
  const isChanged = restarted.changes.ours > 0;

  // What changes again on a second restart was not work that had been left.
  if (
    isChanged &&
    (difference() ?? restartedWorkload(world, restarted, likeness) ?? study.lostPassword(world, restarted))
  ) {
    const { restarted: again } = await restart(restarted);
    if (count(world) < count(restarted) && count(restarted) < count(again))
      study.breaks(again, "idempotent", `Each restart adds an object, although nothing has changed: ${difference()}`);
    // A start time differs between two installs too. What only grows with each pass does not.
    const output = study.output;
    await baselines.learnFromAnother(world, spec);
    study.output = output;
    const password = lostPassword(childrenIn(restarted, likeness), again, likeness);
    if (password) study.breaks(again, "keeps-data", `A generated value is lost: each restart replaces ${password}.`);
    const workload = restartedWorkload(restarted, again, likeness);
    if (workload)
      study.breaks(again, "keeps-running", `Pods stop without need: each restart changes the template of ${workload}.`);
    const growing = changedContent(restarted, again, likeness);
    if (growing && changedContent(world, restarted, likeness))
      study.breaks(again, "idempotent", `Each restart changes ${growing}, although nothing else has changed.`);
    likeness.learnFields(restarted, again);
  }
  const harm = unready(world) === undefined ? unready(restarted) : undefined;
  if (harm !== undefined || count(restarted) < count(world))
    restarted.breaks("crash-safe", `A restart undoes what was done: ${harm ?? difference()}`);
  const left = (isChanged ? difference() : undefined) ?? (unready(restarted) ? undefined : unready(world));
  if (left !== undefined)
    restarted.breaks("wakes", `It rests with work left that a restart does, so it lacks a watch or a requeue: ${left}`);
  else if (writes > 0 && unready(world) === undefined)
    restarted.breaks("quiet", "It had converged and nothing had changed, yet it sent a write.");
}
