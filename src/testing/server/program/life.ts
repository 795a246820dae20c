// One life of a program: behind a port of its own, and in real time.
import { setTimeout as sleep } from "node:timers/promises";
import type { Request, Send } from "../../../model/send.js";
import { messageOf } from "../../../model/thrown.js";
import type { Started } from "../../laws/whole/check-controller.js";
import type { Activity, Connection, Life, Pause } from "../../laws/whole/life.js";
import { listen } from "../serve.js";
import type { Pace } from "./pace.js";
import type { Traffic } from "./traffic.js";

export type Start = (kubeconfig: string, exited: (why: string) => void) => Started | Promise<Started>;

/** What a life has to ask of the check while it waits. */
export interface Observer {
  readonly pace: Pace;
  readonly traffic: Traffic;
  readonly sawRequest: (request: Request) => void;
  readonly readsOwner: (request: Request) => boolean;
  readonly sawWatch: (request: Request) => void;
  /** How long it may take to read its owner. */
  readonly startLimitMs: () => number;
  /** Changes whenever somebody else has acted. */
  readonly stimulus: () => string;
  readonly hasMetFaults: () => boolean;
  /** The silence after which it is at rest, as things stand. */
  readonly silenceNeeded: (activity: Activity, pause: Pause) => number;
  /** Throws if the check has to end. */
  readonly interrupt: () => void;
}

const SLICE_MS = 20;

export async function liveOverHttp(start: Start, connection: Connection, observer: Observer): Promise<Life> {
  const { pace, traffic } = observer;
  let [hasExited, hasRead, hasWorked] = [false, false, false];
  const saw = (request: Request): Request => {
    traffic.sawRequest(request);
    observer.sawRequest(request);
    hasRead ||= observer.readsOwner(request);
    return request;
  };
  const send: Send = Object.assign((request: Request) => connection.send(saw(request)), {
    stream: (request: Request) => {
      observer.sawWatch(request);
      return (connection.send as Required<Send>).stream(saw(request));
    },
  });
  const exited = (why: string): void => {
    hasExited = true;
    connection.exited(why);
  };
  const { kubeconfig, close } = await listen(send, connection.refused);
  const started = (async () => start(kubeconfig, exited))().catch((error: unknown) => exited(messageOf(error)));

  let [stimulus, { stirs, changes }] = ["", traffic];
  /** The present silence, and the longest one since the last change. */
  let [silentMs, longestMs] = [0, 0];
  let isStarting = true;

  const idle: Life["idle"] = async (activity, pause) => {
    if (stimulus !== observer.stimulus()) {
      isStarting &&= stimulus === "";
      [silentMs, longestMs] = [0, 0];
      traffic.reset();
    }
    const isSilent = (): boolean => {
      if (!hasRead) return silentMs >= observer.startLimitMs();
      const leastMs = Math.max(pace.briefMs, isStarting && !hasWorked ? pace.startMs : 0);
      return (
        silentMs >= leastMs && (pause() === "before-step" || silentMs >= observer.silenceNeeded(activity, pause()))
      );
    };
    for (
      observer.interrupt();
      !hasExited && !activity.isCutOff && !traffic.endless && !isSilent();
      observer.interrupt()
    ) {
      const [sinceMs, hadRead] = [performance.now(), hasRead];
      await sleep(SLICE_MS);
      // A stall of this process must not pass for a silence of the program.
      silentMs += Math.min(performance.now() - sinceMs, 2 * SLICE_MS);
      if (hadRead) longestMs = Math.max(longestMs, silentMs);
      if (traffic.stirs !== stirs || hasRead !== hadRead) silentMs = 0;
      if (traffic.changes !== changes) {
        pace.learn(observer.hasMetFaults() ? "retryMs" : isStarting && !hasWorked ? "startMs" : "quietMs", longestMs);
        [longestMs, hasWorked] = [0, hadRead || hasWorked];
      }
      ({ stirs, changes } = traffic);
    }
    stimulus = observer.stimulus();
    return traffic.endless === undefined;
  };
  return {
    idle,
    nextTimer: () => undefined,
    // It may be waiting for a reply, which only the end of the connection lets it give up.
    kill: async () => {
      await Promise.all([started.then((each) => each?.stop()).catch(() => {}), sleep(0).then(close)]);
    },
  };
}
