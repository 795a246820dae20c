// What other people do to a reconciler's objects.
import { withValues } from "../../model/json/edit.js";
import { formatPath, isList, isObject, type Json, type Path } from "../../model/json/json.js";
import { isSecret, type ApiObject } from "../../model/object.js";
import { describe, refOf } from "../../model/ref.js";
import type { Client } from "../cluster/types.js";
import type { Drift } from "./fault.js";

export const OTHER_MANAGER = "somebody-else";
export const OTHERS_ANNOTATION = "somebody-else.example/note";

const AS_OTHERS = { manager: OTHER_MANAGER };
export const BASE64_OF_DRIFT = "ZHJpZnQ=";

export function pick<T>(items: readonly T[], index: number): T | undefined {
  return items[index % items.length];
}

/** Edits an object and describes the edit, if one was possible. `isOurs` says whether the reconciler wrote a field. */
export function drift(
  client: Client,
  object: ApiObject,
  { edit, field }: Drift,
  isOurs: (path: Path) => boolean,
): string | undefined {
  const name = describe(refOf(object));
  if (edit === "delete") {
    client.delete(object, { propagationPolicy: "Background" });
    return `deletes ${name}`;
  }
  if (edit === "annotate") {
    client.patch(object, { metadata: { annotations: { [OTHERS_ANNOTATION]: "mine" } } }, AS_OTHERS);
    return `annotates ${name}`;
  }
  const { apiVersion: _, kind: __, metadata: ___, status: ____, ...content } = object;
  const fits = (value: Json): boolean =>
    edit === "reverse" ? isList(value) && value.length > 1 : typeof value !== "object";
  const chosen = pick(
    [...valuesIn(content, [])].filter(([path, value]) => fits(value) && isOurs(path)),
    field,
  );
  if (chosen === undefined) return undefined;
  const [path, value] = chosen;
  const next = edit === "remove" ? undefined : isSecret(object) ? BASE64_OF_DRIFT : altered(value);
  client.update(withValues(object, [[path, next]]), AS_OTHERS);
  return `${edit}s ${formatPath(path)} of ${name}`;
}

function altered(value: Json): Json {
  if (isList(value)) return value.toReversed();
  return typeof value === "string" ? `${value}x` : typeof value === "number" ? value + 1 : value === false;
}

function* valuesIn(value: Json | undefined, path: Path): Generator<readonly [Path, Json]> {
  if (value === undefined) return;
  if (path.length > 0) yield [path, value];
  if (isList(value)) for (const [index, item] of value.entries()) yield* valuesIn(item, [...path, index]);
  else if (isObject(value)) for (const key in value) yield* valuesIn(value[key], [...path, key]);
}

/** A copy under another name, with its labels and annotations, as the control plane makes Endpoints from a Service. */
export function lookAlike(client: Client, { metadata, status: _, ...content }: ApiObject): ApiObject {
  const { name, namespace, labels, annotations } = metadata;
  return client.create({ ...content, metadata: { name: `${name}-copy`, namespace, labels, annotations } }, AS_OTHERS);
}
