import { writeFileSync } from "node:fs";
import type { Profiler } from "node:inspector";
import { Session } from "node:inspector/promises";
import { collectGarbage } from "./clock.js";
import { progress } from "./measure.js";
import { inRepository } from "./paths.js";

const SHOWN = 25;

/** Profiles one call, apart from the timed ones, which sampling would slow down. */
export async function profile(name: string, call: () => unknown): Promise<void> {
  const session = new Session();
  session.connect();
  await session.post("Profiler.enable");
  await session.post("Profiler.setSamplingInterval", { interval: 250 });
  collectGarbage();
  await session.post("Profiler.start");
  await call();
  const { profile: recorded } = await session.post("Profiler.stop");
  session.disconnect();

  const path = `bench/out/${name}.cpuprofile`;
  writeFileSync(inRepository(path), JSON.stringify(recorded));
  progress(`self time in ${path}:`);
  for (const [place, share] of selfShares(recorded).slice(0, SHOWN))
    progress(`${(share * 100).toFixed(1).padStart(6)}%  ${place}`);
}

function selfShares({ nodes }: Profiler.Profile): [string, number][] {
  const sampled = nodes.filter(({ callFrame }) => callFrame.url !== "node:inspector");
  const total = sampled.reduce((sum, { hitCount = 0 }) => sum + hitCount, 0);
  const shares = new Map<string, number>();
  for (const { callFrame, hitCount = 0 } of sampled) {
    const file = callFrame.url.replace(/^.*\/(bench\/out|node_modules)\//, "");
    const place = `${callFrame.functionName || "(anonymous)"}  ${file && `${file}:${callFrame.lineNumber + 1}`}`;
    shares.set(place, (shares.get(place) ?? 0) + hitCount / total);
  }
  return [...shares].toSorted(([, left], [, right]) => right - left);
}
