// What the server assigns differs between installs, so it is not compared. Its copies still have to be up to date.
import { formatPath } from "../../../model/json/json.js";
import { keyOfObject, type World } from "../../laws/world.js";
import type { Likeness } from "./likeness.js";
import { EARLIER, nameOf, valuesIn, type Held, type IsExempt } from "./ties.js";

const OF_A_SERVICE = /^spec\.(?:clusterIP|healthCheckNodePort|ports\[\d+\]\.nodePort)$/;
const OF_AN_EVENT = /creat|message|history/i;

/** A sentence about a field that holds an address, a node port or a uid in every install, and lacks it in `actual`. */
export function staleCopy<Spec>(
  actual: World<Spec>,
  expected: World<Spec>,
  installs: readonly World<Spec>[],
  likeness: Likeness,
  isExempt: IsExempt,
): string | undefined {
  const read = (world: World<Spec>): { values: Map<string, Held[]>; sources: Map<string, Held> } => {
    const values = valuesIn(world, likeness);
    return { values, sources: assignedIn(world, values, likeness) };
  };
  const wanted = read(expected);
  for (const [source, value] of wanted.sources)
    for (const [place, fields] of wanted.values) {
      const copy = fields.find((each) => each.object !== value.object && holds(each, value));
      if (copy === undefined) continue;
      const role = likeness.roleOf(copy.object);
      if (likeness.startUp.has(role) || [EARLIER, OF_AN_EVENT].some((name) => name.test(place.slice(role.length))))
        continue;
      const found = read(actual);
      const now = found.sources.get(source);
      if (!now || !actual.cluster.get(copy.object) || found.values.get(place)?.some((each) => holds(each, now)))
        continue;
      if ([copy, now].some(({ object, path }) => isExempt(object, formatPath(path)))) continue;
      const pairs = installs.map(read).flatMap(({ sources, values }) => {
        const [original, copies] = [sources.get(source), values.get(place)];
        return original && copies ? { text: original.text, agrees: copies.some((each) => holds(each, original)) } : [];
      });
      // A constant may equal one assigned value by chance, but not two.
      if (new Set(pairs.map(({ text }) => text)).size > 1 && pairs.every(({ agrees }) => agrees))
        return `${nameOf(copy)} does not hold ${nameOf(now)}, which is ${now.text}. In every fresh install it does.`;
    }
  return undefined;
}

/** The owner's uid is left out, since data that outlives an owner may rightly keep it as an id. */
function assignedIn<Spec>(
  { origins }: World<Spec>,
  values: ReadonlyMap<string, readonly Held[]>,
  likeness: Likeness,
): Map<string, Held> {
  const assigned = new Map<string, Held>();
  for (const [place, [held, ...more]] of values) {
    if (held === undefined || more.length > 0) continue;
    const { object, path, text } = held;
    if (origins.get(keyOfObject(object))?.by !== "reconciler") continue;
    if (object.kind === "Service" && OF_A_SERVICE.test(formatPath(path)) && /\d/.test(text)) assigned.set(place, held);
    const { uid } = object.metadata;
    if (path[0] === "kind" && uid)
      assigned.set(`${likeness.roleOf(object)} uid`, { object, path: ["metadata", "uid"], text: uid });
  }
  return assigned;
}

/** As a whole, since 10.96.0.12 is no copy of 10.96.0.1. */
const holds = (copy: Held, { text }: Held): boolean =>
  copy.text.includes(text) && new RegExp(String.raw`(?<!\d)${text.replaceAll(".", "\\.")}(?!\d)`).test(copy.text);
