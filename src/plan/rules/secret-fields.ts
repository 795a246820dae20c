// The plan that stops using a Secret no longer reads it, and yet shows the old value. So the owner records where such values are.
import { formatPath, isList, isObject, NONE, sorted, type Json, type Path } from "../../model/json/json.js";
import { isSecret } from "../../model/object.js";
import { parseKey } from "../../model/ref.js";
import type { Recording } from "../tasks/recording.js";
import { result } from "../tasks/result.js";
import { byTarget } from "../tasks/task.js";
import type { SetRule } from "./facts.js";
import { keysStillNamed } from "./members/named-keys.js";

/** In place of both a key and a field when there are too many to record. */
export const ANYWHERE = "*";

const MAX_RECORD_BYTES = 16 * 1024;

export const secretFields: SetRule = (facts) => {
  const { owner, derived, wanted, writes, removals } = facts;
  const recorded = owner.records.secretFields;
  if (derived.provenance.texts.size + recorded.length === 0) return result();
  const present = [...derived.provenance.texts].flatMap(([key, texts]): readonly [string, string][] => {
    const identity = parseKey(key);
    const manifest = identity && wanted.get(identity)?.manifest;
    return manifest === undefined || isSecret(manifest)
      ? NONE
      : sorted(pathsOf(texts, manifest).map(fieldAt)).map((field): [string, string] => [key, field]);
  });
  const lingering = recorded.filter(([key]) => {
    const identity = parseKey(key);
    const member = identity && wanted.get(identity);
    return member !== undefined && keysStillNamed(member, facts).length > 0;
  });
  const leaving = byTarget(removals);
  const recording: Recording = ({ goesAhead, blocked }) => {
    const isHeld = ([key]: readonly string[]): boolean => {
      const identity = parseKey(key ?? "");
      const task = identity && (writes.get(identity) ?? leaving.get(identity));
      return key === ANYWHERE
        ? blocked.length > 0
        : derived.unknown !== undefined || (task !== undefined && !goesAhead(task));
    };
    const all = [...present, ...recorded.filter(isHeld), ...lingering];
    const isTooLarge = JSON.stringify(present).length > MAX_RECORD_BYTES;
    return {
      throughout: { secretFields: isTooLarge ? [[ANYWHERE, ANYWHERE]] : all },
      before: { secretFields: recorded },
    };
  };
  return result({ records: [recording] });
};

/** Where these texts stand in a value. For a key, that is the map that has it. */
export function pathsOf(texts: readonly string[], value: Json | undefined, path: Path = []): Path[] {
  if (typeof value === "string") return texts.includes(value) ? [path] : [];
  if (isList(value)) return value.flatMap((item, index) => pathsOf(texts, item, [...path, index]));
  if (!isObject(value)) return [];
  if (path.length > 0 && Object.keys(value).some((key) => key.length >= 8 && texts.includes(key))) return [path];
  return Object.keys(value).flatMap((key) => pathsOf(texts, value[key], [...path, key]));
}

/** Without list indexes, since items move. */
function fieldAt(path: Path): string {
  return formatPath(path.filter((segment) => typeof segment === "string"));
}
