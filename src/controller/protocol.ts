// What passes between the state machine and its driver. All of it is plain data.
import type { Kind } from "../model/kinds/kind.js";
import type { ApiObject } from "../model/object.js";
import type { Outcome } from "../model/outcome.js";
import type { Reply, Request } from "../model/send.js";
import type { Question } from "../snapshot/coverage.js";
import type { Snapshot } from "../snapshot/snapshot.js";
import type { Watch, WatchEvent } from "../snapshot/watch.js";
import { shortHash } from "../model/format.js";
import type { Prepared } from "../plan/replan/prepared.js";

/** One list or watch of an informer. An event that names an earlier one is ignored. */
export interface Connection {
  readonly key: string;
  readonly serial: number;
}

/** A new timer replaces the one with the same name. */
export type Timer = "lease" | "lease-deadline" | "drain" | `informer ${string}` | `owner ${string}`;

export type Event =
  | { readonly type: "start" | "stop" }
  | { readonly type: "timer"; readonly name: Timer }
  | ({ readonly type: "listed"; readonly objects: readonly ApiObject[]; readonly resourceVersion: string } & Connection)
  | ({ readonly type: "changed"; readonly event: WatchEvent } & Connection)
  /** A list failed, or a watch ended. `status` is 200 if it ended as it should, and 0 if no answer came. */
  | ({ readonly type: "closed"; readonly status: number; readonly message: string } & Connection)
  | { readonly type: "passed"; readonly key: string; readonly report: PassReport }
  | { readonly type: "lease"; readonly method: string; readonly sentAt: number; readonly reply: Reply };

export interface PassReport {
  readonly outcome: Outcome;
  /** What its last plan looked at. Absent if it made none, and then the earlier needs stand. */
  readonly needs?: Needs | undefined;
  readonly rendered?: Rendered | undefined;
}

/** What one version of an owner wants, with what its last plan found out. */
export interface Rendered {
  readonly resourceVersion: string | undefined;
  readonly prepared: Prepared;
}

export interface Needs {
  readonly watches: readonly Watch[];
  readonly questions: readonly Question[];
  /** What discovery has said. */
  readonly kinds: readonly Kind[];
}

export type Command =
  | { readonly do: "timer"; readonly name: Timer; readonly at: number | undefined }
  /** Each of these three ends the informer's earlier connection. */
  | ({ readonly do: "list"; readonly watch: Watch } & Connection)
  | ({
      readonly do: "watch";
      readonly watch: Watch;
      readonly resourceVersion: string;
      readonly seconds: number;
    } & Connection)
  | { readonly do: "close"; readonly key: string }
  | {
      readonly do: "pass";
      readonly key: string;
      readonly owner: ApiObject;
      /** Which of the controller's `kinds` serves it. */
      readonly kindIndex: number;
      readonly snapshot: Snapshot;
      readonly previous: Outcome | undefined;
      /** Set if there is no need to render again. */
      readonly prepared: Prepared | undefined;
    }
  | { readonly do: "abort-passes" | "finish" }
  | { readonly do: "lease"; readonly request: Request }
  | { readonly do: "log"; readonly line: string };

export type Next<State> = readonly [State, readonly Command[]];

/** From 0 to 1, and as good as random, so that replicas and informers do not act in step. */
export function jitter(seed: string, now: number): number {
  return Number.parseInt(shortHash(`${seed} ${now}`).slice(0, 8), 16) / 2 ** 32;
}
