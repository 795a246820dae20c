import { equal, listAt, stringAt, type JsonObject } from "../model/json/json.js";
import type { Kind } from "../model/kinds/kind.js";
import { isTerminating, type ApiObject } from "../model/object.js";
import { within, withMetadata } from "../model/json/copy.js";
import { builtinName } from "./prepare.js";
import { conflict, invalid, preconditionFailed, unsupported } from "./refusal.js";
import { stored, type WriteContext, type WriteResult } from "./request.js";

export const ORPHAN = "orphan";
export const FOREGROUND = "foregroundDeletion";
export const DEFINITION_CLEANUP = "customresourcecleanup.apiextensions.k8s.io";

const FINALIZER_OF = new Map([
  ["Orphan", ORPHAN],
  ["Foreground", FOREGROUND],
  ["Background", undefined],
]);

/** A Namespace has a second list of finalizers, in its spec. */
export function hasFinalizers(object: ApiObject, kind: Kind): boolean {
  const inSpec = builtinName(kind) === "Namespace" && listAt(object, "spec", "finalizers").length > 0;
  return inSpec || listAt(object, "metadata", "finalizers").length > 0;
}

export function remove(live: ApiObject, options: JsonObject, kind: Kind, context: WriteContext): WriteResult {
  const { name, generation } = live.metadata;
  const legacy =
    options.orphanDependents === true ? "Orphan" : options.orphanDependents === false ? "Background" : undefined;
  const policy = stringAt(options, "propagationPolicy") ?? legacy;
  if (policy !== undefined && !FINALIZER_OF.has(policy)) {
    const cause = unsupported("propagationPolicy", 'supported values: "Foreground", "Background", "Orphan"');
    return invalid(kind, name, [cause]);
  }
  for (const [key, label] of Object.entries({ uid: "UID", resourceVersion: "ResourceVersion" })) {
    const [expected, actual] = [stringAt(options, "preconditions", key), live.metadata[key] as string | undefined];
    if (expected !== undefined && expected !== actual) return preconditionFailed(kind, name, label, expected, actual);
  }

  let object = withMetadata(live, { finalizers: finalizersFor(live, policy, kind) });
  if (
    !hasFinalizers(object, kind) &&
    hasFinalizers(live, kind) &&
    stringAt(options, "preconditions", "resourceVersion")
  ) {
    // In dropping the last finalizer, the server loses the version and then fails the precondition on it.
    return conflict(kind, name, "Precondition failed: a resourceVersion cannot guard a change of propagation policy");
  }
  // A Pod is marked as terminating even if it can go at once.
  const stays = hasFinalizers(object, kind);
  if (!stays && builtinName(kind) !== "Pod") return { outcome: "removed", object: live };
  if (!isTerminating(live)) object = withMetadata(object, { deletionTimestamp: context.now });
  if (builtinName(kind) === "Namespace") {
    object = within(object, ["status"], (status) => ({ ...status, phase: "Terminating" }));
  } else if (builtinName(kind) !== "CustomResourceDefinition") {
    const bumped = generation && !isTerminating(live) ? generation + 1 : generation;
    object = withMetadata(object, { deletionGracePeriodSeconds: 0, generation: bumped });
  }
  if (!stays) return { outcome: "removed", object: withMetadata(object, { finalizers: live.metadata.finalizers }) };
  return equal(object, live) ? { outcome: "stored", object: live, created: false } : stored(object, context, false);
}

/** A propagation policy is carried out through a finalizer. Without a policy, one that is there already decides. */
function finalizersFor(live: ApiObject, policy: string | undefined, kind: Kind): readonly string[] | undefined {
  const current = live.metadata.finalizers ?? [];
  const name = builtinName(kind);
  const isCollector = (finalizer: string): boolean => finalizer === ORPHAN || finalizer === FOREGROUND;
  const byDefault =
    current.find(isCollector) ?? (name === "Job" || name === "ReplicationController" ? ORPHAN : undefined);
  const collector = policy === undefined ? byDefault : FINALIZER_OF.get(policy);
  if (name === "CustomResourceDefinition" && !isTerminating(live))
    return [...new Set([...current, DEFINITION_CLEANUP])];
  const wanted = collector === undefined ? [] : [collector];
  if (equal([...new Set(current.filter(isCollector))], wanted)) return live.metadata.finalizers;
  const finalizers = [...current.filter((finalizer) => !isCollector(finalizer)), ...wanted];
  return finalizers.length > 0 ? finalizers : undefined;
}
