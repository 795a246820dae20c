// Specs from a CRD's schema, which a real server accepts.
import * as fc from "fast-check";
import { withValues } from "../../model/json/edit.js";
import { canonical, isObject, listAt, objectAt, stringAt, type JsonObject } from "../../model/json/json.js";
import type { KubeObject } from "../../model/object.js";
import { versionOf } from "../../model/ref.js";
import { wireForm } from "../cluster/client.js";
import { rulesOf } from "./schema/cel.js";
import { childSchema, objection } from "./schema/validity.js";
import { sampleOf, valuesOf, type Overrides } from "./schema/values.js";
import { fieldsIn, withField, type Variations } from "./schema/variations.js";

interface FromCrd {
  readonly specs: fc.Arbitrary<JsonObject>;
  readonly owner: (spec: JsonObject) => KubeObject;
  readonly objects: readonly KubeObject[];
}

const ENVELOPE = ["apiVersion", "kind", "metadata", "status"];
const DRAWS = 100;

const VARIATIONS = new WeakMap<object, Variations<JsonObject>>();

/** Absent unless `fromCrd` made these specs. */
export const variationsOf = <Spec>(specs: fc.Arbitrary<Spec>): Variations<Spec> | undefined =>
  VARIATIONS.get(specs) as Variations<Spec> | undefined;

const without = (object: JsonObject | undefined, keys: readonly string[]): JsonObject =>
  Object.fromEntries(Object.entries(object ?? {}).filter(([key]) => !keys.includes(key)));

/**
 * The options `specs`, `owner` and `objects` for the owners that a CRD defines. `fields` replaces the values of single
 * fields, by paths such as `backup.bucket` or `users[].name`. With a `sample` of the custom resource, each spec is the
 * sample's with at most one field changed.
 */
export function fromCrd(crd: KubeObject, fields: Overrides = {}, sample?: KubeObject): FromCrd {
  const example = sample && wireForm(sample);
  const { envelope, root } = readDefinition(isObject(crd) ? wireForm(crd) : {}, example);
  // Some kinds have their fields at the top, as a ConfigMap does.
  const hasSpec = objectAt(root, "properties", "spec") !== undefined || example?.spec !== undefined;
  const schema = hasSpec
    ? (objectAt(root, "properties", "spec") ?? { type: "object" })
    : {
        type: "object",
        properties: without(objectAt(root, "properties"), ENVELOPE),
        required: listAt(root, "required").filter((key) => !ENVELOPE.includes(key as string)),
      };
  checkOverrides(schema, fields);
  const owner = (spec: JsonObject): JsonObject => (hasSpec ? { ...envelope, spec } : { ...envelope, ...spec });
  const allows: Variations<JsonObject>["allows"] = (spec, before) =>
    objection(root, owner(spec), before && owner(before)) === undefined;
  const fieldsOf: Variations<JsonObject>["fieldsOf"] = (base) => fieldsIn(base, schema, fields, allows);

  let specs: fc.Arbitrary<JsonObject>;
  let bases: () => JsonObject[];
  if (example === undefined) {
    const drawn = valuesOf({ ...schema, type: "object" }, { path: "", given: fields, mentions: rulesOf(root) });
    specs = accepted(drawn as fc.Arbitrary<JsonObject>, root, owner);
    bases = () => plainest(sampleOf(specs, DRAWS), allows);
  } else {
    const base = hasSpec ? (objectAt(example, "spec") ?? {}) : without(example, ENVELOPE);
    const reason = objection(root, owner(base));
    if (reason !== undefined) throw new TypeError(`The CRD does not allow the sample. Correct it at ${reason}.`);
    const others = fieldsOf(base)
      .flatMap(({ from, path, values }) => values.map((value) => withField(from, path, value)))
      .filter((spec) => allows(spec, base) && allows(base, spec));
    specs = fc.constantFrom(base, ...others);
    bases = () => [base];
  }
  VARIATIONS.set(specs, {
    get bases() {
      return bases();
    },
    fieldsOf,
    allows,
  });
  return { specs, owner, objects: [crd] };
}

