// What lies behind a hold that never ends cannot be analysed, and rights that silently lack it would fail only in production.
import type { InputError } from "../../model/decode/input-error.js";
import type { Desired } from "../../model/desired.js";
import { NONE, stringAt, type Json } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import { describe, type Ref } from "../../model/ref.js";
import { branchesOf, heldBy } from "../probing.js";

/** An error for each object that a spec holds whatever the cluster answers, unless another spec gets to an object of its kind. */
export function lastingHolds(specs: readonly Desired[]): readonly InputError[] {
  const surveys = specs.map(({ derive, owner, objects }) => {
    const results = derive ? branchesOf(derive, owner as ApiObject).map(({ returned }) => returned) : NONE;
    const [first = NONE, ...others] = results.map((returned) => returned.flatMap((item) => heldBy(item) ?? NONE));
    const held = first.filter((ref) => others.every((refs) => refs.some((each) => describe(each) === describe(ref))));
    const kinds = [...(objects as readonly Json[]), ...results.flat()].map((item) => stringAt(item, "kind"));
    return { held, reaches: ({ kind }: Ref) => kinds.includes(kind) && !held.some((each) => each.kind === kind) };
  });
  return surveys.flatMap(({ held }, index) =>
    held
      .filter((ref) => !surveys.some(({ reaches }) => reaches(ref)))
      .map((ref) => ({
        code: "invalid",
        at: [`specs[${index}]`],
        object: describe(ref),
        cause: "`derive` holds it for every answer that was tried, so the rights for what follows the hold are unknown",
        remedy: "Add a spec whose `objects` has this object and whatever else follows the hold.",
      })),
  );
}
