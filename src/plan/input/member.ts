import type { Fragment } from "../../diff/merge-fragments.js";
import type { FieldError, InputError } from "../../model/decode/input-error.js";
import type { Place, Placed } from "../../model/decode/read-objects.js";
import type { Kind } from "../../model/kinds/kind.js";
import type { ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import { makeRef, type GroupKind, type Identity, type Ref } from "../../model/ref.js";
import type { LiveStamp } from "./live-stamps.js";

/** One wanted object, normalised, with its fragments merged. */
export interface Member extends Identity {
  /** Its place in `wanted.values()`. */
  readonly index: number;
  readonly type: Kind;
  readonly manifest: ApiObject;
  /** What the snapshot holds under its identity, whoever's it is. */
  readonly stored: ApiObject | undefined;
  /** Whether this is the fragment of the owner itself, which is written like a member and is not in the set. */
  readonly isOwner: boolean;
  /** Whether `stored` is already known to match the manifest. A stamp may still ask for a write. */
  readonly atRest: boolean;
  /** If it is at rest, the stamps that `stored` has beyond the manifest. */
  readonly liveStamps?: readonly LiveStamp[] | undefined;
  /** The manifest as it was given, unless several were merged. */
  readonly given: Placed | undefined;
  /** The normalised manifests, if several were merged. */
  readonly fragments?: readonly ApiObject[];
  readonly place: Place;
  /** Why the server would refuse the manifest. */
  readonly malformed: FieldError | undefined;
  /** Set when its kind is not known, so that nothing can be done for it. */
  readonly unknownKind: Problem | undefined;
  /** Set if the caller wants it left as it is for now. Its manifest is then the live object. */
  readonly held: Problem | undefined;
  /** Set on a run-once Job whose pod template has changed, which is replaced whatever the policy. */
  readonly mayRerun?: boolean;
}

/** Every wanted object, the owner's fragment included. */
export interface Wanted {
  readonly size: number;
  readonly types: readonly Kind[];
  readonly has: (identity: Identity) => boolean;
  readonly get: (identity: Identity) => Member | undefined;
  /** In one namespace, or in all. */
  readonly ofKind: (groupKind: GroupKind, namespace?: string) => readonly Member[];
  /** In the order of the input, which no result may depend on. */
  readonly values: () => readonly Member[];
  /** The optional objects whose kinds are not served. They are no members. */
  readonly leftOut: readonly Ref[];
  /** The `status` parts of the owner's fragments. */
  readonly statusFragments: readonly Fragment[];
  readonly errors: readonly InputError[];
}

/** A held object that does not exist has no manifest to show to the caller's functions. */
export function isOnlyNamed({ held, stored }: Member): boolean {
  return held !== undefined && stored === undefined;
}

export function targetOf({ type, namespace, name }: Member): Ref {
  return makeRef(type.apiVersion, type.kind, namespace, name);
}
