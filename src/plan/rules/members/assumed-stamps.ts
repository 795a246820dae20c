// When running pods are up to date without a new stamp: as it begins with `assumeCurrent`, or is narrowed to fewer `keys`.
import { applyEntry, entriesOf } from "../../../diff/managers.js";
import { ASSUMED_PREFIX, DIGEST, shortHash, STAMPED_KEYS_PREFIX } from "../../../model/format.js";
import { NONE, sorted, stringAt, valueAt, type Path } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import { sortedBy } from "../../../model/order.js";
import { keyOf } from "../../../model/ref.js";
import type { Binding } from "../../../model/step.js";
import type { Member } from "../../input/member.js";
import type { PlacedStamp } from "../../input/stamps.js";
import type { Facts } from "../facts.js";
import { podsOf } from "../workloads.js";
import { partOwned } from "./owned.js";
import { changesContent } from "./stamp-content.js";
import { isStatefulSet } from "./stateful-sets.js";

export type StampValue = Omit<Binding, "path">;

interface Stamping {
  readonly stamp: PlacedStamp;
  readonly value: StampValue;
  /** What the value would be with other `keys`. */
  readonly valueWith: (keys: PlacedStamp["keys"]) => StampValue;
}

/** The stamp in the workload's own annotations, while its places keep what they hold. Nothing if it goes to those places. */
export function asAssumed(stamping: Stamping, workload: Member, facts: Facts): readonly Binding[] | undefined {
  const { stamp, value } = stamping;
  const running = stamp.assumeCurrent || stamp.keys ? asRunning(workload, facts) : undefined;
  const pods = running && stateOfPods(stamping, running, workload, facts);
  const isAssumed =
    pods === "current" || (pods === "unknown" && stamp.assumeCurrent && !hasChanged(stamp, workload, facts));
  if (!isAssumed) return undefined;
  const present = stamp.paths.flatMap((path) => {
    const text = stringAt(running, ...path);
    return text === undefined ? NONE : { path, parts: [text] };
  });
  return [{ path: pathOfNote(ASSUMED_PREFIX, stamp), ...value }, ...present];
}

export function owesRestart(stamping: Stamping, workload: Member, facts: Facts): boolean {
  const running = hasChanged(stamping.stamp, workload, facts) ? asRunning(workload, facts) : undefined;
  return running !== undefined && stateOfPods(stamping, running, workload, facts) === "unknown";
}

/** So that a later plan can tell an edit of `keys` from a change of the sources. */
export function keysNote(stamp: PlacedStamp): readonly Binding[] {
  return stamp.keys ? [{ path: pathOfNote(STAMPED_KEYS_PREFIX, stamp), parts: [sorted(stamp.keys).join()] }] : NONE;
}

/** An annotation of the workload itself, which restarts nothing. */
export function pathOfNote(prefix: string, { key }: PlacedStamp): Path {
  return ["metadata", "annotations", prefix + shortHash(key).slice(0, 12)];
}

/** Whether this plan changes a source, or an earlier one has. */
function hasChanged(stamp: PlacedStamp, workload: Member, facts: Facts): boolean {
  return facts.owner.records.restartOwed.includes(keyOf(workload)) || changesContent(stamp, facts);
}

/** The live workload, or for a StatefulSet that has gone and left its pods, as much of it as they show. */
function asRunning(workload: Member, { view }: Facts): ApiObject | undefined {
  const { stored, manifest, namespace } = workload;
  if (stored !== undefined || !isStatefulSet(workload)) return stored;
  const [pod] = sortedBy(
    podsOf(manifest, namespace, view).pods.filter((each) => !isTerminating(each)),
    ({ metadata }) => metadata.name,
  );
  return pod && { ...manifest, spec: { template: { metadata: pod.metadata } } };
}

/** `stamped` if the stamp in its places tells whether they are up to date, and `unknown` if nothing does. */
function stateOfPods(
  { stamp, value, valueWith }: Stamping,
  running: ApiObject,
  workload: Member,
  { manager }: Facts,
): "stamped" | "current" | "unknown" {
  const note = pathOfNote(ASSUMED_PREFIX, stamp);
  const wasAssumed = valueAt(running, note) !== undefined;
  const isRunning = ({ parts }: StampValue): boolean =>
    parts.every((part) => typeof part === "string") &&
    (wasAssumed ? [note] : stamp.paths).every((path) => parts.join("") === valueAt(running, path));
  if (isRunning(value)) return wasAssumed ? "current" : "stamped";
  const before = stringAt(running, ...pathOfNote(STAMPED_KEYS_PREFIX, stamp))?.split(",");
  // A key that begins to count may have changed since the pods started.
  if (isRunning(valueWith(before)))
    return stamp.keys?.every((key) => before?.includes(key) ?? true) ? "current" : "unknown";
  const ours = partOwned(running, [applyEntry(entriesOf(running), manager) ?? NONE].flat(), workload.type);
  // Without our digest, those fields have only just been handed over from a retired manager.
  const hasBegun =
    running.metadata.annotations?.[DIGEST] !== undefined && valueAt(ours, stamp.paths[0] ?? NONE) !== undefined;
  // Pods that a StatefulSet has left do not show who stamped them.
  const mayBeOurs =
    workload.stored === undefined && stamp.paths.some((path) => /^[\da-f]{32}$/.test(stringAt(running, ...path) ?? ""));
  return wasAssumed || hasBegun || mayBeOurs ? "stamped" : "unknown";
}
