import { mergePatch, type Refusal, type Write } from "../../apiserver/index.js";
import { jsonPatch } from "../../apiserver/patch.js";
import { invalid, invalidValue, stale } from "../../apiserver/refusal.js";
import { numberAt, objectAt, stringAt, type JsonObject } from "../../model/json/json.js";
import type { Kind } from "../../model/kinds/kind.js";
import type { ApiObject, Labels } from "../../model/object.js";
import { formatSelector } from "../../model/ref.js";
import { notModelled } from "./server.js";

interface Paths {
  readonly spec: readonly string[];
  readonly status: readonly string[];
}

export function scaleOf(object: ApiObject, paths: Paths): JsonObject {
  const { name, namespace, uid, resourceVersion, creationTimestamp } = object.metadata;
  const labels = objectAt(object, "spec", "selector", "matchLabels") as Labels | undefined;
  return {
    kind: "Scale",
    apiVersion: "autoscaling/v1",
    metadata: { name, namespace, uid, resourceVersion, creationTimestamp },
    spec: { replicas: numberAt(object, ...paths.spec) || undefined },
    status: { replicas: numberAt(object, ...paths.status) ?? 0, selector: labels && formatSelector(labels) },
  };
}

/** Turns a write to an object's Scale into a write to the object. */
export function scaleWrite(request: Write, live: ApiObject, kind: Kind, paths: Paths): Write | Refusal {
  if (request.verb === "apply" || !("body" in request)) {
    return notModelled(`${request.verb} on the scale subresource`);
  }
  const { name, resourceVersion } = live.metadata;
  const current = scaleOf(live, paths);
  const scale =
    request.verb === "json-patch"
      ? jsonPatch(current, request.body)
      : mergePatch(request.verb === "update" ? {} : current, request.body);
  if (scale === undefined) return invalid(kind, name, [invalidValue("patch", "it cannot be applied")]);
  if ((stringAt(scale, "metadata", "resourceVersion") ?? resourceVersion) !== resourceVersion) return stale(kind, name);
  const replicas = numberAt(scale, "spec", "replicas") ?? 0;
  return { verb: "scale", manager: request.manager, path: paths.spec, replicas };
}
