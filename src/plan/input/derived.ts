// What a call of `derive` has returned and looked at.
import { NONE } from "../../model/json/json.js";
import type { CallName } from "../../model/calls.js";
import type { InputError } from "../../model/decode/input-error.js";
import type { Placed } from "../../model/decode/read-objects.js";
import { IdentityMap, type ReadonlyIdentityMap } from "../../model/identity-map.js";
import type { ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import type { Records } from "../../model/record-table.js";
import type { Identity } from "../../model/ref.js";
import type { Observation } from "../tasks/observation.js";
import type { WantedCall } from "./calls.js";

export interface Derived {
  /** In the last spec of a deleted owner: the StatefulSets, and the objects that are marked to be kept. */
  readonly lastSafeguards: readonly ApiObject[];
  /** Its objects, the Secrets of generated values, and for each held object what is there now. */
  readonly manifests: readonly Placed[];
  readonly holds: ReadonlyIdentityMap<Problem>;
  /** Set if it asked for something that is not known, or for a supplied value that is gone. Then what it returned is only a hint. */
  readonly unknown: Problem | undefined;
  readonly observed: readonly Observation[];
  readonly calls: readonly WantedCall[];
  /** For a deleted owner, which wants no call: the keys of the calls that it returns without an `undo`. */
  readonly callsWithoutUndo: readonly string[];
  /** Those of its calls whose result it asked for in vain. With the result, it may return more. */
  readonly awaitedCalls: readonly WantedCall[];
  /** If one of those has failed: all that it would return with every result. Nothing else has to wait for the call. */
  readonly withResults:
    | {
        readonly objects: ReadonlyIdentityMap<Identity>;
        readonly calls: ReadonlySet<string>;
        /** Whether it has read a value that no call has returned. That is no ground for a removal that cannot be taken back. */
        readonly isGuess: boolean;
      }
    | undefined;
  /** Whether it was told of an object that exists and is not ready, or returns less because pods that it has read are not. */
  readonly foundUnready: boolean;
  /** Whether it has asked for the readiness of an object that does not exist. */
  readonly foundMissing: boolean;
  /** What it asked for and does not get, such as a rotation that has to wait. */
  readonly problems: readonly Problem[];
  readonly notes: readonly Problem[];
  /** The objects that it was told are ready. */
  readonly foundReady: readonly Identity[];
  readonly newValues: readonly NewValue[];
  /** The values that the user has supplied. */
  readonly supplied: Records["supplied"];
  /** The objects and the calls that differ with the new values. */
  readonly consumers: readonly Identity[];
  readonly consumingCalls: readonly CallName[];
  /** The Secrets that it has seen, generated ones included, and one that stands for the results of calls. */
  readonly secrets: readonly ApiObject[];
  readonly provenance: Provenance;
  /** The earliest time that it asked about and that has not come. */
  readonly wakeAt: number | undefined;
  readonly errors: readonly InputError[];
}

/** What has come from a Secret, by the key of the object. */
export interface Provenance {
  /** Values and keys in its manifest. */
  readonly texts: ReadonlyMap<string, readonly string[]>;
  /** The reasons for which it is held. */
  readonly reasons: ReadonlyMap<string, readonly string[]>;
  /** For a Job, the uids of the Secrets with a value that could be guessed, and that makes a difference to it. */
  readonly salts: ReadonlyMap<string, readonly string[]>;
}

/** A generated value that is not stored yet. */
export interface NewValue {
  readonly secret: Identity;
  readonly key: string;
  readonly encoded: string;
}

export const NOT_DERIVED: Derived = {
  lastSafeguards: NONE,
  manifests: NONE,
  holds: new IdentityMap(),
  unknown: undefined,
  observed: NONE,
  foundReady: NONE,
  newValues: NONE,
  supplied: NONE,
  consumers: NONE,
  consumingCalls: NONE,
  calls: NONE,
  callsWithoutUndo: NONE,
  awaitedCalls: NONE,
  withResults: undefined,
  foundUnready: false,
  foundMissing: false,
  problems: NONE,
  notes: NONE,
  secrets: NONE,
  provenance: { texts: new Map(), reasons: new Map(), salts: new Map() },
  wakeAt: undefined,
  errors: NONE,
};
