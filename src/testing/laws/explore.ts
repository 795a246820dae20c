// Every crash point and every order of writes, for one history of specs.
import type { Fault, FaultName, Schedule } from "../faults/fault.js";
import type { PassResult } from "./pass.js";

/** Plays a schedule, and returns how each of its faulty passes ended. */
export type Attempt<Spec> = (schedule: Schedule<Spec>) => Promise<PassResult[]>;

/** All orders of six independent writes. */
const MAX_ORDERS = 720;

export async function explore<Spec>(
  history: Schedule<Spec>,
  faults: readonly FaultName[],
  play: Attempt<Spec>,
): Promise<void> {
  await play(history);
  for (const [index, round] of history.entries()) {
    /** The history up to this round, whose first pass has the fault, and `more` rounds after it. */
    const attempt = async (fault: Fault<Spec>, more: number): Promise<PassResult | undefined> => {
      const faulty = { ...round, passes: [[fault]], recovers: false };
      const results = await play(history.with(index, faulty).slice(0, index + 1 + more));
      return results[history.slice(0, index).flatMap(({ passes }) => passes).length];
    };

    for (let at = 0; faults.includes("crash"); at++) {
      const crash: Fault<Spec> = { kind: "crash", on: "write", at };
      if (((await attempt(crash, 0))?.writes ?? 0) <= at) break;
      if (index + 1 < history.length) await attempt(crash, 1);
    }
    let choices: readonly number[] | undefined = faults.includes("reorder") ? [] : undefined;
    for (let count = 0; choices !== undefined && count < MAX_ORDERS; count++) {
      choices = nextChoices(choices, (await attempt({ kind: "reorder", choices }, 0))?.choiceCounts ?? []);
    }
  }
}

/** The next order to try: the last choice that has an alternative left moves on, and those after it start over. */
function nextChoices(choices: readonly number[], choiceCounts: readonly number[]): number[] | undefined {
  const made = choiceCounts.map((_, index) => choices[index] ?? 0);
  const last = made.findLastIndex((choice, index) => choice + 1 < (choiceCounts[index] ?? 0));
  return last < 0 ? undefined : [...made.slice(0, last), (made[last] ?? 0) + 1];
}
