// The law `effective`: a reconciler that ignores a field of its spec agrees with its own fresh install.
import * as fc from "fast-check";
import { withValues } from "../../model/json/edit.js";
import {
  equal,
  formatPath,
  isList,
  isObject,
  valueAt,
  type Json,
  type JsonObject,
  type Path,
} from "../../model/json/json.js";
import { RefusedError } from "../cluster/client.js";
import { looksAlike } from "./end-state.js";
import type { FreshInstalls } from "./fresh.js";
import type { Counterexample } from "./simplify.js";
import { show, Violation } from "./violation.js";

const SAMPLES = 60;
/** A field may matter only beside certain values of the others. */
const TRIES = 12;

/** Two specs that differ in one field, whose installs are alike, as were those of every other such pair that was tried. */
export async function findIneffective<Spec>(
  fresh: FreshInstalls<Spec>,
  seed: number,
): Promise<Counterexample<Spec> | undefined> {
  const { bare } = fresh;
  if (!bare.checksLaw("effective")) return undefined;
  const samples = fc.sample(bare.check.specs, { numRuns: SAMPLES, seed }).filter(isObject) as JsonObject[];
  const fields = new Map(samples.flatMap((spec) => fieldsOf(spec, [])).map((path) => [formatPath(path), path]));
  const isInert = (name: string): boolean =>
    (bare.check.inert ?? []).some(
      (each) => name === each || name.startsWith(`${each}.`) || name.startsWith(`${each}[`),
    );
  for (const [name, path] of fields) {
    const pair = isInert(name) ? undefined : await alikeThroughout(fresh, pairsFor(path, samples) as [Spec, Spec][]);
    if (pair === undefined) continue;
    const detail = `The field ${name} has no effect on an install. If that is meant, name it in the option \`inert\`.`;
    const story = pair.map((spec, index) => `${index === 0 ? "an install of" : "is the same as one of"} ${show(spec)}`);
    const schedule = pair.map((spec) => ({ change: { spec }, passes: [], recovers: true }));
    return { schedule, violation: new Violation("effective", detail, story) };
  }
  return undefined;
}

/** A list counts as a field, and so do the fields of its first item. */
function fieldsOf(value: Json | undefined, path: Path): Path[] {
  if (isList(value)) return [path, ...(isObject(value[0]) ? fieldsOf(value[0], [...path, 0]) : [])];
  return isObject(value) ? Object.keys(value).flatMap((key) => fieldsOf(value[key], [...path, key])) : [path];
}

function pairsFor(path: Path, samples: readonly JsonObject[]): [JsonObject, JsonObject][] {
  const able = samples.filter((spec) => isObject(valueAt(spec, path.slice(0, -1))));
  return able.flatMap((spec, index): [JsonObject, JsonObject][] => {
    const others = [...able.slice(index), ...able.slice(0, index)];
    const other = others.find((each) => !equal(valueAt(each, path), valueAt(spec, path)));
    return other ? [[spec, withValues(spec, [[path, valueAt(other, path)]])]] : [];
  });
}

async function alikeThroughout<Spec>(
  fresh: FreshInstalls<Spec>,
  pairs: readonly [Spec, Spec][],
): Promise<[Spec, Spec] | undefined> {
  let alike: [Spec, Spec] | undefined;
  for (const pair of pairs.slice(0, TRIES)) {
    try {
      if (
        !looksAlike(
          (await fresh.install(pair[0])).world,
          (await fresh.install(pair[1])).world,
          fresh.bare.check.owner(pair[0]),
        )
      )
        return undefined;
      alike ??= pair;
    } catch (error) {
      // The arbitrary may never give this mixture, so nothing is promised for it.
      if (!(error instanceof RefusedError || error instanceof Violation)) throw error;
    }
  }
  return alike;
}
