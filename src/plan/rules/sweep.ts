// Labelled leftovers from before kubeplan, which no apply entry proves to be ours.
import { OWNER, SET_ID, setOf } from "../../model/format.js";
import { IdentityMap } from "../../model/identity-map.js";
import { listAt, stringAt } from "../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import { identityOf, identityOfRef, sameIdentity } from "../../model/ref.js";
import { keepChoice } from "../choices.js";
import { Task } from "../graph/task.js";
import { unknownProblem } from "../problems.js";
import { byProductsOf, certificateOf } from "./by-products/made.js";
import type { Uses } from "./by-products/uses.js";
import { remove, type Departure } from "./departures.js";
import { select } from "./selection.js";
import type { Surroundings } from "../surroundings.js";

export function sweep(pruned: readonly Departure[], uses: Uses, around: Surroundings): Departure[] {
  const { context, draft } = around;
  const { desired, owner } = context;
  // A terminating owner wants nothing, so nothing would be spared.
  if (desired.sweep === undefined || isTerminating(owner.object)) return [];
  const leftovers = new IdentityMap<ApiObject>();
  desired.sweep.forEach((selection, index) => {
    const { objects, gap } = select(selection, context);
    if (gap !== undefined) draft.add(new Task(`sweep:${index}`, owner.target, unknownProblem(owner.target, gap)));
    for (const live of objects) if (isLeftover(live, uses, around)) leftovers.set(identityOf(live), live);
  });
  // A by-product has to follow its maker, which the rule for by-products sees to.
  const makers = [...leftovers.values(), ...pruned.map(({ live }) => live)];
  for (const { target } of [...makers.flatMap((maker) => byProductsOf(maker, context)), ...owner.records.byProducts]) {
    leftovers.delete(identityOfRef(target));
  }
  return leftovers
    .values()
    .filter((live) => !isStillIssued(live, around))
    .map((live) => remove(live, "it matches a sweep, and is not wanted", around));
}

function isLeftover(live: ApiObject, uses: Uses, { context: { owner }, wanted }: Surroundings): boolean {
  const identity = identityOf(live);
  const controller = live.metadata.ownerReferences?.find((reference) => reference.controller === true);
  const isSomeonesElse = controller !== undefined && controller.uid !== owner.object.metadata.uid;
  const isOfASet =
    setOf(live) !== undefined ||
    live.metadata.labels?.[SET_ID] !== undefined ||
    live.metadata.annotations?.[OWNER] !== undefined;
  if (isSomeonesElse || isOfASet || keepChoice(live) === true || sameIdentity(identity, owner.identity)) return false;
  return (
    !wanted.byIdentity.has(identity) &&
    !uses.made.has(identity) &&
    !uses.isNamed(identity) &&
    !isClaimOfWanted(live, wanted)
  );
}

/** A StatefulSet's claims carry its labels, and no reference to it. */
function isClaimOfWanted({ kind, metadata: { name, namespace } }: ApiObject, wanted: Surroundings["wanted"]): boolean {
  const sets =
    kind === "PersistentVolumeClaim" ? wanted.byIdentity.ofKind({ group: "apps", kind: "StatefulSet" }, namespace) : [];
  return sets.some((set) =>
    listAt(set.manifest, "spec", "volumeClaimTemplates").some(
      (template) => `${stringAt(template, "metadata", "name")}-${set.name}` === name.replace(/-\d+$/, ""),
    ),
  );
}

/** Deleting the Secret of somebody else's Certificate would only have it issued again, pass after pass. */
function isStillIssued(live: ApiObject, { context }: Surroundings): boolean {
  const certificate = certificateOf(live);
  const seen = certificate && context.view.find(certificate);
  if (seen?.state === "unknown") return seen.failure === undefined;
  return (
    seen?.state === "present" &&
    byProductsOf(seen.object, context).some(({ target }) => sameIdentity(identityOfRef(target), identityOf(live)))
  );
}
