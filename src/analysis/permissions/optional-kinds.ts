// The CRD of an optional object may come later, and the controller must have the rights by then.
import { OPTIONAL } from "../../model/format.js";
import { IdentityMap } from "../../model/identity-map.js";
import { observedKind } from "../../model/kinds/custom.js";
import type { Kind } from "../../model/kinds/kind.js";
import { identityOf } from "../../model/ref.js";
import { derive } from "../../plan/derive/derive.js";
import type { CheckedInput } from "../../plan/input/check.js";
import { choice } from "../../plan/input/choices.js";
import { contextFor, type Context } from "../../plan/input/context.js";
import type { Knowledge } from "../../snapshot/snapshot.js";
import { View } from "../../snapshot/view.js";
import { usualPlural } from "../plural.js";
import { variantsOf } from "../variants.js";

/** Adds each kind of an optional object that nothing defines, as namespaced and with its usual plural. */
export function withOptionalKinds(knowledge: Knowledge, checked: CheckedInput): Knowledge {
  const contextOf = (input: CheckedInput): Context => contextFor(new View(knowledge, input.definitions), input);
  const derived = [checked, ...variantsOf(checked)].flatMap(
    (each) => derive(each, contextOf(each), new IdentityMap()).manifests,
  );
  const { catalog } = contextOf(checked).view;
  const guessed = [...checked.manifests, ...derived]
    .filter(({ object }) => choice(object, OPTIONAL) && catalog.versions(identityOf(object)).length === 0)
    .map(({ object }): Kind => ({ ...observedKind(object), namespaced: true, plural: usualPlural(object.kind) }));
  return guessed.length === 0 ? knowledge : { ...knowledge, kinds: [...knowledge.kinds, ...guessed] };
}
