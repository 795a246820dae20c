// Random specs that between them use every feature of `Desired`. They are small, so that a shrunk one reads well.
import fc, { type Arbitrary } from "fast-check";
import type { Policy } from "../../model/desired.js";
import type { Editable } from "../faults/fault.js";
import { ADOPT, CREATE_ONLY, IGNORE, KEEP, RECREATE } from "../../model/format.js";
import type { ApiObject } from "../../model/object.js";
import { refOf } from "../../model/ref.js";
import { PARTS, type PartName, type PlainPartName } from "./parts.js";
import { configMap, object } from "./shapes.js";
import { HOME, LEASED } from "./fixtures.js";
import { isStateful, STATEFUL_PARTS, variantOf, type StatefulPartName } from "./stateful/settings.js";

export const CHOICES = {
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

export const PLAIN_PART_NAMES = Object.keys(PARTS) as readonly PlainPartName[];
export const PART_NAMES: readonly PartName[] = [
  ...PLAIN_PART_NAMES,
  ...(Object.keys(STATEFUL_PARTS) as StatefulPartName[]),
];
export const MANAGER = "controller";

const SOME_OWNER = refOf(configMap("owner", {}));

/** With more parts than this to choose from, a blueprint has each only as often as `percentOf` says. */
const FEW_PARTS = 11;

/** A part that holds everything else back is rare, and the database that most parts shape is common. */
const PERCENT: Partial<Record<PartName, number>> = {
  database: 85,
  password: 45,
  config: 45,
  rollout: 40,
  retention: 40,
  volumes: 35,
  migration: 35,
  backup: 35,
  restarts: 35,
  api: 35,
  contribution: 15,
  pause: 1,
  licence: 12,
  inheritance: 12,
  succession: 8,
  sidecar: 8,
  misfit: 2,
  cookie: 15,
  broker: 10,
  scratch: 6,
  autoscaler: 4,
  remark: 1,
  users: 20,
  upkeep: 15,
  downgrade: 8,
  override: 8,
  census: 8,
};
const percentOf = (name: PartName): number => PERCENT[name] ?? (isStateful(name) ? 25 : 6);

function variants(name: PartName): Arbitrary<number> {
  return fc.constantFrom(...(isStateful(name) ? STATEFUL_PARTS[name] : PARTS[name](SOME_OWNER)).keys());
}

const mostly = <T>(value: Arbitrary<T>): Arbitrary<T | undefined> => fc.option(value, { nil: undefined, freq: 4 });
const inPercent = <T>(percent: number, value: Arbitrary<T>): Arbitrary<T | undefined> =>
  fc.oneof(
    { withCrossShrink: true },
    { arbitrary: fc.constant(undefined), weight: 100 - percent },
    { arbitrary: value, weight: percent },
  );
const seldom = <T>(value: Arbitrary<T>): Arbitrary<T | undefined> =>
  fc.oneof({ withCrossShrink: true }, { arbitrary: fc.constant(undefined), weight: 2 }, value);

/** Through JSON, which drops what is undefined. */
const compact = (blueprint: object): Blueprint => JSON.parse(JSON.stringify(blueprint)) as Blueprint;

/** Random blueprints. Default: all parts. With fewer, two blueprints more often have an object in common. */
export function blueprints(names: readonly PartName[] = PART_NAMES): Arbitrary<Blueprint> {
  if (names.length === 0) throw new RangeError("Blueprints need at least one part.");
  const unknown = names.find((name) => !PART_NAMES.includes(name));
  if (unknown !== undefined) throw new TypeError(`There is no part "${unknown}". There are: ${PART_NAMES.join(", ")}.`);
  const choices = Object.keys(CHOICES) as (keyof typeof CHOICES)[];
  const policy = fc.record({
    adopt: mostly(fc.constant(true)),
    recreate: mostly(fc.constant(true)),
    allowEmpty: seldom(fc.constant(false)),
    whenMissing: seldom(fc.constant("hold")),
    deadlineMs: seldom(fc.constant(0)),
  });
  const part = (name: PartName): Arbitrary<number | undefined> =>
    names.length <= FEW_PARTS ? mostly(variants(name)) : inPercent(percentOf(name), variants(name));
  const blueprint = fc
    .record({
      parts: fc.record(Object.fromEntries(names.map((name) => [name, part(name)]))),
      choice: seldom(fc.tuple(fc.constantFrom(...names), fc.constantFrom(...choices))),
      policy: mostly(policy),
      succeeds: fc.constant(names.includes("legacy") || undefined),
    })
    .map(compact);
  if (!names.some(isStateful)) return blueprint;
  const editable: Editable<Blueprint> = Object.assign(blueprint, {
    edits: editsOf(names),
    reductions: reductionsOf(names),
  });
  return editable;
}

/** A change to one of these sets off work that takes several passes, in the middle of which more can happen. */
const AT_WORK: readonly PartName[] = ["password", "volumes", "replacement", "config"];

/** An owner that is paused from the start does nothing. So a pause comes with an edit, and the next edit ends it. */
const PAUSE_WEIGHT = 100;

/** Each adds, changes or removes up to three parts. Two unrelated blueprints would give every pod a reason to stop. */
function editsOf(names: readonly PartName[]): Editable<Blueprint>["edits"] {
  const settings = names.map((name) => ({
    arbitrary: fc.tuple(fc.constant(name), inPercent(75, variants(name))),
    weight: name === "pause" ? PAUSE_WEIGHT : percentOf(name) * (AT_WORK.includes(name) ? 3 : 1),
  }));
  return fc
    .array(fc.oneof(...settings), { minLength: 1, maxLength: 3 })
    .map(
      (changes) => (last) =>
        compact({ ...last, parts: { ...last.parts, pause: undefined, ...Object.fromEntries(changes) } }),
    );
}

function reductionsOf(names: readonly PartName[]): Editable<Blueprint>["reductions"] {
  const without = (dropped: readonly PartName[]) => (blueprint: Blueprint) =>
    compact({
      ...blueprint,
      parts: { ...blueprint.parts, ...Object.fromEntries(dropped.map((name) => [name, undefined])) },
    });
  return [
    without(names.filter((name) => !isStateful(name))),
    without(names.filter(isStateful)),
    ...["choice", "policy", "succeeds"].map(
      (field) => (blueprint: Blueprint) => compact({ ...blueprint, [field]: undefined }),
    ),
    ...names.toReversed().map((name) => without([name])),
  ];
}

/** A blueprint in words, or with `before` how it differs from that one. */
export function inWords(blueprint: Blueprint, before?: Blueprint): string {
  const [now, then] = [phrasesOf(blueprint), before ? phrasesOf(before) : new Map<string, string>()];
  const added = [...now].filter(([name, phrase]) => then.get(name) !== phrase).map(([, phrase]) => phrase);
  if (before === undefined) return added.join("; ") || "no parts";
  const dropped = [...then].filter(([name]) => !now.has(name)).map(([, phrase]) => `no longer ${phrase}`);
  return [...added, ...dropped].join("; ") || "the same";
}

function phrasesOf({ parts, choice, policy = {} }: Blueprint): Map<string, string> {
  const phrases = new Map<string, string>();
  for (const name of PART_NAMES.filter((each) => parts[each] !== undefined)) {
    const chosen = choice?.[0] === name ? `, annotated ${choice[1]}` : "";
    const says = isStateful(name) ? variantOf(name, parts[name])?.[0] : undefined;
    phrases.set(name, says ?? `variant ${parts[name]} of the part "${name}"${chosen}`);
  }
  for (const [name, value] of Object.entries(policy)) phrases.set(name, `the policy ${name}: ${String(value)}`);
  return phrases;
}

/**
 * A namespaced custom resource, a cluster-scoped one, and a kind with neither generation nor status. An App lives in
 * `default`, and a Tenant in a namespace that can be deleted.
 */
export type OwnerKind = "App" | "Fleet" | "ConfigMap" | "Tenant";

/** The manifest of an owner that carries a blueprint. */
export function ownerFor(blueprint: Blueprint, kind: OwnerKind = "App", name = "one"): ApiObject {
  const content = { blueprint: JSON.stringify(blueprint) };
  const toInherit = { labels: { team: "blue" }, annotations: { "example.com/contact": "blue" } };
  const metadata = {
    ...(kind !== "Fleet" && { namespace: kind === "Tenant" ? LEASED : HOME }),
    ...(blueprint.parts.inheritance !== undefined && toInherit),
  };
  if (kind === "ConfigMap") return configMap(name, content, metadata);
  return object(`example.com/v1/${kind}`, name, { spec: content }, metadata);
}
