// The law `effective` for a program. A field is ignored only if it changes nothing wherever it was tried.
import { sorted, valueAt, type Json } from "../../../model/json/json.js";
import { withField, type Field, type Variations } from "../../arbitraries/schema/variations.js";
import { RefusedError } from "../../cluster/client.js";
import { specInWords, Violation } from "../../laws/violation.js";
import { keyOfObject, type World } from "../../laws/world.js";
import type { Journal } from "./aimed-requests.js";
import type { Finding } from "./confirm.js";
import type { Study } from "./study.js";

type Pair = readonly [unknown, unknown];

/** A field may matter only beside certain values of the others. With more of those than this, it is not judged. */
const MAX_CONTEXTS = 24;

/** Whether two installs differ in their objects, or in what the program asked for. */
export function differ(study: Study, one: World<unknown>, other: World<unknown>): boolean {
  const owner = one.cluster.get(study.manifest);
  const reads = (world: World<unknown>): string[] =>
    study.recordOf(world).journals.flatMap(({ sent }) => sent.flatMap(({ to, status }) => (status === 404 ? to : [])));
  const isRandom = study.likeness.hasRandomNames;
  const hasOtherReads = !isRandom && reads(one).some((each) => !reads(other).includes(each));
  const hasOtherText = study.surroundings.difference(one, other, "") !== undefined;
  return (
    owner === undefined || hasOtherReads || hasOtherText || !study.likeness.areAlike(one, other, keyOfObject(owner))
  );
}

/** Pairs of specs that differ only in the field, or nothing if there are too many to try. */
export function pairsFor(
  field: Field<unknown>,
  fields: readonly Field<unknown>[],
  { allows }: Variations<unknown>,
): Pair[] | undefined {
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
  const everything = others.reduce(
    (spec, other) => set(spec, other, other.values.includes(true) ? true : choicesOf(other)[0]),
    from,
  );
  const contexts = [everything, ...others.flatMap((other) => choicesOf(other).map((value) => set(from, other, value)))];
  if (contexts.length > MAX_CONTEXTS) return undefined;
  const pairs = [
    ...values.map((value): Pair => [from, withField(from, path, value)]),
    ...[...new Set(contexts)].map((spec): Pair => [spec, withField(spec, path, values[0])]),
  ];
  return pairs.filter(([, changed]) => allows(changed));
}

/** `playDeletion` plays an owner's creation and deletion. Returns the finding if the field has no effect in any pair, or else whether an effect was seen. */
export async function findNoEffect(
  study: Study,
  field: Field<unknown>,
  pairs: readonly [Pair, ...Pair[]],
  playDeletion: (spec: unknown) => Promise<readonly Journal[] | undefined>,
): Promise<Finding | boolean> {
  const [first] = pairs;
  const installs = new Map<unknown, World<unknown>>();
  const install = async (spec: unknown): Promise<World<unknown>> => {
    const world = installs.get(spec) ?? (study.baselines.known(spec) ?? (await study.baselines.install(spec))).world;
    installs.set(spec, world);
    return world;
  };
  const writesOnDeletion = async (spec: unknown): Promise<string> => {
    const sent = (await playDeletion(spec))?.[1]?.sent ?? [];
    return String(sorted(new Set(sent.flatMap(({ didWork, to }) => (didWork ? to : [])))));
  };
  try {
    for (const [one, other] of pairs) if (differ(study, await install(other), await install(one))) return true;
    if ((await writesOnDeletion(first[0])) !== (await writesOnDeletion(first[1]))) return true;
    // The effect may only be late.
    study.controller.next = { isMet: () => true, quietMs: study.pace.longMs };
    if (differ(study, (await study.baselines.install(first[1])).world, await install(first[0]))) return true;
  } catch (error) {
    // Nothing is known of a pair that cannot be installed.
    if (error instanceof RefusedError || error instanceof Violation) return false;
    throw error;
  }
  const detail = `The field ${field.name} has no effect, in ${pairs.length} pairs of specs that differ only there. If that is meant, name it in --inert or the option \`inert\`.`;
  const story = first.map(
    (spec, index) => `${index === 0 ? "an install of" : "is the same as one of"} ${specInWords(study.check, spec)}`,
  );
  const schedule = first.map((spec) => ({ change: { spec }, passes: [], recovers: true }));
  return { violation: new Violation("effective", detail, story), field: field.name, schedule };
}
