// A spec often copies the owner's labels and annotations to its members. kubeplan's own are among them, and change as the
// set does, so they would restart pods. They are ignored wherever they stand in a manifest.
import {
  ASSUMED_PREFIX,
  DIGEST,
  FRAGMENT_DIGEST,
  LEDGER_PREFIX,
  OWNER,
  PART_OF,
  PAUSED,
  SET_ID,
  SKIP_FINALIZE,
  SOURCE_VERSIONS_PREFIX,
  STAMPED_KEYS_PREFIX,
} from "../../model/format.js";
import { withValues } from "../../model/json/edit.js";
import { isList, isObject, valueAt, type Json, type Path } from "../../model/json/json.js";
import type { Kind } from "../../model/kinds/kind.js";
import type { ApiObject } from "../../model/object.js";
import { RECORD_ANNOTATIONS } from "../../model/records.js";
import { podTemplatePath } from "./well-known.js";

const MARKS = new Set([...RECORD_ANNOTATIONS, SET_ID, PART_OF, DIGEST, FRAGMENT_DIGEST, OWNER, SKIP_FINALIZE, PAUSED]);

const PREFIXES = [LEDGER_PREFIX, ASSUMED_PREFIX, STAMPED_KEYS_PREFIX, SOURCE_VERSIONS_PREFIX];

const isMark = (key: string): boolean => MARKS.has(key) || PREFIXES.some((prefix) => key.startsWith(prefix));

/**
 * A workload or a custom resource that has such a mark already keeps it, since taking it out would restart the pods, or
 * change a selector that cannot change.
 */
export function withoutInherited(manifest: ApiObject, type: Kind, stored: ApiObject | undefined): ApiObject {
  const live = type.custom || podTemplatePath(manifest, type) !== undefined ? stored : undefined;
  const values = marksIn(manifest, []).map(
    (path) => [path, path[0] === "metadata" ? undefined : valueAt(live, path)] as const,
  );
  return values.length === 0 ? manifest : withValues(manifest, values);
}

/** The marks that a workload's pod template has kept, each with its value. */
export function marksOnPods(workload: ApiObject, type: Kind): (readonly [Path, Json | undefined])[] {
  const pod = podTemplatePath(workload, type);
  if (!pod?.length) return [];
  const metadata = [...pod, "metadata"];
  return marksIn(valueAt(workload, metadata), metadata).map((path) => [path, valueAt(workload, path)]);
}

function marksIn(value: Json | undefined, path: Path): Path[] {
  if (isList(value)) return value.flatMap((item, index) => marksIn(item, [...path, index]));
  if (!isObject(value)) return [];
  return Object.keys(value).flatMap((key) => (isMark(key) ? [[...path, key]] : marksIn(value[key], [...path, key])));
}
