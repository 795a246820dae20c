// When running pods are up to date without a new stamp: as it begins with `assumeCurrent`, as it is narrowed to fewer
// `keys`, or as its workload or a source joins the set or leaves it.
import { applyEntry, entriesOf } from "../../../diff/managers.js";
import { ASSUMED_PREFIX, DIGEST, shortHash, STAMPED_KEYS_PREFIX } from "../../../model/format.js";
import { equal, NONE, sorted, stringAt, valueAt, type Path } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import { sortedBy } from "../../../model/order.js";
import type { Records } from "../../../model/record-table.js";
import { keyOf } from "../../../model/ref.js";
import type { Binding } from "../../../model/step.js";
import type { Member } from "../../input/member.js";
import type { PlacedStamp } from "../../input/stamps.js";
import { creates } from "../../tasks/task.js";
import type { Facts } from "../facts.js";
import { podsOf } from "../workloads.js";
import { recordsFor } from "./left-on-pods.js";
import { partOwned } from "./owned.js";
import { changesContent, formsBeforeMove, type Moment } from "./stamp-content.js";
import { isStatefulSet } from "./stateful-sets.js";

export type StampValue = Omit<Binding, "path">;

export interface Stamping {
  readonly stamp: PlacedStamp;
  readonly value: StampValue;
  /** What the value of another form of the stamp would be, after this plan or before it. */
  readonly valueOf: (form: PlacedStamp, when: Moment) => StampValue;
}

/** The stamp in the workload's own annotations, while its places keep what they hold. Nothing if it goes to those places. */
export function asAssumed(stamping: Stamping, workload: Member, facts: Facts): readonly Binding[] | undefined {
  const { stamp, value } = stamping;
  const { running, verdict } = judgePods(stamping, workload, facts);
  if (verdict !== "current") return undefined;
  const present = stamp.paths.flatMap((path) => {
    const text = stringAt(running, ...path);
    return text === undefined ? NONE : { path, parts: [text] };
  });
  return [{ path: pathOfNote(ASSUMED_PREFIX, stamp), ...value }, ...present];
}

/**
 * The verdict rests on the sources and the workload as they are now, and a pass may stop after it has changed a source or
 * deleted the workload. So the owner keeps the verdict until the workload has been written.
 */
export function verdictToRecord(stamping: Stamping, workload: Member, facts: Facts): Records["assumed"] {
  const { stamp, value } = stamping;
  // A workload that is replaced takes its annotations with it.
  const outlastsIt = creates(facts.writes.get(workload)) || recordedFor(stamp, workload, facts) !== undefined;
  const changesSource = stamp.sources.some((each) => facts.writes.has(each) || facts.deletes.has(each));
  const isAtRisk = outlastsIt || changesSource || formsBeforeMove(stamp, workload, facts).length > 0;
  const { running, verdict } = isAtRisk || isStatefulSet(workload) ? judgePods(stamping, workload, facts) : NO_PODS;
  if (running === undefined || (verdict === "stamped" && !outlastsIt) || (verdict === "outdated" && !isAtRisk))
    return NONE;
  const text = verdict === "current" ? textOf(value) : "";
  return text === undefined ? NONE : [[keyOf(workload), stamp.key, text]];
}

/** Somebody may delete a StatefulSet and leave its pods, so the owner has a copy of what is assumed of those. */
export function copyToRecord(stamp: PlacedStamp, workload: Member): Records["assumed"] {
  const note = isStatefulSet(workload) ? stringAt(workload.stored, ...pathOfNote(ASSUMED_PREFIX, stamp)) : undefined;
  return note === undefined ? NONE : [[keyOf(workload), stamp.key, note]];
}

/** So that a later plan can tell an edit of `keys` from a change of the sources. */
export function keysNote(stamp: PlacedStamp): readonly Binding[] {
  return stamp.keys ? [{ path: pathOfNote(STAMPED_KEYS_PREFIX, stamp), parts: [sorted(stamp.keys).join()] }] : NONE;
}

/** An annotation of the workload itself, which restarts nothing. */
export function pathOfNote(prefix: string, { key }: PlacedStamp): Path {
  return ["metadata", "annotations", prefix + shortHash(key).slice(0, 12)];
}

