// Rights and watches must cover what a spec may want later too: what `derive` returns once its values have appeared, and
// the objects of `finalize`. So these are analysed as specs of their own.
import type { Json } from "../model/json/json.js";
import { runningOnce } from "../plan/derive/wanted.js";
import type { CheckedInput } from "../plan/input/check.js";
import { branchesOf, heldBy, probing, type Derive } from "./probing.js";

/** Analysis stores no value. */
export const ANY_ENTROPY = "analysis";

export function variantsOf(checked: CheckedInput): readonly CheckedInput[] {
  const { desired, owner, finalObjects } = checked;
  const { derive } = desired;
  const final =
    finalObjects.length === 0
      ? []
      : [
          {
            ...checked,
            manifests: finalObjects.map(runningOnce),
            finalObjects: [],
            desired: { ...desired, derive: undefined, stamps: undefined },
          },
        ];
  const probed = (derive === undefined ? [] : branchesOf(derive, owner)).flatMap(({ guess, returned }) => {
    const probe = probing(derive as Derive, guess);
    // A hold hides the manifest of its object, which may need rights of its own.
    const unheld: Derive = (live) => probe(live).filter((item) => heldBy(item as Json) === undefined);
    return (returned.some(heldBy) ? [probe, unheld] : [probe]).map((each) => ({
      ...checked,
      desired: { ...desired, derive: each },
    }));
  });
  return [...final, ...probed];
}
