// Lets the users of an operator patch what it generates.
import { isLeft, left, right } from "fp-ts/lib/Either.js";
import { MalformedPatch, strategicMerge } from "../apiserver/strategic.js";
import { decodingErrors } from "../apiserver/typecheck.js";
import { labelOf, orThrow, typeName, type Checked } from "../model/decode/input-error.js";
import { readObject, tryWalk } from "../model/decode/read-objects.js";
import { toWire } from "../model/decode/wire.js";
import { mapValues } from "../model/json/copy.js";
import {
  formatPath,
  isEmpty,
  isList,
  isObject,
  stringAt,
  valueAt,
  words,
  type Json,
  type JsonObject,
  type Path,
} from "../model/json/json.js";
import { builtinKind } from "../model/kinds/builtin.js";
import { observedKind } from "../model/kinds/custom.js";

/** A patch that changed one of these would make another object, and the real one would be pruned. */
const IDENTITY: readonly Path[] = [["apiVersion"], ["kind"], ["metadata", "name"], ["metadata", "namespace"]];

const DIRECTIVES = words("replace delete");

/**
 * A copy of the manifest with a strategic merge patch applied, as by `kubectl patch`. Of a custom resource, every list
 * outside the metadata is replaced whole. A bad patch throws a `TypeError` that names the field.
 */
export function override<T>(manifest: T, patch: object): T {
  return orThrow("override", overridden(manifest, patch)) as T;
}

function overridden(manifest: unknown, patch: unknown): Checked<JsonObject> {
  const given = readObject(manifest, "manifest", "manifest");
  if (isLeft(given)) return given;
  const kind = builtinKind(given.right.apiVersion, given.right.kind) ?? observedKind(given.right);
  const bad = (field: string, cause: string, remedy: string): Checked<never> =>
    left([
      { code: "invalid", at: ["patch"], field, cause: `${cause}, in the patch for ${labelOf(given.right)}`, remedy },
    ]);
  if (!isObject(patch)) return bad("", `expected an object, found ${typeName(patch)}`, "Pass a part of the manifest.");
  const target = tryWalk("manifest", given.right, () => toWire(given.right, kind.schema) as JsonObject);
  const changes = tryWalk("patch", given.right, () => toWire(patch, kind.schema) as JsonObject);
  if (isLeft(target) || isLeft(changes)) return isLeft(target) ? target : changes;

  const [mismatch] = decodingErrors(withoutDirectives(changes.right) as JsonObject, kind);
  if (mismatch !== undefined) {
    const at = mismatch.lastIndexOf(": ");
    return bad(mismatch.slice(1, at), mismatch.slice(at + 2), "Give it the type that the field has in Kubernetes.");
  }
  const stray = unknownDirective(changes.right, []);
  if (stray !== undefined) return bad(formatPath(stray), "there is no such directive", "Use `replace` or `delete`.");
  const merged = strategicMerge(target.right, changes.right, kind.schema);
  if (merged instanceof MalformedPatch) return bad(formatPath(merged.path), merged.message, "Correct it.");
  const moved = IDENTITY.find((path) => valueAt(merged, path) !== valueAt(target.right, path));
  return moved === undefined
    ? right(merged)
    : bad(formatPath(moved), "it would become another object", "Leave it out.");
}

/** A list keeps its length, so that an error names the right item. */
function withoutDirectives(value: Json): Json {
  if (isList(value)) return value.map(withoutDirectives);
  if (!isObject(value)) return value;
  const fields = mapValues(value, (child, key) => (key.startsWith("$") ? undefined : withoutDirectives(child)));
  return isEmpty(fields) && value.$patch !== undefined ? null : fields;
}

/** Where there is nothing to merge with, the merge would drop the whole value without a word. */
function unknownDirective(value: Json | undefined, path: Path): Path | undefined {
  if (isList(value)) return value.map((item, index) => unknownDirective(item, [...path, index])).find(Boolean);
  if (!isObject(value)) return undefined;
  if (value.$patch !== undefined && !DIRECTIVES.has(stringAt(value, "$patch") ?? "")) return [...path, "$patch"];
  return Object.keys(value)
    .map((key) => unknownDirective(value[key], [...path, key]))
    .find(Boolean);
}
