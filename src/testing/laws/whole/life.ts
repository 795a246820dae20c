// A controller from its start to its end, wherever it runs.
import type { Reply, Request, Send } from "../../../model/send.js";

export interface Connection {
  readonly send: Send;
  readonly nowMs: () => number;
  readonly entropy: string;
  /** To be told of a request that was refused before it reached `send`. */
  readonly refused: (request: Request, reply: Reply) => void;
  /** To be called if the controller ends by itself. */
  readonly exited: (why: string) => void;
}

/** What the cluster has seen of a controller. */
export interface Activity {
  /** Its requests, and the events that it was sent. */
  readonly messages: number;
  /** Whether it has crashed or broken a law, and gets no more replies. */
  readonly isCutOff: boolean;
  /** The requests that failed and the watches that ended, until it sends each again. */
  readonly toRetry: Set<string>;
}

/** What follows once the controller is idle: the next step of the cluster's controllers, more faults, or a verdict. */
export type Pause = "before-step" | "before-faults" | "before-verdict";

export interface Life {
  /** Resolves once it will do nothing more unless the cluster's clock moves, or with false if it never stops. */
  readonly idle: (activity: Activity, pause: () => Pause) => Promise<boolean>;
  /** Its next timer on the cluster's clock, if it runs on that. */
  readonly nextTimer: () => { readonly atMs: number; readonly fire: () => void } | undefined;
  readonly kill: () => Promise<void>;
}

export type Launch = (connection: Connection) => Life | Promise<Life>;
