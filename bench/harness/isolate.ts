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

export interface Worker {
  /** Takes the measure once more. Nothing if it has failed. */
  readonly measure: () => Promise<readonly Row[] | undefined>;
  readonly stop: () => Promise<void>;
}

/** A new process for one measure, so that no other has shaped its heap or its compiled code. */
export function startWorker(name: string, settings: Settings, build?: string): Worker {
  const child = fork(new URL("../worker.js", import.meta.url), [name, JSON.stringify(settings)], {
    execArgv: NODE_FLAGS,
    env: { ...process.env, KUBEPLAN_BENCH_BUILD: build },
  });
  const ended = once(child, "exit").then(() => undefined);
  return {
    measure: () => {
      child.send("measure");
      return Promise.race([ended, once(child, "message").then(([rows]) => rows as Row[])]);
    },
    stop: async () => {
      if (child.connected) child.disconnect();
      await ended;
    },
  };
}

export async function isolated(name: string, settings: Settings): Promise<readonly Row[] | undefined> {
  const worker = startWorker(name, settings);
  return worker.measure().finally(worker.stop);
}
