// A lagging cache would put an old stamp back and restart the pods, so a stamp's sources are checked before it changes.
import { isLeft } from "fp-ts/lib/Either.js";
import { equal, NONE, valueAt } from "../../../model/json/json.js";
import { observe } from "../../tasks/observation.js";
import { result } from "../../tasks/result.js";
import { hasSteps } from "../../tasks/task.js";
import type { MemberRule } from "../facts.js";
import { textOf } from "./assumed-stamps.js";
import { stampValues } from "./stamps.js";

export const stampSources: MemberRule = (workload, facts) => {
  const { desired, writes, deletes, view } = facts;
  const write = desired.stamps === undefined || workload.stored === undefined ? undefined : writes.get(workload);
  if (write === undefined || !hasSteps(write)) return result();
  const values = stampValues(workload, facts);
  if (isLeft(values)) return result();
  const changed = values.right.filter((value) => textOf(value) !== valueAt(workload.stored, value.path));
  const observed = (facts.stampsOf(workload) ?? NONE)
    .filter(({ paths }) => paths.some((path) => changed.some((value) => equal(path, value.path))))
    .flatMap(({ sources }) => sources)
    // A write or a delete has a precondition of its own.
    .filter((source) => !writes.has(source) && !deletes.has(source))
    .flatMap((source) => observe(source, [view.held(source) ?? NONE].flat(), view));
  return result({ observed });
};
