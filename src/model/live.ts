// What `derive` is given, and what it may return beside manifests.
import type { Selection } from "./desired.js";
import type { Json } from "./json/json.js";
import type { ApiObject } from "./object.js";
import type { Readiness } from "./readiness.js";
import { refOf, type Ref } from "./ref.js";

/** The cluster as `derive` sees it. Each question is recorded, and what is not known yet is read before the answer counts. */
export interface Live<Owner = ApiObject> {
  readonly owner: Owner;
  /** `undefined` means that the object is absent. `T` is not checked. */
  readonly get: <T = ApiObject>(ref: Ref) => NoInfer<T> | undefined;
  /** In the order of their names. `T` is not checked. */
  readonly list: <T = ApiObject>(selection: Selection) => readonly NoInfer<T>[];
  /** `not-found` if it is absent. An object that this plan writes or holds is not `current`. A run-once Job that has completed is, even once it is gone. */
  readonly readiness: (ref: Ref) => Readiness;
  /** Whether the time has come. The earliest that has not sets `requeueAfterMs`. */
  readonly passed: (time: Date | number | string) => boolean;
  /** The value that is stored under a key of a Secret, or else a new one. The Secret becomes a member. */
  readonly generated: (value: Generated) => string;
  /** What a generated value was before its last rotation. `undefined` if it has had none. */
  readonly previous: (at: Pick<Generated, "secret" | "key" | "namespace">) => string | undefined;
  /** What the call's function returned. `undefined` until it has succeeded with this input. `T` is not checked. */
  readonly result: <T = Json>(call: Call) => { readonly value: NoInfer<T> } | undefined;
}

/** A random value that is kept in a Secret. */
export interface Generated {
  readonly secret: string;
  readonly key: string;
  /** Each new text makes a new value, once. Default: the value stays. */
  readonly rotate?: string | undefined;
  /** Of a new value. Default: 32. */
  readonly length?: number;
  /** The characters of a new value. Default: ASCII letters and digits. */
  readonly alphabet?: string;
  /** Default: the namespace of the desired objects. */
  readonly namespace?: string;
  /** Set it to false for a value that opens no data. It then goes when nothing asks for it, and with the owner. Default: true. */
  readonly keep?: boolean;
}

/** What `hold` returns. */
export interface Hold {
  readonly hold: Ref;
  readonly reason: string;
}

/** For `derive` to return: the object is neither written nor pruned, its dependents wait, and the outcome is `waiting`. */
export function hold(ref: Ref | ApiObject, reason: string): Hold {
  return { hold: "metadata" in ref ? refOf(ref) : ref, reason };
}

/** What `refuse` returns. */
export interface Refusal {
  readonly refuse: Ref;
  readonly reason: string;
  readonly message: string;
}

/**
 * For `derive` to return, for a change that must never be made. It acts like `hold`, but the outcome is `blocked`, and the
 * owner is Stalled with `reason`, a word such as "Downgrade".
 */
export function refuse(ref: Ref | ApiObject, reason: string, message: string): Refusal {
  return { refuse: "metadata" in ref ? refOf(ref) : ref, reason, message };
}

/** The options of `call`. */
export interface CallOptions {
  /** With the name, it identifies the call among the owner's. Whoever can read the owner sees it. Default: none. */
  readonly id?: string | undefined;
  /** JSON for the function. The call is made again when it changes. Default: none. */
  readonly input?: Json | object | undefined;
  /** These must be ready first, and they stay until the call is undone. Default: none. */
  readonly after?: readonly Ref[] | undefined;
  /** The call is also made again this long after its last success. Default: never. */
  readonly everyMs?: number | undefined;
  /** The function to call once this call has left the spec, or the owner is deleted. Default: none. */
  readonly undo?: string | undefined;
}

/** What `call` returns. */
export interface Call extends CallOptions {
  readonly call: string;
}

/** For `derive` to return: the function `name` of the option `calls` is called, at least once for each input. */
export function call(name: string, options: CallOptions = {}): Call {
  return { ...options, call: name };
}

/** What the function of a call, or of its `undo`, is given. */
export interface CallArgument<Input = unknown, Value = unknown> {
  /** Empty for a call without an id. */
  readonly id: string;
  readonly input: Input;
  /** What the call returned when it last succeeded, if it has. */
  readonly value: Value | undefined;
  /** Aborts when the time is up, or the pass is stopped. */
  readonly signal: AbortSignal;
}
