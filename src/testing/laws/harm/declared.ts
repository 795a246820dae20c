// Whether a live object holds what its manifest declares.
import { toBase64 } from "../../../model/base64.js";
import { isList, isObject, objectAt, valueAt, type Json, type Path } from "../../../model/json/json.js";
import { isSecret, type ApiObject } from "../../../model/object.js";
import type { Mutator } from "../../cluster/types.js";
import { amountOf, annotation } from "./objects.js";

/** The path of the first declared value that is not there. A value that admission rewrites counts as there. */
export function firstLacking(live: ApiObject, manifest: ApiObject, admission: readonly Mutator[]): Path | undefined {
  if (annotation(manifest, "kubeplan/create-only") === "true") return undefined;
  const ignored = (annotation(manifest, "kubeplan/ignore") ?? "").split(",").map((each) => each.trim().split("[")[0]);
  const isOpen = (path: Path): boolean =>
    (path.length > 0 && ignored.includes(path.join("."))) ||
    (path[0] === "metadata" && path.length === 2 && !/^(?:labels|annotations|finalizers)$/.test(String(path[1]))) ||
    (path.length === 1 && /^(?:status|apiVersion)$/.test(String(path[0]))) ||
    // A run-once Job gets its TTL only when it has completed, and a claim template's size is judged by its claims.
    // A claim may be larger than declared.
    path.at(-1) === "ttlSecondsAfterFinished" ||
    (path[1] === "volumeClaimTemplates" && path.at(-1) === "storage") ||
    (live.kind === "PersistentVolumeClaim" &&
      path.at(-1) === "storage" &&
      amountOf(valueAt(live, path)) > amountOf(valueAt(manifest, path)));

  const lacking = (
    stored: Json | undefined,
    declared: Json | undefined,
    admitted: Json | undefined,
    path: Path,
  ): Path | undefined => {
    if (declared === undefined || declared === null || isOpen(path)) return undefined;
    if (isList(declared)) {
      const items = isList(stored) ? stored : [];
      for (const [index, item] of declared.entries()) {
        const against = (each: Json | undefined): Path | undefined =>
          lacking(each, item, isList(admitted) ? admitted[index] : undefined, [...path, index]);
        if (items.every(against)) return against(items[index]) ?? [...path, index];
      }
      return undefined;
    }
    if (!isObject(declared))
      return isSame(stored, declared) || (admitted !== undefined && stored === admitted) ? undefined : path;
    for (const key of Object.keys(declared)) {
      const found = lacking(objectAt(stored)?.[key], declared[key], objectAt(admitted)?.[key], [...path, key]);
      if (found) return found;
    }
    return undefined;
  };
  const declared = asStored(manifest);
  return lacking(live, declared, admittedForm(declared, live, admission), []);
}

/** Whether its pods have yet to get something that the manifest declares. */
export function lacksInTemplate(
  live: ApiObject | undefined,
  manifest: ApiObject | undefined,
  admission: readonly Mutator[] = [],
): boolean {
  return live !== undefined && manifest !== undefined && firstLacking(live, manifest, admission)?.[1] === "template";
}

/** The server leaves out a zero value, and respells a quantity. */
function isSame(stored: Json | undefined, declared: Json): boolean {
  return stored === declared || (stored === undefined && !declared) || amountOf(stored) === amountOf(declared);
}

function asStored(manifest: ApiObject): ApiObject {
  if (!isSecret(manifest)) return manifest;
  const texts = Object.entries(objectAt(manifest, "stringData") ?? {});
  const encoded = texts.map(([key, text]) => [key, typeof text === "string" ? toBase64(text) : text] as const);
  return {
    ...manifest,
    stringData: undefined,
    data: { ...objectAt(manifest, "data"), ...Object.fromEntries(encoded) },
  };
}

export function admittedForm(manifest: ApiObject, live: ApiObject, admission: readonly Mutator[]): ApiObject {
  try {
    return admission.reduce((sent, mutate) => (mutate(sent, live) as ApiObject | undefined) ?? sent, manifest);
  } catch {
    // Admission that denies the manifest has rewritten nothing.
    return manifest;
  }
}
