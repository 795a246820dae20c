// Why a live object differs from a manifest that has not changed.
import { appliedFields, difference, type FieldSet } from "../../../diff/field-set.js";
import { applyEntry, entriesOf, fieldsOfEntry, otherManagersOf } from "../../../diff/managers.js";
import type { ApiObject } from "../../../model/object.js";
import type { Problem } from "../../../model/problem.js";
import { refOf } from "../../../model/ref.js";
import type { Change } from "../../../model/step.js";
import type { Context } from "../../input/context.js";
import type { Member } from "../../input/member.js";
import { listed } from "../../tasks/problems.js";

export type Why = { readonly reason: string; readonly notes?: readonly Problem[] };

/** The manifest is as it was, so somebody else has changed the object. */
export function whyItDrifted(
  { type }: Member,
  live: ApiObject,
  body: ApiObject,
  changes: readonly Change[],
  { manager }: Context,
): Why {
  const entries = entriesOf(live);
  const lost = (): FieldSet => difference(appliedFields(body, type), fieldsOfEntry(applyEntry(entries, manager)));
  const others = entries.every((entry) => entry.manager === manager)
    ? ""
    : otherManagersOf(entries, manager, lost()).join(", ");
  if (others === "")
    return {
      reason: type.kind === "Secret" && changes.some(({ secret }) => secret) ? "its data differs" : "repair drift",
    };
  const note: Problem = {
    code: "field-contested",
    target: refOf(live),
    cause: `the manager ${others} took ${changes.length === 0 ? "fields" : listed(changes.map(({ path }) => path))} from us`,
    remedy: "If this recurs, leave the field out of the manifest, or list it in the annotation kubeplan/ignore.",
  };
  return { reason: `repair drift caused by ${others}`, notes: [note] };
}

export function rewrittenNote(live: ApiObject, paths: readonly string[]): Problem {
  return {
    code: "value-rewritten",
    target: refOf(live),
    cause: `the server stores another value than we sent for ${listed(paths)}; admission or a feature gate changes it`,
    remedy: "Nothing is written, since it would be changed again. Declare the stored value to silence this.",
  };
}
