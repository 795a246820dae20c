// test/cluster/define-kind.test.ts has a real API server judge these CRDs.
import * as t from "io-ts";
import { defineKind, type OwnerOf, type Render } from "kubeplan";
import { describe, expect, expectTypeOf, it } from "vitest";
import { z } from "zod";
import { leftOf, rightOf } from "../../support/planning.js";

const NAMES = { apiVersion: "example.com/v1", kind: "Site" };
const versionOf = ({ crd }: any): any => crd.spec.versions[0];
const rootOf = (kind: unknown): any => versionOf(kind).schema.openAPIV3Schema;
const holding = (field: any, more: any = {}) =>
  defineKind({ ...NAMES, spec: "~standard" in field ? z.object({ field }) : t.type({ field }), ...more });
const site = (spec: unknown) => ({ ...NAMES, metadata: { name: "a", namespace: "shop" }, spec });

describe("the CRD", () => {
  it("has its names, a status subresource, the conditions and columns", () => {
    const Policy = defineKind({
      apiVersion: "example.com/v1beta1",
      kind: "Policy",
      scope: "Cluster",
      spec: z.object({ size: z.int32().describe("How many.") }),
      status: z.object({ url: z.string() }),
      columns: { Size: "spec.size", URL: "status.url" },
    });
    expect(Policy.crd).toMatchObject({
      metadata: { name: "policies.example.com" },
      spec: { group: "example.com", scope: "Cluster", versions: [{ name: "v1beta1", subresources: { status: {} } }] },
    });
    expect(versionOf(Policy).additionalPrinterColumns.map(({ name, type }: any) => `${name} ${type}`)).toEqual([
      "Size integer",
      "URL string",
      "Ready string",
      "Reason string",
      "Message string",
      "Age date",
    ]);
    const { required, properties } = rootOf(Policy);
    expect([required, properties.spec.properties.size.description]).toEqual([["spec"], "How many."]);
    expect(Object.keys(properties.status.properties)).toEqual(["url", "observedGeneration", "conditions"]);
    expect(properties.status.required).toBeUndefined();
  });

  it.each<[string, unknown, unknown, object]>([
    ["an enum", z.enum(["a", "b"]), t.keyof({ a: 0, b: 0 }), { type: "string", enum: ["a", "b"] }],
    ["literals", z.literal([1, 2]), t.union([t.literal(1), t.literal(2)]), { type: "integer", enum: [1, 2] }],
    ["null", z.string().nullable(), t.union([t.string, t.null]), { type: "string", nullable: true }],
    ["a list", z.array(z.boolean()), t.readonlyArray(t.boolean), { type: "array", items: { type: "boolean" } }],
    [
      "a map",
      z.record(z.string(), z.number()),
      t.record(t.string, t.number),
      { type: "object", additionalProperties: { type: "number" } },
    ],
    ["anything", z.unknown(), t.unknown, { nullable: true, "x-kubernetes-preserve-unknown-fields": true }],
    [
      "optional fields",
      z.object({ a: z.string(), b: z.string().optional() }),
      t.intersection([t.type({ a: t.string }), t.partial({ b: t.string })]),
      { type: "object", required: ["a"], properties: { a: { type: "string" }, b: { type: "string" } } },
    ],
  ])("has the same form of %s from Zod and from io-ts", (_, schema, codec, expected) => {
    expect(rootOf(holding(schema)).properties.spec.properties.field).toStrictEqual(expected);
    expect(rootOf(holding(codec)).properties.spec.properties.field).toStrictEqual(expected);
  });

  it("takes descriptions, defaults, bounds and rules from `fields`", () => {
    const rules = [{ rule: "self >= oldSelf", message: "it cannot shrink" }];
    const fields = { "spec.field[].size": { description: "In GiB.", default: 1, minimum: 1, rules } };
    expect(
      rootOf(holding(t.array(t.type({ size: t.Int })), { fields })).properties.spec.properties.field.items,
    ).toEqual({
      type: "object",
      properties: {
        size: { type: "integer", description: "In GiB.", default: 1, minimum: 1, "x-kubernetes-validations": rules },
      },
    });
  });
});

