// Hot loop: lets a stamped member take the shortcut of at-rest.ts. What its stamps should be is not known yet, so it is
// compared with those that it has. test/property/at-rest.long.test.ts checks that every plan is the same without this.
import { isString } from "fp-ts/lib/string.js";
import { cachedByObject } from "../../model/cache.js";
import { isPlain } from "../../model/decode/wire.js";
import type { Stamp } from "../../model/desired.js";
import { ASSUMED_PREFIX } from "../../model/format.js";
import { extensible } from "../../model/json/copy.js";
import {
  isEmpty,
  isObject,
  NONE,
  objectAt,
  own,
  put,
  type Json,
  type MutableJsonObject,
  type Path,
} from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import { areSame } from "../../model/order.js";
import type { Binding } from "../../model/step.js";
import { isAtRest, type Existing } from "./at-rest.js";
import type { Context } from "./context.js";
import { podTemplatePath } from "./well-known.js";

export interface LiveStamp {
  readonly path: Path;
  readonly value: string;
}

const keysOf = cachedByObject((stamps: readonly Stamp[]) => new Set(stamps.map(({ key }) => key)));

/** The stamps of `existing`, if it is at rest with them. */
export function stampsAtRest(
  manifest: ApiObject,
  existing: Existing,
  context: Context,
): readonly LiveStamp[] | undefined {
  if (isAtRest(manifest, existing, context)) return NONE;
  const stamps = context.desired.stamps === undefined ? NONE : stampsOn(existing, keysOf(context.desired.stamps));
  let stamped: Json | undefined = manifest;
  for (const { path, value } of stamps) stamped &&= withAdded(stamped, path, value);
  return stamps.length > 0 && stamped && isAtRest(stamped as ApiObject, existing, context) ? stamps : undefined;
}

/** Whether the values that a member's stamps should have are these very ones. */
export function areLive(wanted: readonly Binding[], live: readonly LiveStamp[]): boolean {
  const isWanted = ({ path, value }: LiveStamp): boolean =>
    wanted.some(
      (each) => !each.hashed && each.parts.every(isString) && each.parts.join("") === value && areSame(each.path, path),
    );
  return wanted.length === live.length && live.every(isWanted);
}

function stampsOn({ live, type }: Existing, keys: ReadonlySet<string>): LiveStamp[] {
  const pod = podTemplatePath(live, type);
  const places = pod?.length
    ? [
        [...pod, "metadata", "annotations"],
        [...pod, "metadata", "labels"],
      ]
    : [];
  const found: LiveStamp[] = [];
  for (const place of [["metadata", "annotations"], ...places]) {
    const map = objectAt(live, ...place);
    for (const key in map) {
      const value = map[key];
      if (typeof value === "string" && (keys.has(key) || key.startsWith(ASSUMED_PREFIX)))
        found.push({ path: [...place, key], value });
    }
  }
  return found;
}

/** Nothing if the copy would hide something that cleaning changes: an empty map, an instance, or a value at that path. */
function withAdded(holder: Json | undefined, [key, ...rest]: Path, value: string): Json | undefined {
  if (key === undefined) return holder === undefined ? value : undefined;
  if (holder !== undefined && (!isObject(holder) || !isPlain(holder) || isEmpty(holder))) return undefined;
  const copy: MutableJsonObject = extensible(holder);
  const child = own(copy, String(key));
  const added = child === undefined && key in copy ? undefined : withAdded(child, rest, value);
  put(copy, String(key), added);
  return added === undefined ? undefined : copy;
}
