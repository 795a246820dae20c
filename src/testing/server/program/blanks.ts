// A generated value may be any text, but it has to be there.
import { formatPath } from "../../../model/json/json.js";
import { isSecret } from "../../../model/object.js";
import type { World } from "../../laws/world.js";
import { isTime, type Likeness } from "./likeness.js";
import { EARLIER, nameOf, OF_THE_WRITER, valuesIn, varyingValuesIn, type Held, type IsExempt } from "./ties.js";

/** A sentence about a generated value, or such a line of a text, that every install fills in and `actual` does not. */
export function blankValue<Spec>(
  actual: World<Spec>,
  expected: World<Spec>,
  installs: readonly World<Spec>[],
  likeness: Likeness,
  isExempt: IsExempt,
): string | undefined {
  if (likeness.varying.length === 0) return undefined;
  const found = valuesIn(actual, likeness);
  for (const [place, held] of varyingValuesIn(expected, likeness)) {
    const { object, path } = held;
    if (path[0] === "status" || likeness.isOptional(place) || likeness.startUp.has(likeness.roleOf(object))) continue;
    if (actual.cluster.get(object) === undefined || isExempt(object, formatPath(path))) continue;
    for (const start of likeness.startsAt(place)) {
      const partOf = (each: Held | undefined): string => likeness.partAfter(start, each?.text ?? "");
      const isRecord = EARLIER.test(start) || (!isSecret(object) && OF_THE_WRITER.test(start)) || isTime(partOf(held));
      if (isRecord || partOf(held) === "" || found.get(place)?.some((each) => partOf(each) !== "")) continue;
      const installed = installs.flatMap((world) => valuesIn(world, likeness).get(place) ?? []).map(partOf);
      if (new Set(installed).size > 1 && !installed.includes(""))
        return `${nameOf(held)} ${start === "" ? "is empty or missing" : "has a line that is empty or missing"}, where every fresh install has a generated value.`;
    }
  }
  return undefined;
}
