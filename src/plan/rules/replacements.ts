import { NONE } from "../../model/json/json.js";
import { isTerminating } from "../../model/object.js";
import { parseKey } from "../../model/ref.js";
import { remember } from "../tasks/recording.js";
import { result } from "../tasks/result.js";
import { rendersNothing } from "./empty-render.js";
import type { SetRule } from "./facts.js";

/** What a replacement takes over stays on record until the new object is there, even while no plan would create it. */
export const unfinishedReplacements: SetRule = (facts) => {
  const { owner, view, wanted } = facts;
  const isUnfinished = (key: string): boolean => {
    const identity = parseKey(key);
    const live = identity && view.held(identity);
    return (
      identity !== undefined &&
      (live === undefined || isTerminating(live)) &&
      (wanted.has(identity) || rendersNothing(facts) || facts.derived.unknown !== undefined)
    );
  };
  const replacing = owner.records.replacing.filter(({ key }) => isUnfinished(key));
  return result({ records: replacing.length === 0 ? NONE : [remember({ replacing })] });
};
