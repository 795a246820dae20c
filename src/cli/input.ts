import type { Policy } from "../model/desired.js";
import { isList, isObject, objectAt, type JsonObject } from "../model/json/json.js";
import { DEFAULT_MANAGER, DEFAULT_NAMESPACE, type PlanFlags } from "./flags.js";
import { lineOfItem, type Document } from "./read/document.js";
import { objectsIn } from "./read/lists.js";
import { inputError, ThrownInputError, type Place, type Warn } from "./errors.js";

/** A value for the planner to check, and where its parts came from. */
export interface Located<T> {
  readonly value: T;
  /** The place of each of its objects, in order. */
  readonly places: readonly Place[];
  /** The place of its other fields, unless they came from flags. */
  readonly document?: Place;
}

const EMPTY = ["the input is empty", "Check the files, or the command that writes to standard input."] as const;

export function objectsFrom(documents: readonly Document[]): Located<JsonObject[]> {
  const objects = documents.flatMap(objectsIn);
  return { value: objects.map(({ value }) => value), places: objects };
}

export function desiredFrom(documents: readonly Document[], flags: PlanFlags, warn: Warn): Located<object> {
  const desired = documents.find(isDesired);
  if (flags.owner !== undefined) {
    if (desired)
      throw new ThrownInputError("this is a Desired document, which names its own owner", "Drop --owner.", desired);
    if (documents.length === 0 && !flags.allowEmpty) warn(inputError(...EMPTY));
    return fromManifests(documents, flags.owner, flags);
  }
  if (documents.length === 0) throw new ThrownInputError(...EMPTY);
  if (desired === undefined) {
    const remedy = "Add --owner NAME, to name the ConfigMap that will keep their inventory.";
    throw new ThrownInputError("plain manifests need an owner", remedy);
  }
  const other = documents.find((document) => document !== desired);
  if (other)
    throw new ThrownInputError("a Desired document must be the only input", "Move this into its `objects`.", other);
  return fromDesired(desired, flags);
}

function isDesired(document: Document): document is Document<JsonObject> {
  const { value } = document;
  return isObject(value) && value.kind === undefined && ["manager", "owner", "objects"].some((key) => key in value);
}

function fromManifests(documents: readonly Document[], name: string, flags: PlanFlags): Located<object> {
  const { namespace = DEFAULT_NAMESPACE, manager = DEFAULT_MANAGER } = flags;
  const { value: objects, places } = objectsFrom(documents);
  // Without a uid, the planner takes the owner from the snapshot, or creates it.
  const owner = { apiVersion: "v1", kind: "ConfigMap", metadata: { name, namespace } };
  return { value: { manager, owner, objects, policy: policyOf(flags) }, places };
}

/** Flags that are given win over the document. */
function fromDesired(document: Document<JsonObject>, flags: PlanFlags): Located<object> {
  const { value, file } = document;
  const { manager, namespace } = flags;
  const policy = policyOf(flags);
  const overrides = {
    ...(manager !== undefined && { manager }),
    ...(namespace !== undefined && { namespace }),
    ...(Object.keys(policy).length > 0 && { policy: { ...objectAt(value, "policy"), ...policy } }),
  };
  const objects = isList(value.objects) ? value.objects : [];
  const places = objects.map((_, index) => ({ file, line: lineOfItem(document, "objects", index) }));
  return { value: { ...value, ...overrides }, places, document };
}

function policyOf({ adopt, recreate, allowEmpty }: PlanFlags): Policy {
  return { ...(adopt && { adopt }), ...(recreate && { recreate }), ...(allowEmpty && { allowEmpty }) };
}
