// Labelled leftovers from before kubeplan, which no apply entry proves to be ours.
import { OWNER, SET_ID, setOf } from "../../../model/format.js";
import { IdentityMap } from "../../../model/identity-map.js";
import { canonical, listAt, stringAt } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import { identityOf, identityOfRef, sameIdentity } from "../../../model/ref.js";
import { keepChoice } from "../../input/choices.js";
import type { Context, PlanInput } from "../../input/context.js";
import type { Wanted } from "../../input/member.js";
import { select } from "../../input/refs.js";
import { byProductsOf, certificateOf, includesTarget, type ByProducts } from "../../references/by-products.js";
import { unknownProblem } from "../../tasks/problems.js";
import { result, type Result } from "../../tasks/result.js";
import type { Facts } from "../facts.js";
import { otherOwner } from "./other-owners.js";
import { deletion } from "./removal.js";
import { usesOf, type Uses } from "./uses.js";

export function sweep(input: Facts): Result {
  const { desired, owner, view, removals: pruned } = input;
  // A terminating owner wants nothing, so nothing would be spared.
  if (desired.sweep === undefined || isTerminating(owner.object)) return result();
  const uses = usesOf(input);
  const selected = desired.sweep.map((selection) => select(selection, input));
  const problems = selected
    .flatMap(({ unknown }) => (unknown === undefined ? [] : unknownProblem(owner.target, unknown)))
    .map((problem) => ({ id: `sweep:${canonical({ ...problem.read })}`, problem }));
  const leftovers = [...new Set(selected.flatMap(({ objects }) => objects))].filter((live) =>
    isLeftover(live, uses, input),
  );
  const makers = [...leftovers, ...pruned.map(({ live }) => live)];
  const certificates = leftovers.flatMap((live) => certificateOf(live) ?? []).flatMap((each) => view.held(each) ?? []);
  const byProducts = byProductsOf([...makers, ...certificates], input);
  // A by-product has to follow its maker, which the rule for by-products sees to.
  const made = IdentityMap.of([...makers.flatMap(byProducts.of), ...owner.records.byProducts], ({ target }) =>
    identityOfRef(target),
  );
  const tasks = leftovers
    .filter(
      (live) =>
        !made.has(identityOf(live)) && !isStillIssued(live, byProducts, input) && otherOwner(live, input) === undefined,
    )
    .map((live) => deletion(live, "it matches a sweep, and is not wanted", byProducts, input));
  return result({ tasks, problems, errors: byProducts.errors });
}

function isLeftover(live: ApiObject, uses: Uses, { owner, wanted }: PlanInput): boolean {
  const identity = identityOf(live);
  const controller = live.metadata.ownerReferences?.find((reference) => reference.controller === true);
  const isSomeonesElse = controller !== undefined && controller.uid !== owner.uid;
  const isOfASet =
    setOf(live) !== undefined ||
    live.metadata.labels?.[SET_ID] !== undefined ||
    live.metadata.annotations?.[OWNER] !== undefined;
  if (isSomeonesElse || isOfASet || keepChoice(live) === true || sameIdentity(identity, owner.identity)) return false;
  return !wanted.has(identity) && !uses.made.has(identity) && !uses.isNamed(identity) && !isClaimOfWanted(live, wanted);
}

/** A StatefulSet's claims carry its labels, and no reference to it. */
function isClaimOfWanted({ kind, metadata: { name, namespace } }: ApiObject, wanted: Wanted): boolean {
  const sets = kind === "PersistentVolumeClaim" ? wanted.ofKind({ group: "apps", kind: "StatefulSet" }, namespace) : [];
  return sets.some((set) =>
    listAt(set.manifest, "spec", "volumeClaimTemplates").some(
      (template) => `${stringAt(template, "metadata", "name")}-${set.name}` === name.replace(/-\d+$/, ""),
    ),
  );
}

/** Deleting the Secret of somebody else's Certificate would only have it issued again, pass after pass. */
function isStillIssued(live: ApiObject, byProducts: ByProducts, { view }: Context): boolean {
  const certificate = certificateOf(live);
  const seen = certificate && view.find(certificate);
  if (seen?.state === "unknown") return seen.failure === undefined;
  return seen?.state === "present" && includesTarget(byProducts.of(seen.object), identityOf(live));
}
