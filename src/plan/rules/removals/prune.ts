// Members that are no longer wanted.
import { left } from "fp-ts/lib/Either.js";
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import { setOf } from "../../../model/format.js";
import { NONE } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import type { Problem } from "../../../model/problem.js";
import { identityOf, refOf, sameIdentity } from "../../../model/ref.js";
import type { Context, PlanInput } from "../../input/context.js";
import { isKept } from "../../input/keep.js";
import { byProductsOf } from "../../references/by-products.js";
import { result } from "../../tasks/result.js";
import { isProvenMember } from "../members/claim.js";
import { missingFieldsProblem } from "../members/missing-fields.js";
import { deletion, release, removal, type Removals } from "./removal.js";
import { tearDown } from "./teardown.js";

export function prune(input: PlanInput): Removals {
  const unwanted = unwantedLabelled(input);
  const unjudged = unwanted.flatMap((live) => {
    const problem = missingFieldsProblem(live, input);
    return problem === undefined ? NONE : removal("keep", live, input, () => left(problem));
  });
  const members = unwanted.filter((live) => isProvenMember(live, input));
  const decided = isTerminating(input.owner.object) ? tearDown(members, input) : leave(members, input);
  return { ...decided, tasks: unjudged.concat(decided.tasks) };
}

function unwantedLabelled({ wanted, owner, view }: PlanInput): readonly ApiObject[] {
  const stillWanted = wanted.all.filter(({ atRest, stored }) => atRest || (stored && setOf(stored) === owner.setId));
  if (stillWanted.length === view.countLabelled(owner.setId)) return NONE;
  return view.labelled(owner.setId).filter((live) => {
    const identity = identityOf(live);
    return !wanted.byIdentity.has(identity) && !sameIdentity(identity, owner.identity);
  });
}

function leave(members: readonly ApiObject[], context: Context): Removals {
  const isStaying = (live: ApiObject): boolean =>
    !isTerminating(live) && isKept(identityOf(live), undefined, live, context);
  const { left: going, right: kept } = RA.partition(isStaying)(members);
  const byProducts = byProductsOf(going, context);
  const tasks = going
    .map((live) => deletion(live, "it left the spec", byProducts, context))
    .concat(kept.map((live) => release(live, "it left the spec, and is kept", context)));
  return { ...result({ notes: kept.map(keptNote), errors: byProducts.errors }), tasks };
}

function keptNote(live: ApiObject): Problem {
  const remedy =
    'Delete it yourself if it is not needed. To have such objects pruned, annotate them kubeplan/keep: "false".';
  return { code: "kept", target: refOf(live), cause: "it left the spec, and stays in the cluster", remedy };
}
