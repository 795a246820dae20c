// What differs between equal runs of a program, such as passwords, start times and random names. It is learnt, not declared.
import { formatPath, stringAt, valueAt, type Json, type Path } from "../../../model/json/json.js";
import { isSecret, type ApiObject } from "../../../model/object.js";
import { isChatter } from "../../laws/by-design.js";
import { differences, type Difference } from "../../laws/differences.js";
import { keyOfObject, type World } from "../../laws/world.js";

/** The objects of two worlds that play one role. A role whose name is generated ends in `*`, and may have many. */
export interface Cast {
  readonly role: string;
  readonly left: readonly ApiObject[];
  readonly right: readonly ApiObject[];
}

/** A difference, with a name for its field that holds in every run. */
export interface Placed extends Difference {
  readonly place: string;
}

const WHOLE = "";
const PART = /[^\s,{}][^\n,{}]*/g;
const DAY_MS = 86_400_000;

export const isGenerated = (role: string): boolean => role.endsWith("*");

export function isTime(value: Json | undefined): boolean {
  if (typeof value === "string" && /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d/.test(value)) return true;
  const number = typeof value === "number" || typeof value === "string" ? Number(value) : Number.NaN;
  return [1000, 1, 1e-3, 1e-6].some((unit) => Math.abs(number * unit - Date.now()) < DAY_MS);
}

export class Likeness {
  /** The roles of what the program makes for itself, with no owner. */
  readonly startUp = new Set<string>();
  /** For each place, how the parts that vary in its text begin. */
  readonly #varying = new Map<string, Set<string>>();
  /** The places that only one of two equal runs had. */
  readonly #optional = new Set<string>();
  readonly #stems = new Set<string>();
  readonly #stableKeys = new Set<string>();
  /** Gives a second owner's objects the roles of the first owner's. */
  readonly #asFirstOwner: (role: string) => string;

  constructor(asFirstOwner: (role: string) => string) {
    this.#asFirstOwner = asFirstOwner;
  }

  get hasRandomNames(): boolean {
    return this.#stems.size > 0;
  }

