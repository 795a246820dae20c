import { fork } from "node:child_process";
import { once } from "node:events";
import { totalmem } from "node:os";
import type { Row, Settings } from "./measure.js";

const NODE_FLAGS = [
  "--expose-gc",
  // Otherwise helper threads go on sweeping after a collection, and charge it to the next timed call.
  "--single-threaded-gc",
  `--max-old-space-size=${Math.round(Math.min(16384, (totalmem() / 2 ** 20) * 0.75))}`,
];

/** Takes a measure in a new process, so that no other has shaped its heap or its compiled code. */
export async function isolated(name: string, settings: Settings, build?: string): Promise<readonly Row[] | undefined> {
  const worker = fork(new URL("../worker.js", import.meta.url), [name, JSON.stringify(settings)], {
    execArgv: NODE_FLAGS,
    env: { ...process.env, KUBEPLAN_BENCH_BUILD: build },
  });
  let rows: readonly Row[] | undefined;
  worker.on("message", (message) => (rows = message as Row[]));
  await once(worker, "close");
  return rows;
}
