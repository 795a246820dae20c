// What a plan's own steps mean, for the runner and for `applyPlan` alike.
import { redigested } from "../diff/digest.js";
import { withValues } from "../model/json/edit.js";
import type { Json, JsonObject } from "../model/json/json.js";
import { isTerminating, type ApiObject, type Metadata } from "../model/object.js";
import type { Binding, Fence, VerifyStep, WriteStep } from "../model/step.js";
import { recordsDigest } from "./owner/records.js";

export function passesFence(
  owner: ApiObject | undefined,
  { uid, deleting, generation, resourceVersion, records }: Fence,
): boolean {
  if (owner === undefined || owner.metadata.uid !== uid || isTerminating(owner) !== deleting) return false;
  const version =
    generation === undefined
      ? (resourceVersion ?? owner.metadata.resourceVersion) === owner.metadata.resourceVersion
      : generation === owner.metadata.generation;
  return version && recordsDigest(owner) === records;
}

/** The objects in a verified scope that the plan did not know would be there. */
export function unaccounted({ accounted }: VerifyStep, found: readonly ApiObject[]): ApiObject[] {
  const versions = new Map(accounted.map(({ name, resourceVersion }) => [name, resourceVersion]));
  return found.filter(
    ({ metadata: { name, resourceVersion } }) =>
      !versions.has(name) || (versions.get(name) || resourceVersion) !== resourceVersion,
  );
}

/** A step's body with the values from earlier replies filled in, and its digest to match. */
export function boundBody(
  { action, body, bindings }: WriteStep,
  replyTo: (step: string) => Metadata | undefined,
): JsonObject {
  if (bindings === undefined) return body;
  const valueOf = ({ parts }: Binding): Json | undefined => {
    const values = parts.map((part) => (typeof part === "string" ? part : replyTo(part.step)?.[part.field]));
    return values.length === 1 ? values[0] : values.join("");
  };
  const filled = withValues(
    body,
    bindings.map((binding) => [binding.path, valueOf(binding)]),
  );
  const changesContent = (action === "create" || action === "update") && bindings.some(({ path }) => path.length > 2);
  return changesContent ? redigested(filled as ApiObject) : filled;
}
