// Every law over the whole generator, through `reconcile` and `startController`. `npm run laws` tries many more histories.
import { LawError } from "kubeplan/testing";
import { describe, expect, test } from "vitest";
import { hostileHistory } from "./batches.js";
import { checkHostile } from "./hostile.js";
import { FIXED_FAULTS, OPEN_FAULTS, openFault } from "./open-faults.js";

const isKnown = (...broken: Parameters<typeof openFault>): boolean => openFault(...broken) !== undefined;

describe("each open fault", () => {
  test.for(Object.entries(OPEN_FAULTS))("%s still breaks its law", async ([name, { law, example, mode, kind }]) => {
    const met: (string | undefined)[] = [];
    const note = (...broken: Parameters<typeof openFault>): boolean => met.push(openFault(...broken)) > 0;
    await checkHostile({ mode, kind, laws: [law], examples: [example], runs: 0, replans: false, isKnown: note }).catch(
      (error: unknown) => expect(error).not.toBeInstanceOf(LawError),
    );
    expect(met, "If it is fixed, move it to FIXED_FAULTS.").toContain(name);
  });
});

for (const [name, { example, mode, kind }] of Object.entries(FIXED_FAULTS))
  test(`${name} stays fixed`, async () => {
    expect((await checkHostile({ mode, kind, examples: [example], runs: 0, isKnown })).schedules).toBe(1);
  });

test.for([1, 2, 3, 4, 5, 6, 7, 8].map((seed) => ({ seed, ...hostileHistory(seed) })))(
  "history $seed, for $kind, $mode, keeps every law but for the open faults",
  async ({ schedule, ...driver }) => {
    expect((await checkHostile({ ...driver, examples: [schedule], runs: 0, isKnown })).schedules).toBe(1);
  },
);
