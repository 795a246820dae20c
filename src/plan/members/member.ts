import type { FieldError } from "../../model/decode/input-error.js";
import type { IdentityMap } from "../../model/identity-map.js";
import type { JsonObject } from "../../model/json/json.js";
import type { Kind } from "../../model/kinds/kind.js";
import type { ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import type { Place } from "../../model/decode/read-objects.js";
import type { Identity } from "../../model/ref.js";

/** One wanted object, normalised, with its fragments merged. */
export interface Member extends Identity {
  readonly type: Kind;
  readonly manifest: ApiObject;
  /** What the snapshot holds under its identity, whoever's it is. */
  readonly stored: ApiObject | undefined;
  /** Whether `stored` is already known to match the manifest. A stamp may still ask for a write. */
  readonly atRest: boolean;
  readonly place: Place;
  readonly flaw: FieldError | undefined;
  /** Set when its kind is not known, so that nothing can be done for it. */
  readonly unplaceable: Problem | undefined;
}

export interface Wanted {
  /** In the order of the input, which no result may depend on. */
  readonly all: readonly Member[];
  readonly byIdentity: IdentityMap<Member>;
  /** The fragment of the owner itself. It is in `all` and `byIdentity`, but no member of the set. */
  readonly fragment: Member | undefined;
  /** The `status` parts of the owner's fragments. */
  readonly statusFragments: readonly { readonly value: JsonObject; readonly place: Place }[];
}
