// A generated value differs between installs, so it is not compared. Its copies within one cluster still have to agree.
import { unescape } from "node:querystring";
import { formatPath, isList, isObject, valueAt, type Json, type Path } from "../../../model/json/json.js";
import { isSecret, type ApiObject } from "../../../model/object.js";
import { describe, refOf } from "../../../model/ref.js";
import { keyOfObject, type World } from "../../laws/world.js";
import { isRecordOfARun } from "./excuses.js";
import { isTime, textOf, type Likeness } from "./likeness.js";

export interface Held {
  readonly object: ApiObject;
  readonly path: Path;
  readonly text: string;
}

export type IsExempt = (object: ApiObject, field: string) => boolean;

type Values = ReadonlyMap<string, Held>;

/** A shorter text may be in another by chance. */
const SHORTEST = 6;
/** A field with such a name keeps an earlier value on purpose. */
export const EARLIER = /(?<![a-z])old|prev|initial|original|first|last(?!ic)|bootstrap/i;
/** Outside a Secret, such a field tells which process or pass wrote it. */
export const OF_THE_WRITER =
  /creat|start|instance|host|leader|holder|writer|trace|request|reconcil|operator|by$|message/i;

/** A sentence about two fields that share a generated value in every install that has both, and do not in `actual`. */
export function brokenTie<Spec>(
  actual: World<Spec>,
  expected: World<Spec>,
  installs: readonly World<Spec>[],
  likeness: Likeness,
  isExempt: IsExempt,
): string | undefined {
  if (likeness.varying.length === 0) return undefined;
  const wanted = [...varyingValuesIn(expected, likeness)];
  const ties = wanted.flatMap(([source, { text }]) =>
    wanted.flatMap(([copy, held]) => (copy !== source && held.text.includes(text) ? { source, copy } : [])),
  );
  const found: Values = ties.length === 0 ? new Map() : varyingValuesIn(actual, likeness);
  let installed: Values[] | undefined;
  for (const { source, copy } of ties) {
    const [one, other] = [found.get(source), found.get(copy)];
    // A bundle may hold an earlier value beside the present one.
    if (!one || !other || other.text.includes(one.text) || one.text.includes(other.text)) continue;
    if ([one, other].some(({ object, path }) => isExempt(object, formatPath(path)))) continue;
    const pairs = (installed ??= installs.map((world) => varyingValuesIn(world, likeness))).flatMap((values) => {
      const [value, holder] = [values.get(source)?.text, values.get(copy)?.text];
      return value === undefined || holder === undefined ? [] : { value, holder };
    });
    if (new Set(pairs.map(({ value }) => value)).size > 1 && pairs.every(({ value, holder }) => holder.includes(value)))
      return `${nameOf(one)} and ${nameOf(other)} hold different values. In every fresh install they share one.`;
  }
  return undefined;
}

export const nameOf = ({ object, path }: Held): string => `${formatPath(path)} of ${describe(refOf(object))}`;

/** The texts and numbers in what the program wrote for the first owner, by place. */
export function valuesIn<Spec>({ cluster, written }: World<Spec>, likeness: Likeness): Map<string, Held[]> {
  const places = new Map<string, Held[]>();
  for (const object of cluster.list()) {
    if (!written.has(keyOfObject(object)) || isRecordOfARun(object)) continue;
    const isSecondOwners = !likeness.placeOf(object, []).startsWith(likeness.roleOf(object));
    for (const [path, value] of isSecondOwners ? [] : leavesIn(object, [])) {
      const place = likeness.placeOf(object, path);
      const text = typeof value === "string" && path[0] === "data" ? textOf(value, object) : String(value);
      // A URL holds a password in its escaped form.
      const plain = text.includes("://") ? unescape(text) : text;
      places.set(place, [...(places.get(place) ?? []), { object, path, text: plain }]);
    }
  }
  return places;
}

/** By place. A place that several values have is left out, since it is not known which is which. */
export function varyingValuesIn<Spec>(world: World<Spec>, likeness: Likeness): Values {
  const places = new Map<string, Held[]>();
  for (const [place, fields] of valuesIn(world, likeness)) {
    for (const { object, path, text } of fields) {
      if (typeof valueAt(object, path) !== "string") continue;
      const role = likeness.roleOf(object);
      const field = place.slice(role.length);
      const isOfWriter = !isSecret(object) && (likeness.startUp.has(role) || OF_THE_WRITER.test(field));
      if (!likeness.variesAt(place) || text.length < SHORTEST || isTime(text) || isOfWriter || EARLIER.test(field))
        continue;
      // The items of a list of arguments have one place, and are told apart by their flags.
      const key = typeof path.at(-1) === "number" ? `${place} ${/^[^=]*=(?=[^=])/.exec(text)?.[0] ?? ""}` : place;
      places.set(key, [...(places.get(key) ?? []), { object, path, text }]);
    }
  }
  return new Map([...places].flatMap(([place, [held, ...more]]) => (held && more.length === 0 ? [[place, held]] : [])));
}

/** Metadata is left out: a label or an annotation may record the pass that last changed its object. */
function leavesIn(value: Json | undefined, path: Path): (readonly [Path, string | number])[] {
  if (typeof value === "string" || typeof value === "number") return [[path, value]];
  if (isList(value)) return value.flatMap((item, index) => leavesIn(item, [...path, index]));
  const entries = isObject(value) ? Object.entries(value) : [];
  return entries.flatMap(([key, each]) => (key === "metadata" ? [] : leavesIn(each, [...path, key])));
}
