// Another tool's checksum of a Secret would let the owner's readers test guesses. So the record of a replacement only marks
// where one was, and its value is taken from the pods, which have it anyway.
import { withValues } from "../../../model/json/edit.js";
import { listAt, NONE, objectAt, stringAt, type Json, type JsonObject, type Path } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";

const AS_ON_PODS = "(as on the pods)";
const HASH = /[\da-f]{32}/i;
const CHECKSUM_NAME = /checksum|hash|digest|sha\d/i;
const OF_SECRET = /secret|password|credential/i;
/** Other variables of that shape may be ids, which must not be lost if no pod is left. */
const CHECKSUM_VARIABLE = /secret|sum|hash|sha/i;

interface Place {
  readonly path: Path;
  readonly text: string;
  readonly name: string;
  readonly mayBeId: boolean;
  readonly on: (pod: ApiObject) => string | undefined;
}

const named = (items: readonly Json[], name: string | undefined): Json | undefined =>
  items.find((each) => stringAt(each, "name") === name);

function placesIn(values: JsonObject): readonly Place[] {
  const template = ["spec", "template"];
  const marks = (["annotations", "labels"] as const).flatMap((map) =>
    Object.keys(objectAt(values, ...template, "metadata", map) ?? {}).map((key) => ({
      path: [...template, "metadata", map, key],
      name: key,
      mayBeId: false,
      on: (pod: ApiObject) => pod.metadata[map]?.[key],
    })),
  );
  const variables = listAt(values, ...template, "spec", "containers").flatMap((container, index) =>
    listAt(container, "env").map((variable, position) => {
      const name = stringAt(variable, "name") ?? "";
      const envOf = (pod: ApiObject): readonly Json[] =>
        listAt(named(listAt(pod, "spec", "containers"), stringAt(container, "name")), "env");
      const path = [...template, "spec", "containers", index, "env", position, "value"];
      return {
        path,
        name,
        mayBeId: !CHECKSUM_VARIABLE.test(name),
        on: (pod: ApiObject) => stringAt(named(envOf(pod), name), "value"),
      };
    }),
  );
  return [...marks, ...variables].map((place) => ({ ...place, text: stringAt(values, ...place.path) ?? "" }));
}

export function withoutChecksums(values: JsonObject, podsStay: boolean): JsonObject {
  const checksums = placesIn(values).filter(
    ({ name, text, mayBeId }) => (HASH.test(text) || (podsStay && CHECKSUM_NAME.test(name))) && (podsStay || !mayBeId),
  );
  // No pod has the object's own annotations, and none restarts without them.
  const own = Object.keys(objectAt(values, "metadata", "annotations") ?? {}).filter(
    (key) => CHECKSUM_NAME.test(key) && OF_SECRET.test(key),
  );
  return withValues(values, [
    ...checksums.map(({ path }) => [path, AS_ON_PODS] as const),
    ...own.map((key) => [["metadata", "annotations", key], undefined] as const),
  ]);
}

/** Without a pod that has it, a checksum is left out. Nothing then runs that would restart for it. */
export function withChecksums(values: JsonObject, newestFirst: () => readonly ApiObject[]): JsonObject {
  const marked = placesIn(values).filter(({ text }) => text === AS_ON_PODS);
  const pods = marked.length === 0 ? NONE : newestFirst();
  return withValues(
    values,
    marked.map(({ path, on }) => [path, pods.map(on).find((text) => text !== undefined)]),
  );
}
