import { Bench } from "tinybench";
import { collectGarbage, cpuMs, median } from "./clock.js";
import type { Settings } from "./measure.js";

/**
 * The median CPU milliseconds of two calls that are too short to time once. They take turns, so that a change in the
 * machine's load falls on both.
 */
export function compareCalls(
  first: () => void,
  second: () => void,
  { quick, repetitions }: Settings,
): [number, number] {
  const rounds: [number[], number[]] = [[], []];
  collectGarbage();
  for (let round = 0; round < repetitions; round++) {
    const bench = new Bench({
      now: cpuMs,
      throws: true,
      time: quick ? 0 : 300,
      iterations: 1,
      warmup: !quick,
      warmupIterations: 1,
    });
    bench.add("first", first, { async: false }).add("second", second, { async: false });
    bench.runSync().forEach(({ result }, side) => {
      if (result.state !== "completed") throw new Error(`The timing ended as ${result.state}`);
      rounds[side]?.push(result.latency.p50);
    });
  }
  return [median(rounds[0]), median(rounds[1])];
}
