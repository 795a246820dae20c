// An owner that goes in the middle of a replacement takes its records with it. If the pods stay, they get a copy of the
// records that concern them, so that a new owner can finish the replacement.
import { NONE } from "../../../model/json/json.js";
import type { ApiObject, Labels } from "../../../model/object.js";
import { RECORDS, type Records } from "../../../model/record-table.js";
import { keyOf } from "../../../model/ref.js";
import type { Context } from "../../input/context.js";
import type { Member } from "../../input/member.js";
import { podsReadOnce } from "../workloads.js";
import { isStatefulSet } from "./stateful-sets.js";

type OfReplacement = Pick<Records, "replacing" | "assumed">;

export function recordsAbout(key: string, { replacing, assumed }: OfReplacement): OfReplacement {
  return { replacing: replacing.filter((each) => each.key === key), assumed: assumed.filter(([each]) => each === key) };
}

export function asAnnotations({ replacing, assumed }: OfReplacement): Labels {
  return {
    [RECORDS.replacing.annotation]: RECORDS.replacing.write(replacing) ?? "",
    [RECORDS.assumed.annotation]: RECORDS.assumed.write(assumed) ?? "",
  };
}

/** The owner's records of this member, or else those that an earlier owner has left on its pods. */
export function recordsFor(member: Member, { owner, view }: Context): OfReplacement {
  const own = recordsAbout(keyOf(member), owner.records);
  if (own.replacing.length > 0 || member.stored !== undefined || !isStatefulSet(member)) return own;
  const left = podsReadOnce(member, view).map((pod) => recordsAbout(keyOf(member), readFrom(pod)));
  // A pod without the copy was made later, so that replacement is over.
  const [first] = left.every(({ replacing }) => replacing.length > 0) ? left : NONE;
  return first === undefined ? own : { ...first, ...(own.assumed.length > 0 && { assumed: own.assumed }) };
}

function readFrom({ metadata: { annotations = {} } }: ApiObject): OfReplacement {
  return {
    replacing: RECORDS.replacing.read(annotations[RECORDS.replacing.annotation] ?? "") ?? NONE,
    assumed: RECORDS.assumed.read(annotations[RECORDS.assumed.annotation] ?? "") ?? NONE,
  };
}
