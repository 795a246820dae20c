// Random specs that between them use every feature of `Desired`. They are small, so that a shrunk one reads well.
import fc, { type Arbitrary } from "fast-check";
import type { Desired, Policy } from "../../model/desired.js";
import { ADOPT, CREATE_ONLY, IGNORE, KEEP, RECREATE } from "../../model/format.js";
import { stringAt } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import { refOf } from "../../model/ref.js";
import { PARTS, type PartName, type Piece } from "./parts.js";
import { annotated, configMap, object } from "./shapes.js";
import { FORMER, HOME, SEEDER } from "./fixtures.js";

const CHOICES = {
  keep: [KEEP, "true"],
  adopt: [ADOPT, "true"],
  recreate: [RECREATE, "true"],
  "create-only": [CREATE_ONLY, "true"],
  ignore: [IGNORE, "data.mode, spec.replicas"],
} as const;

/** A spec that `desiredBy` turns into a `Desired`. */
export interface Blueprint {
  /** The variant of each part that is wanted. */
  readonly parts: Readonly<Partial<Record<PartName, number>>>;
  /** An annotation for the first object of one part. */
  readonly choice?: readonly [PartName, keyof typeof CHOICES];
  readonly policy?: Policy;
  /** Whether the controller takes the place of former managers. */
  readonly succeeds?: true;
}

export const PART_NAMES = Object.keys(PARTS) as readonly PartName[];
export const MANAGER = "controller";

const SOME_OWNER = refOf(configMap("owner", {}));

/** Random blueprints. Default: all parts. With fewer, two blueprints more often have an object in common. */
export function blueprints(names: readonly PartName[] = PART_NAMES): Arbitrary<Blueprint> {
  if (names.length === 0) throw new RangeError("Blueprints need at least one part.");
  const mostly = <T>(value: Arbitrary<T>): Arbitrary<T | undefined> => fc.option(value, { nil: undefined, freq: 4 });
  const seldom = <T>(value: Arbitrary<T>): Arbitrary<T | undefined> =>
    fc.oneof({ withCrossShrink: true }, { arbitrary: fc.constant(undefined), weight: 2 }, value);
  const variants = (name: PartName): Arbitrary<number> => fc.constantFrom(...PARTS[name](SOME_OWNER).keys());
  const choices = Object.keys(CHOICES) as (keyof typeof CHOICES)[];
  const policy = fc.record({
    adopt: mostly(fc.constant(true)),
    recreate: mostly(fc.constant(true)),
    allowEmpty: seldom(fc.constant(false)),
    whenMissing: seldom(fc.constant("hold")),
    deadlineMs: seldom(fc.constant(0)),
  });
  const blueprint = fc.record({
    parts: fc.record(Object.fromEntries(names.map((name) => [name, mostly(variants(name))]))),
    choice: seldom(fc.tuple(fc.constantFrom(...names), fc.constantFrom(...choices))),
    policy: mostly(policy),
    succeeds: fc.constant(names.includes("legacy") || undefined),
  });
  // Through JSON, which drops what is undefined.
  return blueprint.map((each) => JSON.parse(JSON.stringify(each)) as Blueprint);
}

/** A namespaced custom resource, a cluster-scoped one, and a kind with neither generation nor status. */
export type OwnerKind = "App" | "Fleet" | "ConfigMap";

/** The manifest of an owner that carries a blueprint. */
export function ownerFor(blueprint: Blueprint, kind: OwnerKind = "App", name = "one"): ApiObject {
  const content = { blueprint: JSON.stringify(blueprint) };
  if (kind === "ConfigMap") return configMap(name, content, { namespace: HOME });
  return object(`example.com/v1/${kind}`, name, { spec: content }, kind === "App" ? { namespace: HOME } : {});
}

/** A controller's pure half: from an owner that `ownerFor` made to all that it wants. */
export function desiredBy(owner: ApiObject): Desired & { readonly objects: readonly ApiObject[] } {
  const text = stringAt(owner, owner.kind === "ConfigMap" ? "data" : "spec", "blueprint");
  const { parts, choice, policy, succeeds } = JSON.parse(text ?? "") as Blueprint;
  const pieces = PART_NAMES.flatMap((name): Piece[] => {
    const piece = parts[name] === undefined ? undefined : PARTS[name](refOf(owner))[parts[name]];
    // A stamp needs its workload.
    if (piece === undefined || (name === "stamp" && parts.web === undefined)) return [];
    const [first, ...rest] = piece.objects ?? [];
    if (first === undefined || choice?.[0] !== name || name === "fragment") return [piece];
    // Whether these two ever became ours would depend on the history.
    if (choice[1] === "create-only" && (name === "found" || name === "legacy")) return [piece];
    const [key, value] = CHOICES[choice[1]];
    return [{ ...piece, objects: [annotated(first, key, value), ...rest] }];
  });
  return {
    // Leaving `status` out means leaving it alone, so a blueprint without one asks for an empty one.
    ...(owner.kind !== "ConfigMap" && { status: {} }),
    ...pieces.reduce((all, piece) => Object.assign(all, piece), {}),
    ...(succeeds && { retire: [FORMER], takeOver: [SEEDER] }),
    manager: MANAGER,
    owner,
    namespace: HOME,
    objects: pieces.flatMap(({ objects = [] }) => objects),
    policy: { allowEmpty: true, ...policy },
  };
}
