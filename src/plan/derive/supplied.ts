// A value for `live.generated` that the user has put into a Secret of their own.
import type { Placed } from "../../model/decode/read-objects.js";
import { SUPPLIED } from "../../model/format.js";
import { NONE } from "../../model/json/json.js";
import { isSecret } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import { makeRef, refOf, sameIdentity, type Identity, type Ref } from "../../model/ref.js";
import type { Context } from "../input/context.js";
import { ownerChangedAt, withDeadline } from "../input/deadline.js";
import { resolveRef } from "../input/refs.js";
import type { Value } from "./generated.js";
import type { ValueKey } from "./values.js";

/** A Secret that the user has supplied is no member, unless the spec has a manifest for it too. */
export function suppliedAmong(
  values: readonly Value[],
  manifests: readonly (readonly Placed[])[],
  context: Context,
): readonly Value[] {
  const isDeclared = (secret: Identity): boolean =>
    manifests.some((all) =>
      all.some(({ object }) => isSecret(object) && sameIdentity(resolveRef(refOf(object), context), secret)),
    );
  return values.length === 0 ? NONE : values.filter(({ isSupplied, secret }) => isSupplied && !isDeclared(secret));
}

const refTo = ({ namespace, name }: Identity): Ref => makeRef("v1", "Secret", namespace, name);

export function unrotatedNote({ secret, key }: ValueKey): Problem {
  const cause = `it is not ours, so its key ${key} is used as it is, and never rotated`;
  return { code: "not-applied", target: refTo(secret), cause, remedy: "Change the value yourself." };
}

export function undatedNote({ secret, key }: ValueKey): Problem {
  const cause = `nothing says for which \`rotate\` its key ${key} was made, so that value stays`;
  const remedy = "If a rotation was due, change `rotate` once more.";
  return { code: "unproven", target: refTo(secret), cause, remedy };
}

export function withdrawnProblem({ secret, key }: ValueKey, context: Context): Problem {
  const cause = `the value that the user supplied for its key ${key} is gone, and a new one would not open the same data`;
  const remedy = `Put the value back. To have one generated instead, remove the owner's annotation ${SUPPLIED}.`;
  return withDeadline(
    context,
    { code: "reference-missing", target: refTo(secret), cause, remedy },
    ownerChangedAt(context),
  );
}
