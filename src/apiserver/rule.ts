import { objectAt, valueAt, type Path } from "../model/json/json.js";
import type { ApiObject } from "../model/object.js";
import { forbidden, invalidValue } from "./refusal.js";
import type { Cause } from "./request.js";

/* The building blocks of immutable-rules.ts. */

/** `field` is as the server's cause names it, which is not always where the field is. */
export interface ImmutableChange extends Cause {
  readonly path: Path;
}

export interface Update {
  readonly before: ApiObject;
  readonly after: ApiObject;
  readonly differs: (path: Path) => boolean;
}

export type Rule = (update: Update) => readonly ImmutableChange[];
export type Condition = (update: Update) => boolean;

export const IMMUTABLE = "field is immutable";

export function fixed(dotted: string, cause: Cause = invalidValue(dotted, IMMUTABLE)): Rule {
  const path = dotted.split(".");
  return ({ differs }) => (differs(path) ? [{ ...cause, path }] : []);
}

export const each = (...paths: string[]): Rule[] => paths.map((path) => fixed(path));
export const banned = (path: string, detail: string): Rule => fixed(path, forbidden(path, detail));

export const when =
  (holds: Condition, ...rules: Rule[]): Rule =>
  (update) =>
    holds(update) ? rules.flatMap((rule) => rule(update)) : [];

export const wasSet =
  (...path: Path): Condition =>
  ({ before }) =>
    valueAt(before, path) !== undefined;

/** Every key of a struct is fixed, but for those that `mutable` lets change. */
export function fixedExcept(dotted: string, mutable: (key: string, update: Update) => boolean, cause: Cause): Rule {
  const at = dotted.split(".");
  return (update) =>
    Object.keys({ ...objectAt(update.before, ...at), ...objectAt(update.after, ...at) })
      .filter((key) => update.differs([...at, key]) && !mutable(key, update))
      .map((key) => ({ ...cause, path: [...at, key] }));
}

export const among =
  (...keys: string[]) =>
  (key: string): boolean =>
    keys.includes(key);
