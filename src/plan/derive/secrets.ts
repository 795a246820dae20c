// Finds text from a Secret wherever `derive` has put it, so that it is never shown.
import { textFromBase64 } from "../../model/base64.js";
import { isList, isObject, type Json, type Path } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import { secretValues, withoutTexts } from "../../model/redact.js";
import { isWrite, type Change, type Step } from "../../model/step.js";

/** A text counts as a Secret's if it shares a stretch of this length with one. */
const STRETCH = 8;
/** A shorter value counts only if it is the whole text. */
const SHORTEST_PART = 4;
const BASE64 = /[A-Za-z0-9+/]{8,}={0,2}/g;

export interface Masks {
  readonly step: (step: Step) => Step;
  readonly cause: <T extends { readonly cause: string }>(holder: T) => T;
}

export function masksFor(secrets: readonly ApiObject[]): Masks | undefined {
  const values = secrets.flatMap(secretValues).filter(Boolean);
  if (values.length === 0) return undefined;
  const forms = [
    ...new Set([...values, ...values.map((value) => new URLSearchParams({ "": value }).toString().slice(1))]),
  ];
  let isSecretText: ((text: string) => boolean) | undefined;
  const pathsIn = (value: Json | undefined, path: Path): Path[] => {
    if (typeof value === "string") return (isSecretText ??= matcherOf(forms))(value) ? [path] : [];
    if (isList(value)) return value.flatMap((item, index) => pathsIn(item, [...path, index]));
    return isObject(value) ? Object.keys(value).flatMap((key) => pathsIn(value[key], [...path, key])) : [];
  };
  const holdsText = (value: Json | undefined): boolean =>
    typeof value === "string" || (typeof value === "object" && JSON.stringify(value).includes('"'));
  // What is removed may be a value from before a rotation, which no Secret has any more.
  const masked = (change: Change): Change =>
    pathsIn([change.before ?? null, change.after ?? null], []).length > 0 ||
    (change.op === "remove" && holdsText(change.before))
      ? { op: change.op, path: change.path, secret: true }
      : change;
  return {
    step: (step) => {
      if (!isWrite(step) || (step.action === "patch" && step.purpose !== "contribute")) return step;
      const body = step.action === "delete" ? step.replacement : step.body;
      const secretPaths = pathsIn(body, []).filter((path) => !isIdentity(path));
      return {
        ...step,
        ...("changes" in step && { changes: step.changes.map(masked) }),
        ...(secretPaths.length > 0 && { secretPaths }),
      };
    },
    cause: (holder) => ({ ...holder, cause: withoutTexts(holder.cause, forms) }),
  };
}

function isIdentity([first, second]: Path): boolean {
  return (
    first === "apiVersion" ||
    first === "kind" ||
    (first === "metadata" && second !== "labels" && second !== "annotations")
  );
}

function stretchesOf(text: string): string[] {
  return Array.from({ length: text.length - STRETCH + 1 }, (_, at) => text.slice(at, at + STRETCH));
}

function matcherOf(values: readonly string[]): (text: string) => boolean {
  const stretches = new Set(values.flatMap(stretchesOf));
  const short = values.filter(({ length }) => length < STRETCH);
  const matches = (text: string): boolean =>
    short.some((value) => (value.length < SHORTEST_PART ? text === value : text.includes(value))) ||
    stretchesOf(text).some((stretch) => stretches.has(stretch));
  return (text) => matches(text) || [...text.matchAll(BASE64)].some(([encoded]) => matches(textFromBase64(encoded)));
}
