// The laws for a whole controller that speaks `Send` and takes its time from a `Clock`.
import type { Clock } from "../../../controller/types.js";
import type { ApiObject, KubeObject } from "../../../model/object.js";
import type { Send } from "../../../model/send.js";
import { messageOf } from "../../../model/thrown.js";
import type { Typed } from "../../../model/typed.js";
import { isChatter } from "../by-design.js";
import { runCheck } from "../check-laws.js";
import type { LawOptions, Tally } from "../types.js";
import { codeOf, WholeController } from "./controller.js";
import type { Connection, Life } from "./life.js";
import { Runner } from "./runner.js";

/** What `checkController` and `checkProgram` share. */
export interface WholeOptions<Spec, Owner = KubeObject> extends Omit<
  LawOptions<Spec, Owner>,
  "reconcile" | "tolerate"
> {
  /** Whether an owner at rest has all that it asked for. Default: whether `readinessOf` calls it current. */
  readonly converged?: (owner: Typed<Owner>) => boolean;
  /** Reasons of the Ready condition that a history may end with although a fresh install does not. Default: as for `checkLaws`. */
  readonly tolerate?: readonly string[];
}

/** What a start may return. The check calls `stop` when it is done with that controller, which by then gets no replies. */
export type Started = { readonly stop: () => unknown } | void;

/** What `checkController` tries. The default preset is `essential`. */
export interface ControllerLawOptions<Spec, Owner = KubeObject> extends WholeOptions<Spec, Owner> {
  /** Called for each history, and after each crash. */
  readonly start: (environment: {
    readonly send: Send;
    readonly clock: Clock;
    readonly entropy: string;
  }) => Started | Promise<Started>;
  /** The controller is at rest once nothing has changed for this long on the virtual clock. Default: 10 minutes. */
  readonly restMs?: number;
}

export const REST_MS = 600_000;

/** As `checkLaws`, but passes run only on the controller's own watches and timers. */
export async function checkController<Spec, Owner extends KubeObject = KubeObject>(
  options: ControllerLawOptions<Spec, Owner>,
): Promise<Tally> {
  if (typeof options.start !== "function") throw new TypeError("Give `start`, a function that starts the controller.");
  const shared = options as unknown as WholeOptions<Spec, ApiObject>;
  const runner = new Runner((connection) => onVirtualClock(options.start, connection));
  const controller = new WholeController(runner, { restMs: options.restMs ?? REST_MS, converged: shared.converged });
  const exempt = (object: ApiObject, field?: string): boolean =>
    isChatter(object) || options.exempt?.(object, field) === true;
  try {
    return await runCheck({ ...shared, exempt, tolerate: options.tolerate?.map(codeOf) }, controller);
  } finally {
    await runner.stop();
  }
}

function onVirtualClock(
  start: ControllerLawOptions<unknown>["start"],
  { send, nowMs, entropy, exited }: Connection,
): Life {
  const timers = new Set<{ readonly atMs: number; readonly fire: () => void }>();
  const after: Clock["after"] = (ms, wake) => {
    const fire = (): void => {
      timers.delete(timer);
      try {
        wake();
      } catch (error) {
        exited(messageOf(error));
      }
    };
    const timer = { atMs: nowMs() + ms, fire };
    timers.add(timer);
    return () => void timers.delete(timer);
  };
  const started = (async () => start({ send, clock: { now: nowMs, after }, entropy }))().catch((error: unknown) =>
    exited(messageOf(error)),
  );
  return {
    // Nothing waits for real time, so a turn of the event loop without a message is the last.
    idle: async (activity) => {
      // oxlint-disable-next-line no-restricted-globals -- It waits for no time, only for every promise to settle.
      for (let seen = -1; seen !== activity.messages; await new Promise(setImmediate)) seen = activity.messages;
      return true;
    },
    nextTimer: () =>
      [...timers].reduce<ReturnType<Life["nextTimer"]>>(
        (first, each) => (first && first.atMs <= each.atMs ? first : each),
        undefined,
      ),
    // It may wait for ever for a reply.
    kill: async () => void started.then((each) => each?.stop()).catch(() => {}),
  };
}
