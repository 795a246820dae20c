// What an object's own annotations choose for it.
import { parsePatterns } from "../../diff/ignore.js";
import type { FieldError } from "../../model/decode/input-error.js";
import {
  ADOPT,
  CREATE_ONLY,
  DISPOSABLE,
  FINALIZES,
  GENERATED,
  HELM_POLICY,
  IGNORE,
  KEEP,
  NO_STATUS,
  OPTIONAL,
  RECREATE,
  RUN_ONCE,
} from "../../model/format.js";
import { childPath } from "../../model/json/json.js";
import { CRD } from "../../model/kinds/custom.js";
import type { ApiObject } from "../../model/object.js";
import type { GroupKind } from "../../model/ref.js";

export const SWITCHES = [KEEP, ADOPT, RECREATE, CREATE_ONLY, RUN_ONCE, NO_STATUS, OPTIONAL] as const;

export function choice({ metadata }: ApiObject, key: (typeof SWITCHES)[number]): boolean | undefined {
  const value = metadata.annotations?.[key];
  return value === undefined ? undefined : value !== "false";
}

export function keepChoice(object: ApiObject): boolean | undefined {
  return hasHelmKeep(object) || choice(object, KEEP);
}

/** Helm ignores case and spaces here. */
export function hasHelmKeep({ metadata }: ApiObject): boolean {
  return metadata.annotations?.[HELM_POLICY]?.trim().toLowerCase() === "keep";
}

/** Deleting one of these destroys what no manifest can bring back, so it takes the object's own annotation. */
export function holdsData({ group, kind }: GroupKind): boolean {
  if (group !== "") return group === CRD.group && kind === CRD.kind;
  return kind === "Namespace" || kind === "PersistentVolumeClaim" || kind === "PersistentVolume";
}

const field = (key: string): string => childPath("metadata.annotations", key);

/** A misspelt choice would silently do nothing, and a misspelt `keep` would cost data. */
export function choiceErrors({ kind, metadata: { annotations } }: ApiObject): FieldError[] {
  const errors: FieldError[] = [];
  for (const key in annotations) {
    if (!key.startsWith("kubeplan/") || [GENERATED, DISPOSABLE, FINALIZES].includes(key)) continue;
    const value = annotations[key] ?? "";
    if (key === IGNORE) {
      const remedy =
        'List fields as in `spec.replicas, spec.containers[name=app].image, data["a.b"]`; in metadata, only single labels and annotations.';
      if (parsePatterns(value) === undefined)
        errors.push({ field: field(key), cause: "it is not a list of field paths", remedy });
    } else if (!(SWITCHES as readonly string[]).includes(key)) {
      const remedy = `Remove it, or use one of ${[...SWITCHES, IGNORE].join(", ")}.`;
      errors.push({ field: field(key), cause: "kubeplan has no such choice", remedy });
    } else if (key === RUN_ONCE && kind !== "Job") {
      errors.push({ field: field(key), cause: "only a Job can run once", remedy: "Remove it." });
    } else if (value !== "true" && value !== "false") {
      errors.push({ field: field(key), cause: "it is neither true nor false", remedy: 'Set it to "true" or "false".' });
    }
  }
  return errors;
}
