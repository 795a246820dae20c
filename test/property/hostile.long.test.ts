// Every law over whole histories of all parts. `npm run laws` tries many more.
import { expect, test } from "vitest";
import { hostileHistory } from "./batches.js";
import { checkHostile } from "./hostile.js";

test.for([1, 3].map((seed) => ({ seed, ...hostileHistory(seed) })))(
  "history $seed, for $kind, $mode, keeps every law",
  async ({ schedule, ...driver }) => {
    expect((await checkHostile({ ...driver, examples: [schedule], runs: 0 })).schedules).toBe(1);
  },
);
