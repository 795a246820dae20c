import * as fc from "fast-check";
import { fromCrd } from "kubeplan/testing";
import { expect, test } from "vitest";
import { variationsOf } from "../../../src/testing/arbitraries/crd.js";
import { crd, OPEN } from "../../support/manifests.js";
import { SHOP, SHOP_CRD } from "../../support/shop-operator.js";
import { STRICT_CRD } from "../../support/strict-crd.js";

const drawn = ({ specs }: ReturnType<typeof fromCrd>): any[] => fc.sample(specs, { numRuns: 100, seed: 1 });

test("specs keep to rules, combinations and Go's patterns", () => {
  const specs = drawn(fromCrd(STRICT_CRD));
  for (const { level, both, port, bucket, range, source, tls, zones, address } of specs) {
    expect(`${level} ${both} ${bucket}`).toMatch(/^(?:debug|info) c[a-f]{2,} s3:\/\/(?:.*\/)?$/i);
    expect([port >= 1024, range.min < (range.max ?? 2), new Set(zones).size >= 3]).toEqual([true, true, true]);
    expect(["git" in source !== "url" in source, (tls.mode === "Own") === "secret-name" in tls]).toEqual([true, true]);
    // Its rule calls a function that is not known here.
    expect(address).toBeUndefined();
  }
  expect(new Set(specs.map(({ tls }) => tls.mode))).toEqual(new Set(["Off", "Own"]));
  expect(new Set(specs.map(({ growing }) => growing)).size).toBe(1);
});

test("with a sample, a spec differs from it in one field at most", () => {
  const changes = drawn(fromCrd(SHOP_CRD, {}, SHOP)).map((spec) =>
    Object.entries(SHOP.spec).flatMap(([key, value]) => (String(spec[key]) === String(value) ? [] : key)),
  );
  expect(new Set(changes.map(String))).toEqual(new Set(["", "replicas", "greeting", "aisles"]));
});

test("a rule about the past limits updates, but not new owners", () => {
  const { bases, allows } = variationsOf(fromCrd(STRICT_CRD).specs)!;
  const [small, large] = [1, 2].map((growing) => ({ ...bases[0], growing }));
  expect([allows(large!, small), allows(small!, large), allows(small!)]).toEqual([true, false, true]);
});

test("a sample stands in for a schema, and a kind need not have a spec", () => {
  const sample = { apiVersion: "kubeplan.test/v1", kind: "Box", metadata: { name: "a" } };
  const open = fromCrd(crd("kubeplan.test", "Box", { spec: OPEN }), {}, { ...sample, spec: { image: "app:1.4" } });
  expect(drawn(open)).toContainEqual({ image: "app:1.5" });
  const flat = fromCrd(crd("kubeplan.test", "Box", { open: { type: "boolean" } }), {}, { ...sample, open: true });
  expect(drawn(flat).map(flat.owner)).toContainEqual({ ...sample, open: false });
});

test("a required field with no valid value is named", () => {
  const count = { type: "integer", "x-kubernetes-validations": [{ rule: "self != self" }] };
  const spec = { type: "object", required: ["count"], properties: { count } };
  expect(() => fromCrd(crd("kubeplan.test", "Box", { spec }))).toThrow("no value for count");
});