  get varying(): string[] {
    return [...this.#varying.keys()];
  }

  roleOf(object: ApiObject): string {
    const [key, { name, generateName }] = [keyOfObject(object), object.metadata];
    if (typeof generateName === "string" && generateName !== "") return `${key.slice(0, -name.length)}${generateName}*`;
    // A Job runs once, so its name tends to say which run it is.
    if (object.kind === "Job" && /-[a-z]*\d[a-z\d]*$/.test(name)) return key.replace(/[a-z\d]+$/, "*");
    const stem = [...this.#stems].find((each) => this.#asFirstOwner(key).startsWith(each));
    return stem === undefined || this.#stableKeys.has(this.#asFirstOwner(key)) ? key : `${stem}*`;
  }

  /** Leaves out what the cluster's controllers made, which follows from the rest. */
  casts<Spec>(one: World<Spec>, other: World<Spec>): Cast[] {
    const casts = new Map<string, { role: string; left: ApiObject[]; right: ApiObject[] }>();
    for (const [side, world] of [["left", one] as const, ["right", other] as const])
      for (const object of world.cluster.list()) {
        if (isChatter(object) || world.origins.get(keyOfObject(object))?.by === "controller") continue;
        const role = this.roleOf(object);
        if (!casts.has(role)) casts.set(role, { role, left: [], right: [] });
        casts.get(role)?.[side].push(object);
      }
    return [...casts.values()];
  }

  /** The differences that equal runs do not have. `uids` maps those on the left to those on the right. */
  differences(left: ApiObject, right: ApiObject, uids: ReadonlyMap<string, string>): Placed[] {
    return this.allDifferences(left, right, uids).filter((each) => !this.varies(each, left));
  }

  allDifferences(left: ApiObject, right: ApiObject, uids: ReadonlyMap<string, string>): Placed[] {
    if (left === right) return [];
    const [name, otherName] = [left.metadata.name, right.metadata.name];
    // A generated name recurs in the object's own labels.
    const renamed = name === otherName ? left : (JSON.parse(JSON.stringify(left).split(name).join(otherName)) as Json);
    return Array.from(differences({ path: [], value: renamed }, { path: [], value: right }, uids), (difference) => {
      const [object, { path }] =
        difference.left.value === undefined ? [right, difference.right] : [left, difference.left];
      return { ...difference, place: this.placeOf(object, path) };
    });
  }

  /** An item of a list goes by its name, since its position may change. */
  placeOf(object: ApiObject, path: Path): string {
    const named = path.map((segment, index) => {
      const item = valueAt(object, path.slice(0, index + 1));
      return typeof segment === "string" ? segment : (stringAt(item, "name") ?? stringAt(item, "type") ?? 0);
    });
    return `${this.#asFirstOwner(this.roleOf(object))} ${formatPath(named)}`;
  }

  varies({ left, right, place }: Placed, object: ApiObject): boolean {
    if (isTime(left.value) && isTime(right.value)) return true;
    // A password may have any value, but it has to be there.
    if (left.value === undefined && isSecret(object) && left.path[0] === "data" && !this.#optional.has(place))
      return false;
    const starts = [...(this.#varying.get(place) ?? [])];
    if (starts.includes(WHOLE)) return true;
    if ([left, right].some(({ value }) => value !== undefined && typeof value !== "string")) return false;
    // Text that is written from a map has its lines in any order.
    const [one, other] = [left, right].map(({ value }) =>
      partsOf(value, object)
        .filter((part) => !starts.some((start) => part.startsWith(start)))
        .toSorted(),
    );
    return (starts.length > 0 || (one ?? []).length > 1) && String(one) === String(other);
  }

  variesAt(place: string): boolean {
    return this.#varying.has(place);
  }

  isOptional(place: string): boolean {
    return this.#optional.has(place);
  }

  /** How the generated lines at a place begin. An empty start stands for the whole text. */
  startsAt(place: string): string[] {
    const starts = this.#varying.get(place) ?? new Set();
    return starts.has(WHOLE) ? [WHOLE] : [...starts];
  }

  /** What a text has after one of those starts, without quotes. */
  partAfter(start: string, text: string): string {
    if (start === WHOLE) return text.trim();
    const lines = (text.match(PART) ?? []).filter((part) => part.startsWith(start));
    return lines.map((line) => line.slice(start.length).replaceAll(/^[\s"']+|[\s"';]+$/g, "")).join("");
  }

  noteVarying(place: string, starts: readonly string[] = [WHOLE]): void {
    this.#varying.set(place, new Set([...(this.#varying.get(place) ?? []), ...starts]));
  }

  /** From two worlds in which the same has happened. */
  learnNames<Spec>(one: World<Spec>, other: World<Spec>): void {
    const casts = this.casts(one, other).filter(({ role }) => !isGenerated(role));
    for (const { role, left, right } of casts) if (left.length === right.length) this.#stableKeys.add(role);
    const onlyOn = (side: "left" | "right"): string[] =>
      casts.flatMap((cast) => (cast[side].length > cast.left.length + cast.right.length - 1 ? cast.role : []));
    for (const key of onlyOn("left")) {
      const [stem = ""] = onlyOn("right")
        .map((each) => commonStem(key, each))
        .toSorted((a, b) => b.length - a.length);
      if (stem.length > key.lastIndexOf("/")) this.#stems.add(stem);
    }
  }

  /** From two worlds that should be the same. */
  learnFields<Spec>(one: World<Spec>, other: World<Spec>): void {
    const casts = this.casts(one, other);
    const uids = uidsOf(casts);
    for (const cast of casts)
      for (const [index, object] of cast.left.entries())
        for (const difference of this.allDifferences(object, cast.right[index] ?? object, uids)) {
          const { left, right, place } = difference;
          if (left.value === undefined || right.value === undefined) this.#optional.add(place);
          if (!this.varies(difference, object)) this.noteVarying(place, varyingStarts(difference, object));
        }
  }

  /** Whether two installs are the same in all but the owner's own manifest. */
  areAlike<Spec>(one: World<Spec>, other: World<Spec>, owner: string): boolean {
    const casts = this.casts(one, other);
    const uids = uidsOf(casts);
    const counts = ({ left }: Placed, role: string): boolean => role !== owner || left.path[0] === "status";
    return casts.every(
      ({ role, left, right }) =>
        (left.length === right.length || (this.startUp.has(role) && isGenerated(role))) &&
        left.every(
          (object, index) => !this.differences(object, right[index] ?? object, uids).some((each) => counts(each, role)),
        ),
    );
  }
}

export function uidsOf(casts: readonly Cast[]): Map<string, string> {
  const pairs = casts.flatMap(({ left, right }) => left.map((object, index) => [object, right[index]] as const));
  return new Map(pairs.map(([left, right]) => [left.metadata.uid ?? "", right?.metadata.uid ?? ""]));
}

/** Up to the last separator that two keys share. */
function commonStem(one: string, other: string): string {
  let length = 0;
  while (length < one.length && one[length] === other[length]) length++;
  return one.slice(0, length).replace(/[a-z\d]*$/i, "");
}

export function textOf(value: Json | undefined, object: ApiObject): string {
  const text = typeof value === "string" ? value : "";
  return isSecret(object) && /^[\w+/]*=*$/.test(text) ? Buffer.from(text, "base64").toString() : text;
}

function partsOf(value: Json | undefined, object: ApiObject): string[] {
  return textOf(value, object).match(PART) ?? [];
}

/** A file with one random line is still compared in its other lines. Such a line is known by its key. */
function varyingStarts({ left, right }: Difference, object: ApiObject): string[] {
  const [one, other] = [partsOf(left.value, object), partsOf(right.value, object)];
  const startsOf = (parts: readonly string[], others: readonly string[]): string[] =>
    parts.filter((part) => !others.includes(part)).map((part) => /^[^=:]*[=:](?=[^=])/.exec(part)?.[0] ?? WHOLE);
  const [starts, otherStarts] = [startsOf(one, other), startsOf(other, one)];
  const all = [...starts, ...otherStarts];
  const isOneSided = left.value === undefined || right.value === undefined;
  return all.length > 0 && (isOneSided || starts.every((start) => otherStarts.includes(start))) ? all : [WHOLE];
}