function recordedFor({ key }: PlacedStamp, workload: Member, facts: Facts): string | undefined {
  return recordsFor(workload, facts).assumed.find(([, name]) => name === key)?.[2];
}

/** Nothing while it depends on what a later step returns. */
export function textOf({ parts }: StampValue): string | undefined {
  return parts.every((part) => typeof part === "string") ? parts.join("") : undefined;
}

interface Pods {
  readonly running?: ApiObject;
  /** `stamped` leaves it to Kubernetes, which restarts them if the stamp in their template changes. */
  readonly verdict: "stamped" | "current" | "outdated";
}

const NO_PODS: Pods = { verdict: "stamped" };

/** What was assumed holds until a source changes, although the stamp has lost `assumeCurrent` since. */
export function mayBeAssumed(stamp: PlacedStamp, workload: Member, facts: Facts): boolean {
  const earlier = valueAt(workload.stored, pathOfNote(ASSUMED_PREFIX, stamp)) ?? recordedFor(stamp, workload, facts);
  const isAsked = stamp.assumeCurrent === true || stamp.keys !== undefined;
  return isAsked || earlier !== undefined || formsBeforeMove(stamp, workload, facts).length > 0;
}

function judgePods(stamping: Stamping, workload: Member, facts: Facts): Pods {
  const { stamp } = stamping;
  const running = mayBeAssumed(stamp, workload, facts) ? asRunning(workload, facts) : undefined;
  if (running === undefined) return NO_PODS;
  const state = stateOfPods(stamping, running, workload, facts);
  if (state !== "unknown") return { running, verdict: state };
  return { running, verdict: stamp.assumeCurrent && !changesContent(stamp, facts) ? "current" : "outdated" };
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

/** A hash of content, or resourceVersions. */
const OUR_FORM = /^(?:[\da-f]{32}|\d+(?:\.\d+)*)$/;

/** `stamped` if the stamp in its places tells whether they are up to date, and `unknown` if nothing does. */
function stateOfPods(
  { stamp, value, valueOf }: Stamping,
  running: ApiObject,
  workload: Member,
  facts: Facts,
): "stamped" | "current" | "unknown" {
  const note = pathOfNote(ASSUMED_PREFIX, stamp);
  const wasAssumed = valueAt(running, note) !== undefined;
  const isRunning = (each: StampValue): boolean =>
    (wasAssumed ? [note] : stamp.paths).every((path) => (textOf(each) ?? null) === valueAt(running, path));
  if (isRunning(value)) return wasAssumed ? "current" : "stamped";
  const recorded = recordedFor(stamp, workload, facts);
  if (recorded !== undefined && recorded !== valueAt(running, note))
    return recorded === textOf(value) ? "current" : "stamped";
  if (formsBeforeMove(stamp, workload, facts).some((form) => isRunning(valueOf(form, "after")))) return "current";
  const before = stringAt(running, ...pathOfNote(STAMPED_KEYS_PREFIX, stamp))?.split(",");
  const wereCurrent =
    isRunning(valueOf({ ...stamp, keys: before }, "after")) ||
    (!equal(before, stamp.keys && sorted(stamp.keys)) &&
      isRunning(valueOf({ ...stamp, keys: before }, "before")) &&
      !changesContent(stamp, facts));
  // A key that begins to count may have changed since the pods started.
  if (wereCurrent) return stamp.keys?.every((key) => before?.includes(key) ?? true) ? "current" : "unknown";
  const ours = partOwned(running, [applyEntry(entriesOf(running), facts.manager) ?? NONE].flat(), workload.type);
  const applied = stringAt(ours, ...(stamp.paths[0] ?? NONE));
  // Without our digest, the workload was released, or its fields have only just been handed over from another manager.
  const wasReleased = (facts.desired.retire ?? facts.desired.takeOver) === undefined && OUR_FORM.test(applied ?? "");
  const hasBegun = applied !== undefined && (running.metadata.annotations?.[DIGEST] !== undefined || wasReleased);
  // Pods that a StatefulSet has left do not show who stamped them.
  const mayBeOurs =
    workload.stored === undefined && stamp.paths.some((path) => /^[\da-f]{32}$/.test(stringAt(running, ...path) ?? ""));
  return wasAssumed || hasBegun || mayBeOurs ? "stamped" : "unknown";
}
