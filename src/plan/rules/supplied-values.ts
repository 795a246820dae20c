import { NONE } from "../../model/json/json.js";
import { isTerminating } from "../../model/object.js";
import { remember, type Recording } from "../tasks/recording.js";
import { result } from "../tasks/result.js";
import { rendersNothing } from "./empty-render.js";
import type { SetRule } from "./facts.js";

/** The owner records which values the user has supplied, so that none is generated while such a Secret is missing. */
export const suppliedValues: SetRule = (facts) => {
  const { derived, owner } = facts;
  const recorded = owner.records.supplied;
  if (derived.supplied.length + recorded.length === 0) return result();
  // `derive` may have returned before it came to the value.
  const isPartial =
    derived.foundUnready ||
    derived.foundMissing ||
    derived.awaitedCalls.length > 0 ||
    isTerminating(owner.object) ||
    rendersNothing(facts);
  const whileInDoubt: Recording = ({ blocked }) =>
    remember({ supplied: isPartial || blocked.length > 0 ? recorded : NONE });
  return result({ records: [remember({ supplied: derived.supplied }), whileInDoubt] });
};
