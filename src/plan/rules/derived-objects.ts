import { NONE } from "../../model/json/json.js";
import { result } from "../tasks/result.js";
import type { SetRule } from "./facts.js";

/** The plan rests on what `derive` has read, and is incomplete while `derive` lacks an answer. */
export const derivedObjects: SetRule = ({ derived: { unknown, observed } }) =>
  result({ problems: unknown === undefined ? NONE : [{ id: "derive", problem: unknown }], observed });
