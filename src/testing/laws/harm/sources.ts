// The part of `keeps-running` about stamps: a source must not change while its workload cannot follow.
import { equal, objectAt, stringAt } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import { identityOfRef, keyOf } from "../../../model/ref.js";
import { dependenciesOf, isJob, nameOf, nameOfKey, removed, templateOf } from "./objects.js";
import { namedBy } from "./pods.js";
import { isRefused, isWantedThroughout, liveOf, type Happening, type Scene } from "./scene.js";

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
    const live = from.some((source) => keyOf(identityOfRef(source)) === key) ? liveOf(to, scene) : undefined;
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
