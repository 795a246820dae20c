import { groupBy } from "fp-ts/lib/NonEmptyArray.js";
import type { InputError } from "../model/decode/input-error.js";
import { listAt, stringAt, type Json } from "../model/json/json.js";
import type { Problem } from "../model/problem.js";
import type { Located } from "./input.js";
import { formatPlace } from "./errors.js";

const FLAGS: Readonly<Record<string, string>> = {
  "owner metadata.name": "--owner",
  "owner metadata.namespace": "--namespace",
  "desired manager": "--manager",
};

/** Turns the planner's places, such as `objects[3]`, into files and lines, or into the flag that gave the value. */
export function locate(error: InputError, desired: Located<unknown>, live: Located<unknown>): InputError {
  const placeOf = (at: string): string => {
    const [, list, index, rest] = /^(objects|snapshot)\[(\d+)\]\.?(.*)$/.exec(at) ?? [];
    const place = (list === "snapshot" ? live : desired).places[Number(index)];
    if (place) return rest ? `${formatPlace(place)} (${rest})` : formatPlace(place);
    if (desired.document) return at === "desired" ? desired.document.file : `${desired.document.file} (${at})`;
    return FLAGS[`${at} ${error.field}`] ?? at;
  };
  return { ...error, at: error.at.map(placeOf) };
}

function liesInManifest({ code }: Problem): boolean {
  return code === "malformed" || code === "unknown-kind";
}

/** Adds file and line to the problems that lie in a manifest rather than in the cluster. */
export function locateProblems(problems: readonly Problem[], desired: Located<unknown>): readonly Problem[] {
  if (!problems.some(liesInManifest)) return problems;
  const manifests = listAt(desired.value as Json, "objects");
  const located = desired.places.map((place, index) => ({ place, manifest: manifests[index] }));
  const keyOf = (manifest?: Json): string => `${stringAt(manifest, "kind")}/${stringAt(manifest, "metadata", "name")}`;
  const byName = groupBy(({ manifest }: (typeof located)[number]) => keyOf(manifest))(located);
  return problems.map((problem) => {
    if (!liesInManifest(problem)) return problem;
    const { target, cause } = problem;
    const places = (byName[`${target.kind}/${target.name}`] ?? [])
      .filter(({ manifest }) => (stringAt(manifest, "metadata", "namespace") ?? target.namespace) === target.namespace)
      .map(({ place }) => formatPlace(place));
    return places.length === 0 ? problem : { ...problem, cause: `${cause} (${places.join(", ")})` };
  });
}

/** A remedy that names the command's flag where the library's names its policy. */
export function withFlags(problem: Problem): Problem {
  const flagOf = (_: string, name: string): string => `pass --${name.replace("Empty", "-empty")}`;
  return { ...problem, remedy: problem.remedy.replaceAll(/set `policy\.(adopt|recreate|allowEmpty)`/g, flagOf) };
}
