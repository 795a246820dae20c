// What passes between the state machine and its driver. All of it is plain data.
import { shortHash } from "../model/format.js";
import type { Kind } from "../model/kinds/kind.js";
import type { ApiObject } from "../model/object.js";
import type { Outcome } from "../model/outcome.js";
import type { Turn } from "../model/plan-options.js";
import type { Identity } from "../model/ref.js";
import type { Reply, Request } from "../model/send.js";
import type { Prepared } from "../plan/replan/prepared.js";
import type { Question } from "../snapshot/coverage.js";
import type { Snapshot } from "../snapshot/snapshot.js";
import type { Watch, WatchEvent } from "../snapshot/watch.js";
import type { LastStatus } from "./status-contest.js";

/** What one informer follows: whole objects, only their metadata, or whether their kind has come to be served. */
export interface Source {
  readonly follows: "objects" | "metadata" | "discovery";
  readonly watch: Watch;
}

/** One list or watch of an informer. An event that names an earlier one is ignored. */
export interface Connection {
  readonly key: string;
  readonly serial: number;
}

/** How a watch ended, or why a list failed. */
export interface Ending {
  /** 200 for a watch that was open and is no longer, whoever ended it. 0 if no answer came. */
  readonly status: number;
  readonly message: string;
  readonly retryAfterMs?: number | undefined;
}

/** A new timer replaces the one with the same name. */
export type Timer = "lease" | "lease-deadline" | "drain" | "events" | "wake" | `informer ${string}` | `owner ${string}`;

export type Event =
  | { readonly type: "start" | "stop" }
  | { readonly type: "timer"; readonly name: Timer }
  | ({
      readonly type: "listed";
      readonly objects: readonly ApiObject[];
      /** A sentence about each object that had to be left out. */
      readonly unreadable: readonly string[];
      readonly resourceVersion: string;
    } & Connection)
  | ({ readonly type: "checked"; readonly resourceVersion: string } & Connection)
  | ({ readonly type: "discovered"; readonly kind: Kind } & Connection)
  | ({ readonly type: "changed"; readonly event: WatchEvent } & Connection)
  | ({ readonly type: "closed" } & Ending & Connection)
  /** A pass has long been waiting for one of the user's functions. */
  | { readonly type: "stalled"; readonly key: string }
  | { readonly type: "passed"; readonly key: string; readonly report: PassReport }
  /** `count` is what the Event now has. */
  | { readonly type: "recorded"; readonly count?: number | undefined; readonly failure?: Ending }
  | { readonly type: "lease"; readonly method: string; readonly sentAt: number; readonly reply: Reply };

export interface PassReport {
  readonly outcome: Outcome;
  /** The owner that the pass was given, and what it last knew of it. */
  readonly owner: ApiObject;
  readonly lastSeen?: ApiObject | undefined;
  /** What its last plan looked at. Absent if it made none, and then the earlier needs stand. */
  readonly needs?: Needs | undefined;
  /** What the owner wants, with what its last plan found out. Absent if it has to be rendered again. */
  readonly prepared?: Prepared | undefined;
  /** When the last plan wants to be made again, whatever its problems. */
  readonly wakeMs?: number | undefined;
  readonly status?: LastStatus | undefined;
}

export interface Needs {
  readonly sources: readonly Source[];
  readonly questions: readonly Question[];
  /** The objects that those questions name or select, and those of them that the pass has read whole. */
  readonly followed: readonly Identity[];
  readonly read: readonly ApiObject[];
  /** What discovery has said. */
  readonly kinds: readonly Kind[];
}

export interface PassOrder {
  readonly key: string;
  readonly owner: ApiObject;
  /** Which of the controller's `kinds` serves it. */
  readonly kindIndex: number;
  readonly snapshot: Snapshot;
  readonly previous: Outcome | undefined;
  /** Set if there is no need to render again. */
  readonly prepared: Prepared | undefined;
  readonly turn: Turn;
  readonly status: LastStatus | undefined;
  /** How long it has waited for a worker. */
  readonly waitedMs: number;
}

export type Command =
  | { readonly do: "timer"; readonly name: Timer; readonly at: number | undefined }
  /** Each of these ends the informer's earlier connection. `check` asks only for the store's resourceVersion. */
  | ({ readonly do: "list" | "check"; readonly source: Source } & Connection)
  | ({
      readonly do: "watch";
      readonly source: Source;
      readonly resourceVersion: string;
      readonly seconds: number;
    } & Connection)
  | { readonly do: "close"; readonly key: string }
  | ({ readonly do: "pass" } & PassOrder)
  | { readonly do: "abort-passes" | "finish" }
  /** `isStored` says whether this replica has sent the Event before. */
  | { readonly do: "record"; readonly event: ApiObject; readonly isStored: boolean }
  | { readonly do: "lease"; readonly request: Request; readonly timeoutMs: number }
  | { readonly do: "log"; readonly line: string };

export type Next<State> = readonly [State, readonly Command[]];

/** From 0 to 1. It is the same for the same text, and otherwise as good as random. */
export function fractionOf(text: string): number {
  return Number.parseInt(shortHash(text).slice(0, 8), 16) / 2 ** 32;
}

/** So that replicas and informers do not act in step. */
export const jitter = (seed: string, now: number): number => fractionOf(`${seed} ${now}`);

/** A key of a `SortedMap` that keeps numbers in order. */
export const inOrder = (serial: number): string => String(serial).padStart(16, "0");
