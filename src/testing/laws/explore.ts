// Every crash point and every order of writes, for one history of specs.
import type { Fault, FaultName, Schedule } from "../faults/fault.js";
import type { Ending } from "./pass.js";

/** Plays a schedule, and returns how each of its troubled passes ended. */
export type Attempt<Spec> = (schedule: Schedule<Spec>) => Promise<Ending[]>;

/** All orders of six independent writes. */
const MOST_ORDERS = 720;

export async function explore<Spec>(
  history: Schedule<Spec>,
  faults: readonly FaultName[],
  play: Attempt<Spec>,
): Promise<void> {
  await play(history);
  for (const [index, round] of history.entries()) {
    /** The history up to this round, whose first pass has the fault, and `more` rounds after it. */
    const attempt = async (fault: Fault<Spec>, more: number): Promise<Ending | undefined> => {
      const troubled = { ...round, passes: [[fault]], recovers: false };
      return (await play(history.with(index, troubled).slice(0, index + 1 + more))).at(
        history.slice(0, index).flatMap(({ passes }) => passes).length,
      );
    };

    for (let at = 0; faults.includes("crash"); at++) {
      const crash: Fault<Spec> = { kind: "crash", on: "write", at };
      if (((await attempt(crash, 0))?.writes ?? 0) <= at) break;
      if (index + 1 < history.length) await attempt(crash, 1);
    }
    let choices: readonly number[] | undefined = faults.includes("reorder") ? [] : undefined;
    for (let count = 0; choices !== undefined && count < MOST_ORDERS; count++) {
      choices = nextChoices(choices, (await attempt({ kind: "reorder", choices }, 0))?.forks ?? []);
    }
  }
}

/** Counts like an odometer whose wheels have as many positions as each fork had writes. */
function nextChoices(choices: readonly number[], forks: readonly number[]): number[] | undefined {
  const made = forks.map((_, index) => choices[index] ?? 0);
  const last = made.findLastIndex((choice, index) => choice + 1 < (forks[index] ?? 0));
  return last < 0 ? undefined : [...made.slice(0, last), (made[last] ?? 0) + 1];
}
