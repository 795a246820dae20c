// The fields of any arbitrary's specs, as far as drawing some shows them.
import * as fc from "fast-check";
import { equal, formatPath, isObject, valueAt, type Json, type Path } from "../../../model/json/json.js";
import { variationsOf } from "../../arbitraries/crd.js";
import type { Field, Variations } from "../../arbitraries/schema/variations.js";

const DRAWS = 40;
const BASES = 3;

export function variationsFor(
  specs: fc.Arbitrary<unknown>,
  seed: number,
  immutable: readonly string[],
): Variations<unknown> {
  const { bases, fieldsOf, allows } = variationsOf(specs) ?? drawnFrom(specs, seed);
  const isFixed = (name: string): boolean =>
    immutable.some((field) => field === "spec" || isAmong([field], name) || isAmong([name], field));
  return {
    bases,
    fieldsOf,
    allows: (spec, before) =>
      allows(spec, before) &&
      (before === undefined ||
        !differingPaths(spec as Json, before as Json, [])
          .map(formatPath)
          .some(isFixed)),
  };
}

/** Whether a field is one of these, or is in one. */
export function isAmong(fields: readonly string[] | undefined, name: string): boolean {
  return (fields ?? []).some((each) => name === each || name.startsWith(`${each}.`) || name.startsWith(`${each}[`));
}

/** Only the arbitrary's own specs are used, since nothing is promised for a mixture of two. */
function drawnFrom(specs: fc.Arbitrary<unknown>, seed: number): Variations<unknown> {
  const drawn = [
    ...new Map(fc.sample(specs, { numRuns: DRAWS, seed }).map((spec) => [fc.stringify(spec), spec])).values(),
  ];
  const fields = new Map<string, Field<unknown>>();
  for (const from of drawn)
    for (const other of drawn) {
      const [path, ...more] = differingPaths(from as Json, other as Json, []);
      if (path === undefined || more.length > 0) continue;
      const name = formatPath(path) || "the spec";
      const field = fields.get(name) ?? { name, path, from, values: [], mayBeInert: path.length === 0 };
      const values = [...field.values, ...(field.from === from ? [valueAt(other as Json, path)] : [])];
      fields.set(name, { ...field, values });
    }
  const whole = { name: "the spec", path: [], mayBeInert: true, values: drawn.slice(1, 3) as Json[] };
  return {
    bases: drawn.slice(0, BASES),
    fieldsOf: (from) => (fields.size > 0 || drawn.length < 2 ? [...fields.values()] : [{ ...whole, from }]),
    allows: (spec, before) => before !== undefined || drawn.some((each) => equal(each as Json, spec as Json)),
  };
}

function differingPaths(left: Json | undefined, right: Json | undefined, path: Path): Path[] {
  if (!isObject(left) || !isObject(right)) return equal(left, right) ? [] : [path];
  const keys = new Set([...Object.keys(left), ...Object.keys(right)]);
  return [...keys].flatMap((key) => differingPaths(left[key], right[key], [...path, key]));
}
