// What `derive` is given, and what it may return beside manifests.
import type { Selection } from "./desired.js";
import type { ApiObject } from "./object.js";
import type { Readiness } from "./readiness.js";
import { type Ref, refOf } from "./ref.js";

/** The cluster as `derive` sees it. Each question is recorded, and what is not known yet is read before the answer counts. */
export interface Live<Owner = ApiObject> {
  readonly owner: Owner;
  /** `undefined` means that the object is absent. `T` is not checked. */
  readonly get: <T = ApiObject>(ref: Ref) => NoInfer<T> | undefined;
  /** In the order of their names. `T` is not checked. */
  readonly list: <T = ApiObject>(selection: Selection) => readonly NoInfer<T>[];
  /** An object that this plan writes or holds is not `current`. A run-once Job that has completed is, even once it is gone. */
  readonly readiness: (ref: Ref) => Readiness;
  /** Whether the time has come. The earliest that has not sets `requeueAfterMs`. */
  readonly passed: (time: Date | number | string) => boolean;
  /** The value that is stored under a key of a Secret, or else a new one. The Secret becomes a member. */
  readonly generated: (value: Generated) => string;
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
