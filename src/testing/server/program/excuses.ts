// Differences from a fresh install that a correct operator has, because of what happened before.
import { canonical, equal, valueAt, type Json, type Path } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import { isTime, type Placed } from "./likeness.js";

export interface Circumstances {
  readonly object: ApiObject;
  /** Absent once it is deleted. */
  readonly owner: ApiObject | undefined;
  readonly ownerName: string;
  /** Whether the program made the object for itself, with no owner. */
  readonly isStartUp: boolean;
  /** The same object in the installs of the specs that were tried. */
  readonly installed: readonly ApiObject[];
  /** Whether the baseline is what a restart led to. */
  readonly isRestart: boolean;
}

/** A field with such a name tells of the past. */
const OF_THE_PAST =
  /creat|initial|first|original|resum|restart|last(?!ic)|previous|history|attempt|retr(?:y|ie)|\.(?:message|reason)$/i;
const COUNTS = /generation|revision|serial|reconcil|passes|syncs|updates/i;
const GOOD = /^(?:true|ready|running|available|succe\w+|healthy|active|ok)$/i;
const BAD = /err|fail|degraded|pending|waiting|progressing|creating|updating|reconciling|notready|unknown/i;

export const isBookkeeping = (path: Path): boolean => path[0] === "status" || path.slice(0, -1).includes("annotations");

/** An operator may keep those of earlier specs. */
export const isRecordOfARun = (object: ApiObject): boolean =>
  object.kind === "Job" ||
  object.kind === "ControllerRevision" ||
  (object.kind === "Pod" && valueAt(object, ["spec", "restartPolicy"]) !== "Always");

export function mentions(value: Json | undefined, name: string): boolean {
  // Not as a domain, since `example` is the default name.
  const words: readonly string[] = canonical(value ?? null).match(/[\w.-]+/g) ?? [];
  return words.some((word) => word.includes(name) && !new RegExp(String.raw`\.(?:com|org|io|net|test)$`).test(word));
}

/** `left` is what the history led to, and `right` the baseline. */
export function isExcused(difference: Placed, circumstances: Circumstances): boolean {
  const { left, right } = difference;
  const { owner, ownerName, isStartUp } = circumstances;
  if (meansTheSame(difference, circumstances)) return true;
  // A claim template cannot change, so an operator grows the claims themselves. Their sizes are compared.
  if (left.path[1] === "volumeClaimTemplates" && left.path.at(-1) === "storage") return true;
  if (isStartUp && owner === undefined)
    return (
      /last|previous|history/i.test(left.path.join(".")) || !mentions([...left.path, left.value ?? null], ownerName)
    );
  if (isCounter(difference, circumstances)) return true;
  if (!isStartUp && !isBookkeeping(left.path)) return false;
  if (isTime(left.value ?? right.value) || OF_THE_PAST.test(difference.place.replace(/^\S* /, ""))) return true;
  return !isOutOfDate(difference, circumstances);
}

/** It starts from the same number in every install, and has gone up since. */
function isCounter({ left, right }: Placed, { installed }: Circumstances): boolean {
  return (
    COUNTS.test(String(left.path.at(-1))) &&
    Number(left.value) > Number(right.value) &&
    installed.every((object) => equal(valueAt(object, right.path), right.value))
  );
}

/** What the server filled in once stays when the field that it was derived from changes. */
function meansTheSame({ left, right }: Placed, { owner }: Circumstances): boolean {
  const isNothing = (value: Json | undefined): boolean =>
    value === undefined ||
    value === null ||
    (left.path[0] === "status" ? !value : value === "" && left.path[0] === "spec");
  if (isNothing(left.value) && isNothing(right.value)) return true;
  return left.path.at(-1) === "imagePullPolicy" && !/pullpolicy/i.test(canonical(owner?.spec ?? null));
}

/** A status or an annotation may record what happened. It is wrong if it tells of another spec, or of a worse state. */
function isOutOfDate({ left, right }: Placed, { installed, isRestart }: Circumstances): boolean {
  if (left.value === undefined) return true;
  if (right.value === undefined) return installed.some((object) => hasAt(object, left.path, left.value));
  const text = (value: Json): string => (typeof value === "string" ? value : JSON.stringify(value));
  if (GOOD.test(text(right.value)) || BAD.test(text(left.value))) return true;
  return isRestart
    ? typeof right.value !== "string"
    : installed.some((object) => !equal(valueAt(object, right.path) ?? right.value, right.value)) ||
        installed.some((object) => hasAt(object, left.path, left.value));
}

/** An item counts at any position of its list. */
function hasAt(object: ApiObject, path: Path, value: Json | undefined): boolean {
  const parent = valueAt(object, path.slice(0, -1));
  return Array.isArray(parent) ? parent.some((item: Json) => equal(item, value)) : equal(valueAt(object, path), value);
}
