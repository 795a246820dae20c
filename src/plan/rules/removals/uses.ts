import { isRight } from "fp-ts/lib/Either.js";
import type { InputError } from "../../../model/decode/input-error.js";
import { tryWalk } from "../../../model/decode/read-objects.js";
import { toWire } from "../../../model/decode/wire.js";
import { IdentityMap, type ReadonlyIdentityMap } from "../../../model/identity-map.js";
import { isList, isObject, NONE, stringAt, type Json } from "../../../model/json/json.js";
import { ANY } from "../../../model/kinds/schema.js";
import type { ApiObject } from "../../../model/object.js";
import type { RecordedByProduct } from "../../../model/record-table.js";
import { identityOfRef, keyOf, type Identity } from "../../../model/ref.js";
import { isOnlyNamed, targetOf, type Member } from "../../input/member.js";
import { byProductsOf, mayHaveByProducts } from "../../references/by-products.js";
import { creates, hasSteps } from "../../tasks/task.js";
import { cacheable, liveOf, type Facts } from "../facts.js";

/** What the wanted objects will have made, and what they name. Neither may be cleaned up. */
export interface Uses {
  readonly made: ReadonlyIdentityMap<RecordedByProduct>;
  /** Whether a wanted object or a contribution names it. */
  readonly isNamed: (identity: Identity) => boolean;
  readonly errors: readonly InputError[];
}

export function usesOf(facts: Facts): Uses {
  const makers = facts.eachMember(MADE_BY);
  const made = new IdentityMap<RecordedByProduct>();
  for (const each of makers.flatMap(({ records }) => records)) {
    // Of several makers, the first by name is recorded, whatever the order of the input.
    const other = made.get(identityOfRef(each.target));
    if (other === undefined || keyOf(identityOfRef(each.maker)) < keyOf(identityOfRef(other.maker)))
      made.set(identityOfRef(each.target), each);
  }
  let named: ReadonlyIdentityMap<Identity> | undefined;
  return {
    made,
    errors: makers.flatMap(({ errors }) => errors),
    isNamed: (identity) => (named ??= namedBy(facts)).has(identity),
  };
}

const MADE_BY = cacheable(madeBy);

function madeBy(
  member: Member,
  facts: Facts,
): { readonly records: readonly RecordedByProduct[]; readonly errors: readonly InputError[] } | undefined {
  if (!mayHaveByProducts(member, facts) || isOnlyNamed(member)) return undefined;
  const maker = afterPlan(member, facts);
  const { of, errors } = byProductsOf([maker], facts);
  const records = of(maker).map(({ target, proof }) => ({ target, proof, maker: targetOf(member), doomed: false }));
  return records.length + errors.length === 0 ? undefined : { records, errors };
}

/** An object that is not being written keeps making what it makes now, whatever its manifest says. */
function afterPlan(member: Member, facts: Facts): ApiObject {
  const task = facts.writes.get(member);
  return (hasSteps(task) ? (creates(task) ? undefined : task.expected?.()) : liveOf(member, facts)) ?? member.manifest;
}

function namedBy(context: Facts): ReadonlyIdentityMap<Identity> {
  const byMembers = context.wanted.values().flatMap((member): readonly Identity[] => {
    const [{ type, manifest, namespace }, references] = [member, context.referencesOf(member)];
    return type.custom
      ? [...references, ...secretsIn({ ...manifest, metadata: undefined }, false, [namespace || context.namespace])]
      : references;
  });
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
export function secretsIn(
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
