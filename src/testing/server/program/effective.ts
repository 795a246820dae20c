// The law `effective` for a program. A field is ignored only if it changes nothing wherever it was tried.
import { valueAt, type Json } from "../../../model/json/json.js";
import { withField, type Field, type Variations } from "../../arbitraries/schema/variations.js";
import { keyOfObject, type World } from "../../laws/world.js";
import type { Study } from "./study.js";

/** A field may matter only beside certain values of the others. With more of those than this, it is not judged. */
const MAX_CONTEXTS = 24;

/** Whether two installs differ in their objects, or in what the program asked for. */
export function differ(study: Study, one: World<unknown>, other: World<unknown>): boolean {
  const owner = one.cluster.get(study.manifest);
  const reads = (world: World<unknown>): string[] =>
    study.recordOf(world).journals.flatMap(({ sent }) => sent.flatMap(({ to, status }) => (status === 404 ? to : [])));
  const isRandom = study.likeness.hasRandomNames;
  const hasOtherReads = !isRandom && reads(one).some((each) => !reads(other).includes(each));
  return owner === undefined || hasOtherReads || !study.likeness.areAlike(one, other, keyOfObject(owner));
}

/** Pairs of specs that differ only in the field, or nothing if there are too many to try. */
export function pairsFor(
  field: Field<unknown>,
  fields: readonly Field<unknown>[],
  { allows }: Variations<unknown>,
): [unknown, unknown][] | undefined {
  const { from, path, values } = field;
  const isApart = (other: Field<unknown>): boolean =>
    !other.path.every((key, index) => key === path[index]) && !path.every((key, index) => key === other.path[index]);
  const others = fields.filter(isApart);
  const set = (spec: unknown, other: Field<unknown>, value: Json | undefined): unknown => {
    const [top] = other.path;
    const hasParent = top === undefined || valueAt(spec as Json, other.path.slice(0, -1)) !== undefined;
    const enclosed = hasParent ? spec : withField(spec, [top], valueAt(other.from as Json, [top]));
    const changed = withField(enclosed, other.path, value);
    return allows(changed) ? changed : spec;
  };
  const choicesOf = ({ values: choices }: Field<unknown>): readonly (Json | undefined)[] =>
    choices.filter((value) => value !== undefined).slice(0, typeof choices[0] === "string" ? 6 : 2);
  const everything = others.reduce((spec, other) => set(spec, other, other.values.includes(true) ? true : choicesOf(other)[0]), from);
  const contexts = [everything, ...others.flatMap((other) => choicesOf(other).map((value) => set(from, other, value)))];
  if (contexts.length > MAX_CONTEXTS) return undefined;
  const pairs = [
    ...values.map((value): [unknown, unknown] => [from, withField(from, path, value)]),
    ...[...new Set(contexts)].map((spec): [unknown, unknown] => [spec, withField(spec, path, values[0])]),
  ];
  return pairs.filter(([, changed]) => allows(changed));
}

export function isNamedIn(inert: readonly string[] | undefined, { name }: Field<unknown>): boolean {
  return (inert ?? []).some((each) => name === each || name.startsWith(`${each}.`) || name.startsWith(`${each}[`));
}
