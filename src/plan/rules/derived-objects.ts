import { result } from "../tasks/result.js";
import type { SetRule } from "./facts.js";

/** The plan rests on what `derive` has read, and is incomplete while `derive` lacks an answer or a rotation has to wait. */
export const derivedObjects: SetRule = ({ derived: { unknown, observed, problems, notes } }) =>
  result({ problems: (unknown ? [unknown] : problems).map((problem) => ({ id: "derive", problem })), observed, notes });
