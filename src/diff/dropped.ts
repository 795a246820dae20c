// The fields that were sent and that the server did not store.
import { childPath, isList, isObject, own, stringAt, type Json } from "../model/json/json.js";

/** A zero value is not missed, because Go leaves most of them out. */
export function droppedFields(sent: Json | undefined, stored: Json | undefined, path = ""): string[] {
  // We write these ourselves, and `compare` checks them.
  if (path === "metadata.ownerReferences") return [];
  if (isObject(sent))
    return Object.entries(sent).flatMap(([key, value]) =>
      droppedFields(value, isObject(stored) ? own(stored, key) : undefined, childPath(path, key)),
    );
  if (!isList(sent)) return sent && stored === undefined ? [path] : [];
  const items = isList(stored) ? stored : [];
  if (items.length < sent.length) return [path];
  // Admission may add items and reorder them, so an item is whole if any stored one has all of its fields.
  return sent.flatMap((item, index) => {
    const name = stringAt(item, "name");
    const missing = (other: Json | undefined): string[] => droppedFields(item, other, childPath(path, index));
    const inPlace = missing(items[index]);
    if (inPlace.length === 0) return [];
    const alike = items.filter((other) => stringAt(other, "name") === name).map(missing);
    return alike.find((each) => each.length === 0) ?? alike[0] ?? inPlace;
  });
}

/** Hot loop: a stricter and quicker test. If it passes, `droppedFields` finds nothing. */
export function isStoredInPlace(sent: Json | undefined, stored: Json | undefined): boolean {
  if (typeof sent !== "object" || sent === null) return !sent || stored !== undefined;
  if (isList(sent)) {
    if (!isList(stored) || stored.length < sent.length) return sent.length === 0;
    for (let index = 0; index < sent.length; index++) if (!isStoredInPlace(sent[index], stored[index])) return false;
    return true;
  }
  for (const key in sent) if (!isStoredInPlace(sent[key], isObject(stored) ? stored[key] : undefined)) return false;
  return true;
}