describe("what a CRD cannot express", () => {
  const Tree: any = z.object({ next: z.lazy(() => Tree).optional() });
  const tree: t.Mixed = t.recursion("Tree", () => t.partial({ next: tree }));
  const Custom = new t.Type<string>("Custom", t.string.is, t.string.validate, String);

  it.each<[unknown, RegExp]>([
    [z.date(), /spec\.field: Date cannot/],
    [z.array(z.object({ id: z.bigint() })), /spec\.field\[\]\.id: BigInt cannot/],
    [z.tuple([z.string()]), /spec\.field: a CRD has no tuples/],
    [t.tuple([t.string]), /spec\.field: a CRD has no tuples/],
    [Tree, /spec\.field\.next.*recursive/],
    [tree, /spec\.field\.next.*recursive/],
    [z.union([z.string(), z.boolean()]), /spec\.field: it is boolean or string/],
    [t.union([t.type({ a: t.string }), t.type({ a: t.boolean })]), /spec\.field\.a: it is boolean or string/],
    [z.string().regex(/^(?!x)/), /spec\.field: its pattern has `\(\?!`/],
    [z.string().regex(/(a)\1/), /spec\.field: its pattern has `\\1`/],
    [z.string().regex(/a/i), /spec\.field: .*no flags/],
    [z.record(z.string().max(3), z.string()), /spec\.field: .*keys of a map/],
    [z.object({ a: z.string() }).catchall(z.number()), /spec\.field: .*either named fields/],
    [z.null(), /spec\.field: it can only be null/],
    [Custom, /spec\.field: the codec Custom/],
  ])("is an error that names the field (%#)", (schema, message) => {
    expect(() => holding(schema)).toThrow(message);
  });

  it("can be given a type", () => {
    const kind = holding(Custom, { fields: { "spec.field": { type: "string" } } });
    expect(rootOf(kind).properties.spec.properties.field).toEqual({ type: "string" });
  });

  it.each<[object, RegExp]>([
    [{ fields: { "spec.feild": {} } }, /spec\.feild: the schema has no such field/],
    [{ fields: { "spec.field": { min: 1 } } }, /min: this key means nothing/],
    [{ fields: { "spec.field": { pattern: "(" } } }, /spec\.field: its pattern is not/],
    [{ columns: { A: "field" } }, /field: the schema has no such field/],
    [{ apiVersion: "v1" }, /apiVersion/],
    [{ spec: z.string() }, /spec: it is not an object/],
    [{ spec: { type: "object" } }, /spec: it is not a schema/],
  ])("goes for options too (%#)", (more, message) => {
    expect(() => holding(t.string, more)).toThrow(message);
  });
});

describe("the check of an owner", () => {
  it.each([
    ["Zod", z.array(z.object({ size: z.int().min(1).default(2) })), {}],
    ["io-ts", t.array(t.type({ size: t.Int })), { "spec.field[].size": { minimum: 1, default: 2 } }],
  ])("fills in defaults, and names the field that is wrong, with %s", (_, schema, fields) => {
    const { check } = holding(schema, { fields });
    expect(rightOf(check(site({ field: [{}, { size: null }] })))).toEqual(site({ field: [{ size: 2 }, { size: 2 }] }));
    for (const size of [0, 1.5, "hunter2"]) {
      const errors = leftOf(check(site({ field: [{}, { size }] })));
      expect(errors).toMatchObject([{ object: "Site shop/a", field: "spec.field[1].size" }]);
      expect(JSON.stringify(errors)).not.toContain("hunter2");
    }
    expect(leftOf(check(site(undefined)))).toMatchObject([{ field: "spec.field" }]);
  });

  it("runs the refinements that no CRD can hold, and survives those that throw or are asynchronous", () => {
    const errorOf = (refine: () => any): unknown =>
      leftOf(holding(z.string().refine(refine, "odd")).check(site({ field: "" })))[0];
    expect(errorOf(() => false)).toMatchObject({ field: "spec.field", cause: "odd" });
    expect(errorOf(async () => true)).toMatchObject({ code: "callback" });
    expect(errorOf(() => JSON.parse("{"))).toMatchObject({ code: "callback" });
  });
});

it("types a render function", () => {
  const Site = defineKind({
    ...NAMES,
    spec: z.object({ size: z.int().default(1) }),
    status: t.type({ url: t.string }),
  });
  expectTypeOf<OwnerOf<typeof Site>["spec"]>().toEqualTypeOf<{ size: number }>();
  expectTypeOf<OwnerOf<typeof Site>["metadata"]["namespace"]>().toEqualTypeOf<string>();
  const render: Render<typeof Site> = (owner) => ({
    manager: "sites",
    owner,
    objects: [],
    status: (seen) => ({ url: `size-${seen.owner.spec.size + 1}` }),
  });
  // @ts-expect-error: `url` is text.
  const wrong: Render<typeof Site> = (owner) => ({ ...render(owner), status: { url: 1 } });
  expect(wrong(rightOf(Site.check(site({})))).owner.spec.size).toBe(1);
});
