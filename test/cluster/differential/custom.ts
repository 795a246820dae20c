import type { Json, JsonObject } from "../../../src/model/json/json.js";
import { dictionary, type Dice } from "./dice.js";

export function customSpec(dice: Dice): JsonObject {
  const item = (name: string): Json => ({
    name,
    value: dice.maybe(1, 2),
    nested: dice.rarely(dictionary(dice, "1", "2")),
  });
  return {
    replicas: dice.maybe(0, 1, 2) ?? dice.rarely(-1, null),
    mode: dice.maybe("fast", "slow") ?? dice.rarely("other", null),
    fixed: dice.maybe(dice.rarely("b") ?? "a"),
    optional: dice.rarely(null, "a"),
    map: dice.maybe(dictionary(dice, "1", "2")),
    atomic: dice.maybe(dictionary(dice, "1", "2")),
    items: dice.maybe(dice.some("x", "y", "z", "<&>").map(item)),
    set: dice.maybe(dice.some("p", "q", "r")),
    list: dice.maybe(dice.some("p", "q")),
    free: dice.maybe(freeForm(dice)),
    nullable: dice.maybe(dictionary(dice, "1", "2", null), dictionary(dice, "1", null), null),
    nested: dice.maybe(dictionary(dice, null, {}, dictionary(dice, "1", "2", null)), null),
    tree: dice.chance(0.7) ? tree(dice, 3) : undefined,
    loose: dice.rarely(dictionary(dice, "1", null), null),
    struct: dice.maybe(dictionary(dice, "1", "2")),
  };
}

/** Maps in maps, with null wherever a branch ends. */
function tree(dice: Dice, depth: number): Json {
  if (depth === 0 || dice.chance(0.25)) return null;
  return Object.fromEntries(dice.some("a", "b").map((key) => [key, tree(dice, depth - 1)]));
}

const treeOf = (depth: number): JsonObject => ({
  type: "object",
  nullable: true,
  additionalProperties: depth === 0 ? { type: "string" } : treeOf(depth - 1),
});

export const freeForm = (dice: Dice): JsonObject =>
  dictionary(dice, 1, "s", [1], [], null, {}, dictionary(dice, 1, 2, { deep: true }));

const [text, integer] = [{ type: "string" }, { type: "integer" }];
const texts = { type: "object", additionalProperties: text };
const open = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
const keyed = (key: string, properties: JsonObject): JsonObject => ({
  type: "array",
  "x-kubernetes-list-type": "map",
  "x-kubernetes-list-map-keys": [key],
  items: { type: "object", required: [key], properties: { [key]: text, ...properties } },
});

function definition(kind: string, scope: string, openAPIV3Schema: JsonObject, subresources?: JsonObject): JsonObject {
  const plural = `${kind.toLowerCase()}s`;
  const versions = [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema }, subresources }];
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.example.test` },
    spec: { group: "example.test", scope, names: { kind, plural }, versions },
  };
}

const widgetSpec = {
  replicas: { ...integer, minimum: 0 },
  mode: { ...text, default: "fast", enum: ["fast", "slow"] },
  fixed: { ...text, "x-kubernetes-validations": [{ rule: "self == oldSelf" }] },
  optional: { ...text, nullable: true },
  map: texts,
  atomic: { ...texts, "x-kubernetes-map-type": "atomic" },
  items: keyed("name", { value: { ...integer, default: 1 }, nested: texts }),
  set: { type: "array", "x-kubernetes-list-type": "set", items: text },
  list: { type: "array", items: text },
  free: open,
  nullable: { type: "object", nullable: true, additionalProperties: { ...text, nullable: true } },
  nested: { type: "object", nullable: true, additionalProperties: { ...texts, nullable: true } },
  tree: treeOf(3),
  loose: texts,
  struct: { type: "object", "x-kubernetes-map-type": "atomic", properties: { a: text, b: text, c: text } },
};
const widgetStatus = {
  phase: text,
  conditions: keyed("type", { status: text, reason: text, message: text, lastTransitionTime: text }),
};

export const DEFINITIONS = [
  definition(
    "Widget",
    "Namespaced",
    {
      type: "object",
      properties: {
        spec: { type: "object", properties: widgetSpec },
        status: { type: "object", properties: widgetStatus },
      },
    },
    { status: {} },
  ),
  definition("Gadget", "Cluster", open),
];
