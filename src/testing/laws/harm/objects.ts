// Reads objects for the oracles. The planner has functions like these, and a fault in those must not hide itself.
import {
  isList,
  isObject,
  listAt,
  numberAt,
  objectAt,
  stringAt,
  type Json,
  type JsonObject,
  type Path,
} from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import { describe, identityOf, keyOf, parseKey, refOf } from "../../../model/ref.js";
import type { StoredChange } from "../../cluster/types.js";

export const keyOfObject = (object: ApiObject): string => keyOf(identityOf(object));
export const nameOf = (object: ApiObject): string => describe(refOf(object));
export const nameOfKey = (key: string): string => describe(parseKey(key) ?? { kind: "", name: key });
export const uidOf = ({ metadata }: ApiObject): string => metadata.uid ?? "";

export const isPod = ({ apiVersion, kind }: ApiObject): boolean => apiVersion === "v1" && kind === "Pod";
export const isJob = ({ apiVersion, kind }: ApiObject): boolean => apiVersion === "batch/v1" && kind === "Job";
export const isClaim = ({ apiVersion, kind }: ApiObject): boolean =>
  apiVersion === "v1" && kind === "PersistentVolumeClaim";

/** Whether its controller keeps a number of pods running. */
export function keepsPods({ apiVersion, kind }: ApiObject): boolean {
  return apiVersion === "apps/v1" && /^(?:Deployment|StatefulSet|DaemonSet)$/.test(kind);
}

export function templateOf(object: ApiObject | undefined): JsonObject | undefined {
  if (object?.kind === "CronJob") return objectAt(object, "spec", "jobTemplate", "spec", "template");
  return object && (keepsPods(object) || isJob(object)) ? objectAt(object, "spec", "template") : undefined;
}

export function trueCondition(object: ApiObject | undefined, type: string): Json | undefined {
  return listAt(object, "status", "conditions").find(
    (each) => stringAt(each, "type") === type && stringAt(each, "status") === "True",
  );
}

export const hasCompleted = (job: ApiObject | undefined): boolean => trueCondition(job, "Complete") !== undefined;

/** The object as it was, if this change deletes it or starts its deletion. */
export function removed({ before, after }: StoredChange): ApiObject | undefined {
  return before && !isTerminating(before) && (after === undefined || isTerminating(after)) ? before : undefined;
}

export function annotation(object: ApiObject | undefined, key: string): string | undefined {
  return object?.metadata.annotations?.[key];
}

/** Each value that is neither a map nor a list, with its path. */
export function* leavesOf(value: Json | undefined, path: Path = []): Generator<readonly [Path, Json]> {
  if (isList(value)) for (const [index, item] of value.entries()) yield* leavesOf(item, [...path, index]);
  else if (isObject(value)) for (const key of Object.keys(value)) yield* leavesOf(value[key], [...path, key]);
  else if (value !== undefined) yield [path, value];
}

const SMALL_UNITS: Readonly<Record<string, number>> = { n: 1e-9, u: 1e-6, m: 1e-3 };

/** The number that a quantity such as `500m` or `2Gi` stands for, or NaN. */
export function amountOf(quantity: Json | undefined): number {
  if (typeof quantity === "number") return quantity;
  const parts = typeof quantity === "string" ? /^([\d.]+(?:e[+-]?\d+)?)([numkKMGTPE]?)(i?)$/.exec(quantity) : null;
  const [, digits, unit = "", binary] = parts ?? [];
  const power = unit === "" ? 0 : "KMGTPE".indexOf(unit.toUpperCase()) + 1;
  return Number(digits) * (SMALL_UNITS[unit] ?? (binary ? 1024 : 1000) ** power);
}

export const requestOf = (claim: Json | undefined): Json | undefined =>
  objectAt(claim, "spec", "resources", "requests")?.storage;

/** The keys of the objects that its `depends-on` annotation names, if they are namespaced. */
export function dependenciesOf(object: ApiObject): string[] {
  const entries = annotation(object, "config.kubernetes.io/depends-on")?.split(",") ?? [];
  return entries.map((entry) => {
    const [group = "", ...rest] = entry.trim().split("/");
    const [kind = "", name = ""] = rest.slice(-2);
    return keyOf({ group, kind, namespace: (rest.length > 2 ? rest[1] : object.metadata.namespace) ?? "", name });
  });
}

export function asksToBeKept(object: ApiObject | undefined): boolean {
  return annotation(object, "kubeplan/keep") === "true" || annotation(object, "helm.sh/resource-policy") === "keep";
}

/** Then one of them can be made only once the other is gone. */
export function sharesNodePort(one: ApiObject, other: ApiObject): boolean {
  const portsOf = ({ spec }: ApiObject): unknown[] =>
    listAt(spec, "ports").flatMap((each) => numberAt(each, "nodePort") ?? []);
  return portsOf(one).some((port) => portsOf(other).includes(port));
}
