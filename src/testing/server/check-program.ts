// The laws for any controller that takes a kubeconfig. It runs in real time, and its rest is judged by its silence.
import { setTimeout as sleep } from "node:timers/promises";
import type { KubeObject } from "../../model/object.js";
import { messageOf } from "../../model/thrown.js";
import type { Tally } from "../laws/types.js";
import { checkWhole, REST_MS, type Started, type WholeOptions } from "../laws/whole/check-controller.js";
import type { Activity, Connection, Life } from "../laws/whole/life.js";
import { spawnWith } from "./process.js";
import { listen } from "./serve.js";

/** What `checkProgram` tries. `runs` defaults to 20. */
export interface ProgramLawOptions<Spec, Owner = KubeObject> extends WholeOptions<Spec, Owner> {
  /** A command with its arguments, which gets `KUBECONFIG`. Or a function that gets a kubeconfig's text and starts it in this process. */
  readonly program: readonly string[] | ((kubeconfig: string) => Started | Promise<Started>);
  /** The longest that it is silent while it has work to do. Default: 200. */
  readonly silenceMs?: number;
  /** The longest that it waits before it tries a failed request or watch again. Default: 6000. */
  readonly retryMs?: number;
}

type Timing = Required<Pick<ProgramLawOptions<unknown>, "silenceMs" | "retryMs">>;

const START_MS = 60_000;
/** A finding is tried again with this many times the patience, in case the machine was only busy. */
const PATIENCE = 4;
/** A silence is made of several waits, so that one stall of this process does not pass for one. */
const SLICES = 5;
/** A program that polls is never silent. It is at rest after this many silences' worth of time without a change. */
const POLLING = 20;

/** As `checkController`, over HTTP on 127.0.0.1. It starts, kills and restarts the program. Runs may not repeat exactly. */
export async function checkProgram<Spec, Owner extends KubeObject = KubeObject>(
  options: ProgramLawOptions<Spec, Owner>,
): Promise<Tally> {
  const { program, silenceMs = 200, retryMs = 6000, runs = 20 } = options;
  if (typeof program !== "function" && !(Array.isArray(program) && program.length > 0))
    throw new TypeError(
      'Give `program` as a command with its arguments, such as ["node", "main.js"], or as a function.',
    );
  if (!(silenceMs > 0 && retryMs >= 0)) throw new RangeError("`silenceMs` must be above 0, and `retryMs` at least 0.");
  const launch =
    (patience: number) =>
    (connection: Connection): Promise<Life> =>
      overHttp(program, connection, { silenceMs: patience * silenceMs, retryMs: Math.min(patience, 2) * retryMs });
  return checkWhole({ ...options, runs }, REST_MS, launch(1), launch(PATIENCE));
}

async function overHttp(
  program: ProgramLawOptions<unknown>["program"],
  connection: Connection,
  timing: Timing,
): Promise<Life> {
  const { kubeconfig, close } = await listen(connection.send, connection.refused);
  let hasExited = false;
  const exited = (why: string): void => {
    hasExited = true;
    connection.exited(why);
  };
  const start = async (): Promise<Started> =>
    typeof program === "function" ? program(kubeconfig) : spawnWith(program, kubeconfig, exited);
  const started = start().catch((error: unknown) => exited(messageOf(error)));
  return {
    idle: async (activity, retries) => {
      for (const deadline = Date.now() + START_MS; activity.messages === 0 && !hasExited; await sleep(5))
        if (Date.now() > deadline)
          throw new Error("The program sent no request for a minute. It has to use the kubeconfig that it is given.");
      await silence(activity, retries, timing, () => hasExited);
    },
    nextTimer: () => undefined,
    // It may be waiting for a reply, which only the end of the connection lets it give up.
    kill: async () => {
      await Promise.all([started.then((each) => each?.stop()).catch(() => {}), sleep(0).then(close)]);
    },
  };
}

async function silence(
  activity: Activity,
  retries: boolean,
  { silenceMs, retryMs }: Timing,
  isOver: () => boolean,
): Promise<void> {
  const sliceMs = silenceMs / SLICES;
  for (let [silent, unchanged] = [0, 0]; !isOver();) {
    const { messages, changes } = activity;
    await sleep(sliceMs);
    silent = messages === activity.messages ? silent + 1 : 0;
    unchanged = changes === activity.changes ? unchanged + 1 : 0;
    const slices = Math.max(SLICES, retries && activity.toRetry.size > 0 ? retryMs / sliceMs : 0);
    if (silent < slices && unchanged < slices + POLLING * SLICES) continue;
    return retries ? activity.toRetry.clear() : undefined;
  }
}
