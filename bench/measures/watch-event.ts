import type { WatchEvent } from "../../src/index.js";
import { objectsOf, snapshot, withEvent } from "../harness/library.js";
import { count, rounded, type Measure } from "../harness/measure.js";
import { profile } from "../harness/profile.js";
import { compareCalls } from "../harness/short-calls.js";
import { mix, SMALLEST_MIX } from "../workloads/mix.js";
import { Random } from "../workloads/random.js";
import { orThrow, parsePages } from "../workloads/workload.js";

const LATER = "99999999";

interface Informer {
  /** Takes in every event, each into the snapshot that the one before gave. */
  readonly consume: () => void;
  readonly check: () => void;
}

/** Each event is an object of its own, and they come in random order, so that neither size has a warmer cache. */
function informer(size: number, eventCount: number): Informer {
  const { livePages } = mix(size, "unchanged");
  const later = livePages.map((page) => page.replaceAll(/"resourceVersion":"\d+"/g, `"resourceVersion":"${LATER}"`));
  const random = new Random(size);
  const keyed: { key: number; event: WatchEvent }[] = [];
  while (keyed.length < eventCount)
    for (const object of parsePages(later))
      keyed.push({ key: random.between(0, 1e9), event: { type: "MODIFIED", object } });
  const events = keyed
    .slice(0, eventCount)
    .toSorted((left, right) => left.key - right.key)
    .map(({ event }) => event);

  let state = orThrow(snapshot(parsePages(livePages)));
  const total = objectsOf(state).length;
  return {
    consume: () => {
      for (const event of events) state = orThrow(withEvent(state, event));
    },
    check: () => {
      const updated = objectsOf(state).filter(({ metadata }) => metadata.resourceVersion === LATER);
      if (updated.length !== Math.min(total, eventCount)) throw new Error("The snapshot missed events");
    },
  };
}

/** A sample has as many events as the large snapshot has objects, so that it includes any amortised work. */
export const watchEvent: Measure = async (settings, name) => {
  const { size } = settings;
  const [few, many] = [informer(SMALLEST_MIX, size), informer(size, size)];
  const [small, large] = compareCalls(few.consume, many.consume, settings);
  few.check();
  many.check();
  if (settings.profile) await profile(name, many.consume);
  const each = (ms: number): string => `${rounded((ms * 1000) / size)} µs`;
  const measure = `One watch event into ${count(size)} against ${count(SMALLEST_MIX)}`;
  const detail = `per event: ${each(large)} against ${each(small)}`;
  const spent = { amount: (large * 1000) / size, unit: "µs" };
  return [{ measure, target: { atMost: 3 }, value: large / small, unit: "×", detail, spent }];
};
