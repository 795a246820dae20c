import { Immer } from "immer";
import { isList, isObject, own, put, type Json, type JsonObject, type MutableJsonObject, type Path } from "./json.js";

/** The default instance would freeze the parts of the result that the caller still owns. */
export const { produce } = new Immer({ autoFreeze: false });

/** A copy of `root` with values set at paths, sharing the rest. Missing maps are made; `undefined` removes a key. */
export function withValues<T extends JsonObject>(root: T, values: readonly (readonly [Path, Json | undefined])[]): T {
  if (values.length === 0) return root;
  const edit = (draft: object): void => {
    for (const [path, value] of values) assign(draft as MutableJsonObject, path, value);
  };
  if (!values.some(([path]) => path.includes("__proto__"))) return produce<object>(root, edit) as T;
  // immer's drafts cannot take a key of that name.
  const copy = structuredClone(root);
  edit(copy);
  return copy;
}

function assign(root: MutableJsonObject, path: Path, value: Json | undefined): void {
  let parent = root;
  for (const [index, segment] of path.slice(0, -1).entries()) {
    const child = own(parent, String(segment));
    if (!isObject(child) && !(isList(child) && typeof path[index + 1] === "number")) {
      if (value === undefined) return;
      put(parent, String(segment), {});
    }
    parent = parent[segment] as MutableJsonObject;
  }
  const key = String(path.at(-1));
  if (value === undefined) delete parent[key];
  else put(parent, key, value);
}
