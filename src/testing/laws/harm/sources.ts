// The clauses about stamps: a source changes only if its workload can follow, and then the workload does.
import { equal, objectAt, stringAt, type Json } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import { identityOfRef, keyOf, type Ref } from "../../../model/ref.js";
import { OTHER_MANAGER } from "../../faults/drift.js";
import { managersOf } from "../ownership.js";
import {
  annotation,
  dependenciesOf,
  isJob,
  keyOfObject,
  nameOf,
  nameOfKey,
  removed,
  templateOf,
  uidOf,
} from "./objects.js";
import { namedBy } from "./pods.js";
import {
  isRefused,
  isWantedThroughout,
  liveOf,
  type Happening,
  type Loaded,
  type Memory,
  type Scene,
} from "./scene.js";
import { wants, type Wish } from "./wish.js";

export function sourceRanAhead(happening: Happening, scene: Scene): string | undefined {
  const { key, by, write, before, after } = happening;
  const { memory, wish } = scene;
  if (by !== "us" || before === undefined || scene.isBlind || memory.wishes.length > 1) return undefined;
  if (!isWantedThroughout(scene, key) || (!removed(happening) && equal(before.data, after?.data))) return undefined;
  const isRotation = wish.generated.some(
    ({ secret, field }) =>
      secret === key &&
      objectAt(before, "data")?.[field] &&
      stringAt(before, "data", field) !== stringAt(after, "data", field),
  );
  for (const { to, from, keys } of wish.stamps) {
    if (keys?.every((field) => stringAt(before, "data", field) === stringAt(after, "data", field))) continue;
    const live = from.some((source) => keyOfRef(source) === key) ? liveOf(to, scene) : undefined;
    if (live === undefined || isTerminating(live)) continue;
    const manifest = wish.objects.get(to);
    const why = manifest ? obstacleTo(manifest, scene) : isRotation && wish.held.has(to) ? "is held" : undefined;
    if (why)
      return `A source changed without its workload: ${write} changed ${nameOfKey(key)}, and ${nameOf(live)} ${why}.`;
  }
  return undefined;
}

function obstacleTo(workload: ApiObject, scene: Scene): string | undefined {
  if (isRefused(workload, scene)) return "is refused by the server";
  // A Job that has an environment or names anything may need the source itself.
  const awaited = dependenciesOf(workload).find((key) => {
    const job = scene.wish.objects.get(key);
    const pod = templateOf(job)?.spec;
    const standsAlone = namedBy(pod, "").length === 0 && objectAt(pod, "containers", 0, "env", 0) === undefined;
    return job && isJob(job) && standsAlone && !scene.memory.completed.has(key);
  });
  return awaited && `waits for ${nameOfKey(awaited)}`;
}

type Stamp = Wish["stamps"][number];

const stampsOf = ({ stamps }: Wish, workload: string): Stamp[] => stamps.filter(({ to }) => to === workload);
const keyOfRef = (ref: Ref): string => keyOf(identityOfRef(ref));

/** Whether a new spec only narrows the workload's stamps to fewer keys, or adds stamps that take its pods to be current. */
export function isOnlyRestamped(workload: string, previous: Wish, { cluster, memory, wish }: Scene): boolean {
  const [before, after] = [stampsOf(previous, workload), stampsOf(wish, workload)];
  const isSame = (one: Stamp, other: Stamp): boolean =>
    one.how === other.how && one.from.map(keyOfRef).join() === other.from.map(keyOfRef).join();
  const isNarrower = ({ keys }: Stamp, old: Stamp): boolean =>
    keys !== undefined &&
    keys.length < (old.keys?.length ?? Infinity) &&
    keys.every((each) => old.keys?.includes(each) ?? true);
  const isHarmless = (stamp: Stamp): boolean =>
    before.length === 0 ? stamp.assumeCurrent : before.some((old) => isSame(stamp, old) && isNarrower(stamp, old));
  const declared = ({ objects, generated }: Wish, key: string): Json =>
    [objects.get(key) ?? null, generated.filter(({ secret }) => secret === key)] as Json;
  const isAsItWas = (key: string): boolean => equal(declared(previous, key), declared(wish, key));
  return (
    memory.isCarriedOut &&
    memory.wishes.length <= 2 &&
    after.length >= Math.max(1, before.length) &&
    after.every(
      (stamp) => isHarmless(stamp) && stamp.from.every((each) => cluster.get(each) && isAsItWas(keyOfRef(each))),
    ) &&
    isAsItWas(workload)
  );
}

/** A wish may be carried out at any time, so what it does not stamp no longer has to reach the pods. */
export function forgetUnstamped({ loaded }: Memory, wish: Wish): void {
  for (const [id, known] of loaded) {
    const source = keyOfObject(known.source);
    const stamp = stampsOf(wish, keyOfObject(known.workload)).find(({ from }) => from.map(keyOfRef).includes(source));
    const keys = known.keys?.filter((each) => stamp?.keys?.includes(each) ?? true) ?? stamp?.keys;
    if (stamp === undefined) loaded.delete(id);
    else loaded.set(id, { ...known, keys });
  }
}

/** The part of `truthful` about stamps. It is asked when the reconciler has converged, and notes that state for the next time. */
export function sourceNotFollowed(scene: Scene): string | undefined {
  const { cluster, memory, wish } = scene;
  const earlier = memory.loaded;
  const present = wish.stamps.flatMap(({ to, from, keys }) => {
    const workload = wish.objects.has(to) ? liveOf(to, scene) : undefined;
    if (workload === undefined || annotation(workload, "kubeplan/create-only") === "true") return [];
    return from
      .flatMap((each) => cluster.get(each) ?? [])
      .map((source) => [`${to} ${keyOfObject(source)}`, { source, workload, keys }] as const);
  });
  memory.loaded = new Map(present);
  for (const [id, { source, workload }] of present) {
    const known = earlier.get(id);
    const isSame =
      known && uidOf(known.workload) === uidOf(workload) && equal(templateOf(known.workload), templateOf(workload));
    const changed = isSame && changedKey(known, source, wish);
    if (changed)
      return `Pods have not followed their source: ${changed} in ${nameOf(source)} has changed, and the pod template of ${nameOf(workload)} has not.`;
  }
  return undefined;
}

/** In a member, what somebody else writes is no part of the stamp, and neither is a generated value's predecessor. */
function changedKey({ source: before, keys }: Loaded, after: ApiObject, wish: Wish): string | undefined {
  const isOurs = (key: string): boolean =>
    [before, after].every((each) => !managersOf(each, ["data", key]).includes(OTHER_MANAGER)) &&
    !key.startsWith("kubeplan.");
  const isPartlyOurs = ["ignore", "create-only"].some((choice) => annotation(after, `kubeplan/${choice}`));
  return (keys ?? Object.keys({ ...objectAt(before, "data"), ...objectAt(after, "data") }))
    .filter((key) => !wants(wish, keyOfObject(after)) || (isOurs(key) && !isPartlyOurs))
    .find((key) => stringAt(before, "data", key) !== stringAt(after, "data", key));
}
