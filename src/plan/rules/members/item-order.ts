// The order of a pod template's containers, variables and volumes is part of its revision.
import { mapValues } from "../../../model/json/copy.js";
import { withValues } from "../../../model/json/edit.js";
import {
  equal,
  isEmpty,
  isList,
  isObject,
  objectAt,
  own,
  stringAt,
  valueAt,
  type Json,
  type JsonObject,
} from "../../../model/json/json.js";
import type { Member } from "../../input/member.js";
import { podTemplatePath } from "../../input/well-known.js";

const nameOf = (item: Json | undefined): string | undefined => stringAt(item, "mountPath") ?? stringAt(item, "name");

/** Only the names of the items in each list, in their order. */
export function namesIn(value: JsonObject): JsonObject {
  const entries = Object.entries(value).flatMap(([key, child]): [string, Json][] => {
    if (isObject(child)) {
      const names = namesIn(child);
      return isEmpty(names) ? [] : [[key, names]];
    }
    if (!isList(child) || child.length === 0 || !child.every((item) => nameOf(item) !== undefined)) return [];
    return [[key, child.filter(isObject).map((item) => ({ ...namesIn(item), name: nameOf(item) }))]];
  });
  return Object.fromEntries(entries);
}

/** `names` comes from `namesIn`. A list that has an item which is not among them stays as it is. */
export function inOrderOf(value: Json, names: Json | undefined): Json {
  if (isObject(value) && isObject(names)) return mapValues(value, (child, key) => inOrderOf(child, own(names, key)));
  if (!isList(value) || !isList(names)) return value;
  const placeOf = (item: Json): number => names.findIndex((each) => nameOf(each) === nameOf(item));
  const items = value.map((item) => inOrderOf(item, names[placeOf(item)]));
  return items.some((item) => placeOf(item) < 0)
    ? items
    : items.toSorted((one, other) => placeOf(one) - placeOf(other));
}

/**
 * Nothing says in which order the items of different fragments go, so a running workload keeps the order that it has. It
 * does not if some fragment wants its own items in another order.
 */
export function withLiveOrder(member: Member): Member {
  const { fragments, manifest, stored, type } = member;
  const path = fragments && stored && podTemplatePath(manifest, type);
  if (!fragments || !path?.length) return member;
  const names = namesIn(objectAt(stored, ...path) ?? {});
  const [merged = null, ...parts] = [manifest, ...fragments].map((each) => valueAt(each, path) ?? null);
  if (!parts.every((part) => equal(inOrderOf(part, names), part))) return member;
  return { ...member, manifest: withValues(manifest, [[path, inOrderOf(merged, names)]]) };
}
