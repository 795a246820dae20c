// What a plan's own steps mean, for the runner and for `applyPlan` alike.
import { redigested } from "../diff/digest.js";
import { withValues } from "../model/json/edit.js";
import type { Json, JsonObject } from "../model/json/json.js";
import type { ApiObject, Metadata } from "../model/object.js";
import type { Binding, VerifyStep, WriteStep } from "../model/step.js";

/** The objects in a verified scope that the plan did not know would be there. */
export function unaccounted({ accounted }: VerifyStep, found: readonly ApiObject[]): ApiObject[] {
  const versions = new Map(accounted.map(({ name, resourceVersion }) => [name, resourceVersion]));
  return found.filter(
    ({ metadata: { name, resourceVersion } }) =>
      !versions.has(name) || (versions.get(name) || resourceVersion) !== resourceVersion,
  );
}

/**
 * A step's body with the values from earlier replies filled in. Its digest is worked out again, because a body shares
 * its values with the caller's manifest, which may have changed since the plan was made.
 */
export function boundBody(
  { action, body, bindings = [] }: WriteStep,
  replyTo: (step: string) => Metadata | undefined,
): JsonObject {
  const valueOf = ({ parts }: Binding): Json | undefined => {
    const values = parts.map((part) => (typeof part === "string" ? part : replyTo(part.step)?.[part.field]));
    return values.length === 1 ? values[0] : values.join("");
  };
  const filled = withValues(
    body,
    bindings.map((binding) => [binding.path, valueOf(binding)]),
  );
  return action === "create" || action === "update" ? redigested(filled as ApiObject) : filled;
}
