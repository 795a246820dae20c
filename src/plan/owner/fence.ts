// A plan that writes starts by confirming that the owner is as it saw it, or by creating the owner.
import { hash } from "../../diff/hash/hash.js";
import { normalise } from "../../diff/normalise.js";
import { BY_PRODUCTS, GROUP_KINDS, LAST_APPLIED, MANAGER, NAMESPACES, TARGETS, TOOLING } from "../../model/format.js";
import { withValues } from "../../model/json/edit.js";
import { isSecret, isTerminating, type ApiObject } from "../../model/object.js";
import { hasFinalizer, RECORD_ANNOTATIONS } from "../../model/records.js";
import type { Fence } from "../../model/step.js";
import type { Context } from "../input/context.js";
import { createStep, stepBase } from "../tasks/steps.js";
import type { UnorderedStep } from "../tasks/task.js";

export function fenceStep({ owner, view }: Context): UnorderedStep {
  const { object, kind, identity } = owner;
  if (!owner.exists)
    return createStep(owner, normalise(object, kind, identity.namespace).value, [], "it holds the set's inventory");
  const { uid = "", generation, resourceVersion } = object.metadata;
  const version = generation === undefined ? resourceVersion !== undefined && { resourceVersion } : { generation };
  return {
    action: "confirm",
    ...stepBase("confirm", owner, "write nothing if the owner has changed"),
    fence: { uid, deleting: isTerminating(object), ...version, records: recordsDigest(object) },
    ...(view.held(identity) === undefined && { assumed: isSecret(object) ? withoutValues(object) : object }),
  };
}

export function passesFence(
  owner: ApiObject | undefined,
  { uid, deleting, generation, resourceVersion, records }: Fence,
): boolean {
  if (owner === undefined || owner.metadata.uid !== uid || isTerminating(owner) !== deleting) return false;
  const isSameVersion =
    generation === undefined
      ? (resourceVersion ?? owner.metadata.resourceVersion) === owner.metadata.resourceVersion
      : generation === owner.metadata.generation;
  return isSameVersion && recordsDigest(owner) === records;
}

/** Stored plans hold the digest of these, present or not. Any other record counts only when it is there. */
const ALWAYS_DIGESTED = [TOOLING, GROUP_KINDS, NAMESPACES, MANAGER, BY_PRODUCTS, TARGETS];

/** Tells whether a plan saw the records that the owner holds now. A lagging cache may have shown others. */
function recordsDigest(owner: ApiObject): string {
  const { annotations = {} } = owner.metadata;
  const others = RECORD_ANNOTATIONS.filter((key) => !ALWAYS_DIGESTED.includes(key) && annotations[key] !== undefined);
  return hash([...[...ALWAYS_DIGESTED, ...others].map((key) => annotations[key] ?? null), hasFinalizer(owner)]);
}

function withoutValues(secret: ApiObject): ApiObject {
  const paths = [["data"], ["stringData"], ["metadata", "annotations", LAST_APPLIED]];
  return withValues(
    secret,
    paths.map((path) => [path, undefined]),
  );
}
