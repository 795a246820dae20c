import * as t from "io-ts";
import { oneOf, RefCodec, ScopeCodec } from "./decode/codecs.js";
import type { Ref, Scope } from "./ref.js";

/**
 * What each problem that holds steps means for the outcome: `retry` clears with a fresh look, `waiting` with time, and
 * `blocked` needs someone to act.
 */
export const HOLDS = {
  "owner-changed": "retry",
  unread: "retry",
  unanswered: "retry",
  "call-failed": "retry",
  held: "waiting",
  paused: "waiting",
  finalizing: "waiting",
  "reference-missing": "waiting",
  "not-ready": "waiting",
  terminating: "waiting",
  "still-needed": "waiting",
  "write-pending": "waiting",
  deferred: "waiting",
  "awaiting-turn": "waiting",
  "deadline-exceeded": "blocked",
  "dependency-failed": "blocked",
  unsettled: "blocked",
  "cannot-finalize": "blocked",
  "cannot-call": "blocked",
  declined: "blocked",
  forbidden: "blocked",
  refused: "blocked",
  "unknown-kind": "blocked",
  "managed-fields-missing": "blocked",
  "not-ours": "blocked",
  "other-set": "blocked",
  "other-manager": "blocked",
  "owner-is-member": "blocked",
  "no-status-subresource": "blocked",
  "unreadable-record": "blocked",
  "inventory-too-large": "blocked",
  "not-a-list": "blocked",
  malformed: "blocked",
  immutable: "blocked",
  "empty-set": "blocked",
  "in-use": "blocked",
} as const;

/** Notes hold nothing. */
export const NOTES = [
  "reference-absent",
  "kept",
  "field-contested",
  "value-rewritten",
  "job-reruns",
  "not-applied",
  "unproven",
  "server-warning",
  "stuck-pod",
  "outdated",
  "ignores-nothing",
  "finalize-skipped",
  "left-out",
] as const;

/** No plan has this note any more, but a stored plan may. */
const STORED_ONLY = "unknown-option";

/** These tell of something that cannot be made up for. The pass reports them to its end, and a controller logs them. */
export function isLoss({ code }: Problem): boolean {
  return code === "finalize-skipped";
}

export type HoldCode = keyof typeof HOLDS;
export type ProblemCode = HoldCode | (typeof NOTES)[number] | typeof STORED_ONLY;

/** Something that a plan would need to know. */
export type Read =
  | ({ readonly verb: "read" } & Scope)
  | { readonly verb: "discover"; readonly group: string; readonly version?: string; readonly kind: string };

export interface Problem {
  readonly code: ProblemCode;
  readonly target: Ref;
  readonly cause: string;
  readonly remedy: string;
  /** For `declined`: the reason that `refuse` was given. */
  readonly reason?: string;
  /** The other objects whose steps this problem holds. */
  readonly holds?: readonly Ref[];
  /** The read that would settle it. */
  readonly read?: Read;
}

export function stateOf({ code }: Problem): (typeof HOLDS)[HoldCode] | "note" {
  return Object.hasOwn(HOLDS, code) ? HOLDS[code as HoldCode] : "note";
}

export const ReadCodec: t.Type<Read> = t.union([
  t.intersection([t.type({ verb: t.literal("read") }), ScopeCodec]),
  t.intersection([
    t.type({ verb: t.literal("discover"), group: t.string, kind: t.string }),
    t.partial({ version: t.string }),
  ]),
]);

export const ProblemCodec: t.Type<Problem> = t.intersection([
  t.type({
    code: oneOf<ProblemCode>(...(Object.keys(HOLDS) as HoldCode[]), ...NOTES, STORED_ONLY),
    target: RefCodec,
    cause: t.string,
    remedy: t.string,
  }),
  t.partial({ reason: t.string, holds: t.readonlyArray(RefCodec), read: ReadCodec }),
]);
