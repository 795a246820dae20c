// A lagging cache would put an old stamp back and restart the pods, so a stamp's sources are checked before it changes.
import { isLeft } from "fp-ts/lib/Either.js";
import { equal, NONE, valueAt } from "../../../model/json/json.js";
import type { Member } from "../../input/member.js";
import type { PlacedStamp } from "../../input/stamps.js";
import { observe } from "../../tasks/observation.js";
import { result } from "../../tasks/result.js";
import { hasSteps } from "../../tasks/task.js";
import type { Facts, MemberRule } from "../facts.js";
import { textOf } from "./assumed-stamps.js";
import { stampValues } from "./stamps.js";

export const stampSources: MemberRule = (workload, facts) => {
  const { desired, writes, deletes, view } = facts;
  const write = desired.stamps === undefined || workload.stored === undefined ? undefined : writes.get(workload);
  if (write === undefined || !hasSteps(write)) return result();
  const observed = (facts.stampsOf(workload) ?? NONE)
    .filter((stamp) => changes(stamp, workload, facts))
    .flatMap(({ sources }) => sources)
    // A write or a delete has a precondition of its own.
    .filter((source) => !writes.has(source) && !deletes.has(source))
    .flatMap((source) => observe(source, [view.held(source) ?? NONE].flat(), view));
  return result({ observed });
};

function changes({ paths }: PlacedStamp, workload: Member, facts: Facts): boolean {
  const values = stampValues(workload, facts);
  if (isLeft(values)) return false;
  return values.right.some(
    (value) => paths.some((path) => equal(path, value.path)) && textOf(value) !== valueAt(workload.stored, value.path),
  );
}
