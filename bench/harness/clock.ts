import { GCProfiler } from "node:v8";

export interface Cost {
  readonly cpuMs: number;
  /** The part of the elapsed time that went to garbage collection. */
  readonly gcShare: number;
}

/** User and system time of the whole process, which other load on the machine disturbs less than elapsed time. */
export function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** A quick run, whose times mean nothing, has no `gc` and is spared the wait. */
export function collectGarbage(): void {
  globalThis.gc?.();
}

/** Starts from a collected heap, so that a call pays for the collections it causes and for nobody else's garbage. */
export function timed<T>(call: () => T): readonly [result: T, cost: Cost] {
  collectGarbage();
  const collections = new GCProfiler();
  collections.start();
  const [startedCpu, startedAt] = [cpuMs(), performance.now()];
  const result = call();
  const [spent, elapsed] = [cpuMs() - startedCpu, performance.now() - startedAt];
  const gcMs = collections.stop().statistics.reduce((sum, { cost }) => sum + cost / 1000, 0);
  return [result, { cpuMs: spent, gcShare: gcMs / elapsed }];
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((left, right) => left - right);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}
