import { isRight } from "fp-ts/lib/Either.js";
import type { InputError } from "../../../model/decode/input-error.js";
import { tryWalk } from "../../../model/decode/read-objects.js";
import { toWire } from "../../../model/decode/wire.js";
import { IdentityMap, type ReadonlyIdentityMap } from "../../../model/identity-map.js";
import { isList, isObject, type Json, NONE, stringAt } from "../../../model/json/json.js";
import { ANY } from "../../../model/kinds/schema.js";
import type { ApiObject } from "../../../model/object.js";
import type { RecordedByProduct } from "../../../model/records.js";
import { identityOfRef, keyOf, type Identity } from "../../../model/ref.js";
import type { Context, PlanInput } from "../../input/context.js";
import { targetOf } from "../../input/member.js";
import { byProductsOf, mayHaveByProducts } from "../../references/by-products.js";
import { creates, hasSteps } from "../../tasks/task.js";
import { type Decision, withResting } from "../facts.js";

/** What the wanted objects will have made, and what they name. Neither may be cleaned up. */
export interface Uses {
  readonly made: ReadonlyIdentityMap<RecordedByProduct>;
  /** Whether a wanted object or a contribution names it. */
  readonly isNamed: (identity: Identity) => boolean;
  readonly errors: readonly InputError[];
}

export function usesOf(decisions: readonly Decision[], context: PlanInput): Uses {
  const makers = decisions
    .filter(({ member }) => mayHaveByProducts(member, context))
    .map((each) => ({ member: each.member, object: afterPlan(each) }));
  const { of, errors } = byProductsOf(
    makers.map(({ object }) => object),
    context,
  );
  const made = new IdentityMap<RecordedByProduct>();
  for (const { member, object } of makers) {
    for (const each of of(object)) {
      // Of several makers, the first by name is recorded, whatever the order of the input.
      const other = made.get(identityOfRef(each.target));
      if (other === undefined || keyOf(member) < keyOf(identityOfRef(other.maker)))
        made.set(identityOfRef(each.target), {
          target: each.target,
          proof: each.proof,
          maker: targetOf(member),
          doomed: false,
        });
    }
  }
  let named: ReadonlyIdentityMap<Identity> | undefined;
  return {
    made,
    errors,
    isNamed: (identity) => (named ??= namedBy(withResting(decisions, context), context)).has(identity),
  };
}

/** An object that is not being written keeps making what it makes now, whatever its manifest says. */
function afterPlan({ member, live, task }: Decision): ApiObject {
  return (hasSteps(task) ? (creates(task) ? undefined : task.expected?.()) : live) ?? member.manifest;
}

function namedBy(decisions: readonly Decision[], context: Context): ReadonlyIdentityMap<Identity> {
  const byMembers = decisions.flatMap(({ member: { type, manifest, namespace }, references }): readonly Identity[] =>
    type.custom
      ? [...references, ...secretsIn({ ...manifest, metadata: undefined }, false, [namespace || context.namespace])]
      : references,
  );
  const byContributions = (context.desired.contributions ?? []).flatMap(({ target, path, entries }) => {
    // What is wrong with the entries is reported when they are planned.
    const wire = tryWalk("contributions", undefined, () => toWire(entries, ANY));
    const inSecretField = NAMES_SECRETS.test(path.at(-1) ?? "");
    return isRight(wire) ? secretsIn(wire.right, inSecretField, [target.namespace ?? context.namespace]) : [];
  });
  return IdentityMap.of([...byMembers, ...byContributions], (each) => each);
}

const NAMES_SECRETS = /secret|certificateRef|credentialName/i;

/** Custom kinds name Secrets in fields of their own, such as an Issuer's `ca.secretName` or a Gateway's `certificateRefs`. */
function secretsIn(
  value: Json | undefined,
  inSecretField: boolean,
  namespaces: readonly string[],
): readonly Identity[] {
  if (typeof value === "string") {
    const [name = "", namespace] = inSecretField ? value.split("/").toReversed() : [];
    return (name === "" ? NONE : namespace ? [namespace] : namespaces).map((each) => ({
      group: "",
      kind: "Secret",
      namespace: each,
      name,
    }));
  }
  if (isList(value)) return value.flatMap((item) => secretsIn(item, inSecretField, namespaces));
  if (!isObject(value)) return NONE;
  // A namespace beside the name may be the Secret's or something else's, so both places count.
  const beside = Object.keys(value).flatMap((key) => (/namespace$/i.test(key) ? (stringAt(value, key) ?? NONE) : NONE));
  const isSecretRef = inSecretField || value.kind === "Secret";
  return Object.keys(value).flatMap((key) =>
    secretsIn(value[key], NAMES_SECRETS.test(key) || (isSecretRef && key === "name"), [...beside, ...namespaces]),
  );
}
