// Where built-in kinds keep what several rules look for.
import { ACCOUNT_NAME } from "../../model/format.js";
import { isObject, objectAt, stringAt, valueAt, type JsonObject, type Path } from "../../model/json/json.js";
import { isSecret, type ApiObject } from "../../model/object.js";
import type { GroupKind } from "../../model/ref.js";

const TEMPLATE = ["spec", "template"];
const CRON_TEMPLATE = ["spec", "jobTemplate", "spec", "template"];

/** Where an object keeps its pod's metadata and spec, if it has a pod. A Pod is its own template. */
export function podTemplatePath(object: ApiObject, { group, kind }: GroupKind): Path | undefined {
  if (group === "" && kind === "Pod") return [];
  if (group === "" && kind === "PodTemplate") return ["template"];
  const path = group === "batch" && kind === "CronJob" ? CRON_TEMPLATE : TEMPLATE;
  return isObject(object.spec) && isObject(valueAt(object, path)) ? path : undefined;
}

export function podSpecOf(object: ApiObject, groupKind: GroupKind): JsonObject | undefined {
  const path = podTemplatePath(object, groupKind);
  return path && objectAt(object, ...path, "spec");
}

export function hasNotEnded(pod: ApiObject): boolean {
  return !/^(Succeeded|Failed)$/.test(stringAt(pod, "status", "phase") ?? "");
}

/** The name of the ServiceAccount, if the object is a token Secret. */
export function accountOfToken(object: ApiObject): string | undefined {
  const isToken = isSecret(object) && object.type === "kubernetes.io/service-account-token";
  return isToken ? object.metadata.annotations?.[ACCOUNT_NAME] || undefined : undefined;
}

export const POD: GroupKind = { group: "", kind: "Pod" };
