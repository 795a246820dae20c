import type { Fragment } from "../../diff/merge-fragments.js";
import type { FieldError, InputError } from "../../model/decode/input-error.js";
import type { Place, Placed } from "../../model/decode/read-objects.js";
import type { ReadonlyIdentityMap } from "../../model/identity-map.js";
import type { Kind } from "../../model/kinds/kind.js";
import type { ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import { makeRef, type Identity, type Ref } from "../../model/ref.js";

/** One wanted object, normalised, with its fragments merged. */
export interface Member extends Identity {
  readonly type: Kind;
  readonly manifest: ApiObject;
  /** What the snapshot holds under its identity, whoever's it is. */
  readonly stored: ApiObject | undefined;
  /** Whether this is the fragment of the owner itself, which is written like a member and is not in the set. */
  readonly isOwner: boolean;
  /** Whether `stored` is already known to match the manifest. A stamp may still ask for a write. */
  readonly atRest: boolean;
  /** The manifest as it was given, or the first of them. */
  readonly given?: Placed;
  readonly place: Place;
  /** Why the server would refuse the manifest. */
  readonly malformed: FieldError | undefined;
  /** Set when its kind is not known, so that nothing can be done for it. */
  readonly unknownKind: Problem | undefined;
  /** Set on a run-once Job whose pod template has changed, which is replaced whatever the policy. */
  readonly mayRerun?: true;
}

export interface Wanted {
  /** All that are not `resting`, in the order of the input, which no result may depend on. */
  readonly all: readonly Member[];
  /** The resting ones too. */
  readonly byIdentity: ReadonlyIdentityMap<Member>;
  readonly resting?: Resting | undefined;
  /** The fragment of the owner. It is in `all` and `byIdentity` too. */
  readonly fragment: Member | undefined;
  /** The `status` parts of the owner's fragments. */
  readonly statusFragments: readonly Fragment[];
  readonly errors: readonly InputError[];
}

/** The members that `replan` leaves out, because they need no write and all that they refer to is there. */
export interface Resting {
  readonly count: number;
  /** This costs as much as their number. */
  readonly members: () => readonly Member[];
  /** Every member as the last full plan saw it. Only its manifest and its type are sure to be current. */
  readonly earlier: ReadonlyIdentityMap<Member>;
  readonly types: readonly Kind[];
  readonly kinds: readonly string[];
  readonly namespaces: readonly string[];
  /** Whether one of them needs the owner's finalizer. */
  readonly needsTeardown: boolean;
  /** Whether the whole set has to go in order. Absent if the other members may have changed that. */
  readonly needsOrderedTeardown: boolean | undefined;
}

export function targetOf({ type, namespace, name }: Member): Ref {
  return makeRef(type.apiVersion, type.kind, namespace, name);
}
