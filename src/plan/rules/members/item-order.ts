// The order of a pod template's containers, variables and volumes is part of its revision.
import { mapValues } from "../../../model/json/copy.js";
import { isEmpty, isList, isObject, own, stringAt, type Json, type JsonObject } from "../../../model/json/json.js";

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
