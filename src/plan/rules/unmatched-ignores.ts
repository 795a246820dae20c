import { unmatchedPaths } from "../../diff/ignore.js";
import { IGNORE } from "../../model/format.js";
import { NONE } from "../../model/json/json.js";
import { targetOf } from "../input/member.js";
import { listed } from "../tasks/problems.js";
import { result } from "../tasks/result.js";
import type { MemberRule } from "./facts.js";

/** A misspelt path would leave the field that was meant under our control, and nobody would know. */
export const unmatchedIgnores: MemberRule = (member) => {
  const paths =
    member.manifest.metadata.annotations?.[IGNORE] === undefined
      ? NONE
      : unmatchedPaths(member.manifest, member.type.schema);
  if (paths.length === 0) return result();
  const cause = `its annotation ${IGNORE} lists ${listed(paths)}, which matches nothing in its manifest`;
  const remedy = "Correct the path, or remove it. A field that the manifest does not set is left alone anyway.";
  return result({ notes: [{ code: "ignores-nothing", target: targetOf(member), cause, remedy }] });
};
