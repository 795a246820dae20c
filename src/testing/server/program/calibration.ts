// The first runs, without faults. They show what the program makes for itself, how long it takes, and what varies.
import { isConverged } from "../../laws/rest.js";
import { specInWords, Violation } from "../../laws/violation.js";
import { keyOfObject, World } from "../../laws/world.js";
import { Baselines } from "./baselines.js";
import type { Study } from "./study.js";
import { CannotCheck } from "./types.js";

const FIRST_ACTION_MS = 20_000;

export async function runWithoutOwner(study: Study): Promise<void> {
  const { controller, likeness, pace, manifest } = study;
  // The caller's invariants are about an owner.
  const check = { ...study.check, always: undefined, whileDeleting: undefined };
  const run = async (from: World<unknown>, quietMs: number): Promise<World<unknown>> => {
    const world = new World(check, from);
    // The program compares the cluster's timestamps with its own clock.
    world.settle(Math.max(0, Date.now() - world.nowMs));
    controller.next = { isMet: () => true, quietMs };
    study.began(world);
    await controller.comeToRest(world, [{ manifest, spec: study.base }]);
    return world;
  };
  try {
    const first = await run(study.baselines.bare, pace.learningMs);
    if (first.changes.ours > 0) {
      const [other, later] = [await run(study.baselines.bare, pace.quietMs), await run(first, pace.quietMs)];
      likeness.learnNames(first, other);
      // Random names have their roles only now.
      for (const object of later.cluster.list())
        if (later.written.has(keyOfObject(object))) likeness.startUp.add(likeness.roleOf(object));
      for (const each of [other, later]) likeness.learnFields(first, each);
    }
    study.started = first;
  } catch (error) {
    if (!(error instanceof Violation)) throw error;
    const last = error.transcript.at(-1)?.trim();
    throw new CannotCheck(
      `The program does not come to rest with no owner. ${error.message} The last step was: ${last}`,
    );
  }
  study.traffic.hasSeenOwner = true;
  // What it makes for itself is there from now on, and need not be waited for.
  pace.forget();
}

/** Makes the first of these specs that the program carries out the base. Throws if there is none. */
export async function chooseBase(study: Study, specs: readonly unknown[]): Promise<void> {
  const { controller, pace, manifest } = study;
  let reason = "";
  for (const spec of specs) {
    study.base = spec;
    const baselines = (study.baselines = new Baselines(study));
    const untouched = baselines.begin(spec);
    const hasActed = (): boolean => baselines.hasActedIn(study.latest ?? untouched, untouched);
    const wrongMs = study.options.silenceMs === undefined && spec === specs[0] ? FIRST_ACTION_MS : 2 * pace.learningMs;
    controller.next = {
      isMet: () => (hasActed() ? undefined : false),
      quietMs: pace.learningMs,
      doubtMs: pace.retryMs,
      wrongMs,
    };
    const { world, rest } = await baselines.of(spec);
    const isIdle = !baselines.hasActedIn(world, untouched);
    if (!isIdle && (isConverged(rest) || study.check.events || !world.checksLaw("converges")))
      return baselines.repeat(spec);
    if (!isIdle)
      reason = `No spec converged. With ${specInWords(study.check, spec)}, ${rest.unfinished[0]?.summary}.\nGive a sample that works, and the objects that it needs. If it waits for a real pod, use --ignore-readiness or the option \`converged\`.`;
    const refused = study.recordOf(world).journals.flatMap((journal) => journal.refused);
    const lastTry = world.transcript.findLast((line) => refused.some((request) => line.includes(request)));
    if (refused.length > 0)
      reason ||= `The program changed nothing, since the cluster refused its writes: ${lastTry?.trim() ?? refused.join(", ")}`;
    reason ||= `The program never acted on its owner: it changed nothing for any spec. Check that it watches ${manifest.kind} in the owner's namespace, and give a sample that it acts on. If it waits long before it acts, say how long with --silence or the option \`silenceMs\`.`;
  }
  throw new CannotCheck(reason);
}