/** The sample's version, or else the one that is stored. */
function readDefinition(crd: JsonObject, sample: JsonObject | undefined): { envelope: JsonObject; root: JsonObject } {
  if (crd.kind !== "CustomResourceDefinition" || crd.apiVersion !== "apiextensions.k8s.io/v1")
    throw new TypeError("fromCrd needs a CustomResourceDefinition of apiextensions.k8s.io/v1.");
  const served = listAt(crd, "spec", "versions")
    .filter(isObject)
    .filter((each) => each.served !== false);
  const wanted = sample && versionOf(stringAt(sample, "apiVersion") ?? "");
  const version = sample
    ? served.find(({ name }) => name === wanted)
    : (served.find(({ storage }) => storage) ?? served[0]);
  const [group, kind] = [stringAt(crd, "spec", "group"), stringAt(crd, "spec", "names", "kind")];
  const apiVersion = `${group}/${stringAt(version, "name")}`;
  if (sample && (sample.apiVersion !== apiVersion || sample.kind !== kind)) {
    const choices = served.map((each) => `${group}/${stringAt(each, "name")}`).join(" or ");
    throw new TypeError(`The sample must have the kind ${kind} and the apiVersion ${choices}.`);
  }
  const root = objectAt(version, "schema", "openAPIV3Schema");
  if (root === undefined) throw new TypeError(`The CRD of ${kind} serves no version with a schema. Give it one.`);
  const { name = "example", namespace, labels, annotations } = objectAt(sample, "metadata") ?? {};
  const scoped = stringAt(crd, "spec", "scope") === "Cluster" ? undefined : namespace;
  return { root, envelope: wireForm({ apiVersion, kind, metadata: { name, namespace: scoped, labels, annotations } }) };
}

function checkOverrides(schema: JsonObject, fields: Overrides): void {
  const below = (parent: JsonObject | undefined, step: string): JsonObject | undefined =>
    parent && (step === "[]" ? objectAt(parent, "items") : childSchema(parent, step));
  for (const [path, values] of Object.entries(fields)) {
    if ((path.match(/\[\]|[^.[\]]+/g) ?? []).reduce(below, schema) === undefined)
      throw new TypeError(`The CRD's spec has no field ${path}. Write a path such as users[].name.`);
    if (typeof values?.generate !== "function")
      throw new TypeError(`The values for ${path} must be a fast-check arbitrary, such as fc.constant(1).`);
  }
}

/** Applies the rules that are about the whole object. */
function accepted(
  specs: fc.Arbitrary<JsonObject>,
  root: JsonObject,
  owner: (spec: JsonObject) => JsonObject,
): fc.Arbitrary<JsonObject> {
  const objectionTo = (spec: JsonObject): string | undefined => objection(root, owner(spec));
  const reasons = sampleOf(specs, DRAWS).map(objectionTo);
  if (reasons.includes(undefined)) return specs.filter((spec) => objectionTo(spec) === undefined);
  throw new TypeError(`fromCrd finds no valid object. Give a sample. One attempt failed at ${reasons[0]}.`);
}

/** The spec with only the fields that it must have, and for an operator that needs more, one with many. */
function plainest(specs: readonly JsonObject[], allows: (spec: JsonObject) => boolean): JsonObject[] {
  const isScalar = (spec: JsonObject, key: string): boolean => /^(?:string|number)$/.test(typeof spec[key]);
  const stripped = (spec: JsonObject, keeps: (key: string) => boolean): JsonObject =>
    Object.keys(spec).reduce((rest, key) => {
      const fewer = withValues(rest, [[[key], undefined]]);
      return !keeps(key) && allows(fewer) ? fewer : rest;
    }, spec);
  // A count of zero switches most of an operator off.
  const zeros = (spec: JsonObject): number => canonical(spec).split(/:0\b/).length;
  const by = (cost: (spec: JsonObject) => number, among: readonly JsonObject[]): JsonObject[] =>
    among.toSorted((left, right) => zeros(left) - zeros(right) || cost(left) - cost(right)).slice(0, 1);
  const few = specs.slice(0, 20).map((spec) => stripped(spec, () => false));
  const many = specs.slice(0, 20).map((spec) => stripped(spec, (key) => isScalar(spec, key)));
  const [small, large] = [by((spec) => canonical(spec).length, few), by((spec) => -Object.keys(spec).length, many)];
  return canonical(small) === canonical(large) ? small : [...small, ...large];
}
