// Finds text from a Secret wherever `derive` has put it, so that it is never shown.
import { textFromBase64 } from "../../model/base64.js";
import { IdentityMap } from "../../model/identity-map.js";
import { isList, isObject, type Json, type Path } from "../../model/json/json.js";
import { isSecret } from "../../model/object.js";
import { groupBy } from "../../model/order.js";
import { secretValues, withoutTexts } from "../../model/redact.js";
import { identityOfRef } from "../../model/ref.js";
import { isWrite, type Change, type Step } from "../../model/step.js";
import type { PlanInput } from "../input/context.js";
import { NOT_DERIVED } from "../input/derived.js";
import { identityIn } from "./derive.js";

/** A text counts as a Secret's if it shares a stretch of this length with one. */
const STRETCH = 8;
/** A shorter value counts only if it is the whole text. */
const SHORTEST_PART = 4;
const BASE64 = /[A-Za-z0-9+/]{8,}={0,2}/g;

export interface Masks {
  readonly step: (step: Step) => Step;
  readonly cause: <T extends { readonly cause: string }>(holder: T) => T;
}

export function masksFor(input: PlanInput): Masks | undefined {
  if (input.derived === NOT_DERIVED) return undefined;
  const { secrets, manifests, observed } = input.derived;
  const values = secrets.flatMap(secretValues).filter(Boolean);
  const derived = IdentityMap.of(manifests, (each) => identityIn(each, input));
  const missesSecret = observed.some(({ scope, found }) => isSecret(scope) && found.length === 0);
  const forms = [
    ...new Set([...values, ...values.map((value) => new URLSearchParams({ "": value }).toString().slice(1))]),
  ];
  const byStart = groupBy(
    values.filter(({ length }) => length >= STRETCH),
    (each) => each.slice(0, STRETCH),
  );
  const valuesIn = (text: string): string[] =>
    byStart.size === 0
      ? []
      : stretchesOf(text).flatMap((start) => byStart.get(start)?.filter((each) => text.includes(each)) ?? []);
  let isSecretText: ((text: string) => boolean) | undefined;
  const pathsIn = (value: Json | undefined, path: Path): Path[] => {
    if (typeof value === "string") return (isSecretText ??= matcherOf(forms))(value) ? [path] : [];
    if (isList(value)) return value.flatMap((item, index) => pathsIn(item, [...path, index]));
    if (!isObject(value)) return [];
    // Only a whole value is looked for in keys, since a field's name can share a stretch with one.
    if (path.length > 0 && Object.keys(value).some((key) => valuesIn(key).length > 0)) return [path];
    return Object.keys(value).flatMap((key) => pathsIn(value[key], [...path, key]));
  };
  const holdsText = (value: Json | undefined): boolean =>
    typeof value === "string" || (typeof value === "object" && JSON.stringify(value).includes('"'));
  // What was there before may come from a Secret that has changed since, or that is gone, or that is no longer read.
  const mayBeOld = ({ op, before }: Change, isDerived: boolean): boolean =>
    holdsText(before) &&
    (op === "remove" ? isDerived || values.length > 0 : op === "replace" && isDerived && missesSecret);
  const masked = (change: Change, isDerived: boolean): Change =>
    pathsIn([change.before ?? null, change.after ?? null], []).length > 0 || mayBeOld(change, isDerived)
      ? {
          op: change.op,
          path: withoutTexts(change.path, valuesIn(change.path)),
          secret: true,
        }
      : change;
  return {
    step: (step) => {
      if (!isWrite(step) || (step.action === "patch" && step.purpose !== "contribute")) return step;
      const body = step.action === "delete" ? step.replacement : step.body;
      const secretPaths = pathsIn(body, []).filter((path) => !isIdentity(path));
      return {
        ...step,
        ...("changes" in step && {
          changes: step.changes.map((change) => masked(change, derived.has(identityOfRef(step.target)))),
        }),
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
