import type { InputError } from "../model/decode/input-error.js";
import { listAt, stringAt, type Json } from "../model/json/json.js";
import type { Problem } from "../model/problem.js";
import type { Input } from "./input.js";
import { formatPlace, type Place } from "./trouble.js";

const FLAGS: Readonly<Record<string, string>> = {
  "owner metadata.name": "--owner",
  "owner metadata.namespace": "--namespace",
  "desired manager": "--manager",
};

/** Turns the planner's places, such as `objects[3]`, into files and lines, or into the flag that gave the value. */
export function locate(error: InputError, desired: Input<unknown>, live: Input<unknown>): InputError {
  const placeOf = (at: string): string => {
    const [, list, index, rest] = /^(objects|snapshot)\[(\d+)\]\.?(.*)$/.exec(at) ?? [];
    const place = (list === "snapshot" ? live : desired).places[Number(index)];
    if (place) return rest ? `${formatPlace(place)} (${rest})` : formatPlace(place);
    if (desired.home) return at === "desired" ? desired.home.file : `${desired.home.file} (${at})`;
    return FLAGS[`${at} ${error.field}`] ?? at;
  };
  return { ...error, at: error.at.map(placeOf) };
}

function liesInManifest({ code }: Problem): boolean {
  return code === "malformed" || code === "unknown-kind";
}

/** Adds file and line to the problems that lie in a manifest rather than in the cluster. */
export function locateProblems(problems: readonly Problem[], desired: Input<unknown>): readonly Problem[] {
  if (!problems.some(liesInManifest)) return problems;
  const manifests = listAt(desired.value as Json, "objects");
  const byName = new Map<string, { readonly namespace: string | undefined; readonly place: Place }[]>();
  for (const [index, place] of desired.places.entries()) {
    const manifest = manifests[index];
    const key = `${stringAt(manifest, "kind")}/${stringAt(manifest, "metadata", "name")}`;
    const namesakes = byName.get(key) ?? [];
    namesakes.push({ namespace: stringAt(manifest, "metadata", "namespace"), place });
    byName.set(key, namesakes);
  }
  return problems.map((problem) => {
    if (!liesInManifest(problem)) return problem;
    const { target, cause } = problem;
    const places = (byName.get(`${target.kind}/${target.name}`) ?? [])
      .filter(({ namespace = target.namespace }) => namespace === target.namespace)
      .map(({ place }) => formatPlace(place));
    return places.length === 0 ? problem : { ...problem, cause: `${cause} (${places.join(", ")})` };
  });
}
