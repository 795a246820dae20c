// Compares two objects, ignoring what differs between any two clusters, such as uids and times.
import { isList, isObject, own, stringAt, type Json, type Path } from "../../model/json/json.js";

/** One value that differs. The two paths are the same but for positions in lists. */
export interface Difference {
  readonly left: Side;
  readonly right: Side;
}

interface Side {
  readonly path: Path;
  readonly value: Json | undefined;
}

/** Handed out by the server, or counted over an object's life. */
const ALLOCATED = new Set(["observedGeneration", "clusterIP", "clusterIPs", "nodePort", "healthCheckNodePort"]);
const BOOKKEEPING = new Set(["uid", "resourceVersion", "generation", "managedFields"]);
const TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d/;
const UID_OR_VERSION = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|\d+/g;

/**
 * `counterparts` maps the uids and resourceVersions on the left to those of the same objects on the right. The order of a list
 * does not count, since entries that were added at different times stay where they are.
 */
export function* differences(
  left: Side,
  right: Side,
  counterparts: ReadonlyMap<string, string>,
): Generator<Difference> {
  const [a, b] = [left.value, right.value];
  if (a === b) return;
  if ((isObject(a) || a === undefined) && (isObject(b) || b === undefined)) {
    const isMetadata = left.path.length === 1 && left.path[0] === "metadata";
    for (const key of new Set([...Object.keys(a ?? {}), ...Object.keys(b ?? {})])) {
      if (ALLOCATED.has(key) || (isMetadata && BOOKKEEPING.has(key))) continue;
      yield* differences(below(left, key, own(a, key)), below(right, key, own(b, key)), counterparts);
    }
  } else if ((isList(a) || a === undefined) && (isList(b) || b === undefined)) {
    const itemsOf = (side: Side, items: readonly Json[] = []): Side[] =>
      items.map((item, index) => below(side, index, item));
    yield* listDifferences(itemsOf(left, a), itemsOf(right, b), counterparts);
  } else if (typeof a !== "string" || typeof b !== "string" || !isSameText(a, b, counterparts)) yield { left, right };
}

function below({ path }: Side, segment: string | number, value: Json | undefined): Side {
  return { path: [...path, segment], value };
}

function isSameText(left: string, right: string, counterparts: ReadonlyMap<string, string>): boolean {
  if (TIME.test(left) && TIME.test(right)) return true;
  return left.replaceAll(UID_OR_VERSION, (token) => counterparts.get(token) ?? token) === right;
}

function* listDifferences(
  lefts: Side[],
  rights: Side[],
  counterparts: ReadonlyMap<string, string>,
): Generator<Difference> {
  const take = (fits: (right: Side) => boolean): Side | undefined => {
    const index = rights.findIndex(fits);
    return index < 0 ? undefined : rights.splice(index, 1)[0];
  };
  const nameOf = ({ value }: Side): string | undefined => stringAt(value, "name") ?? stringAt(value, "type");
  const unmatched = lefts.filter(
    (left) => !take((right) => differences(left, right, counterparts).next().done === true),
  );
  for (const left of unmatched) {
    const namesake = take((right) => nameOf(left) !== undefined && nameOf(right) === nameOf(left));
    if (namesake === undefined) yield { left, right: { path: left.path, value: undefined } };
    else yield* differences(left, namesake, counterparts);
  }
  for (const right of rights) yield { left: { path: right.path, value: undefined }, right };
}
