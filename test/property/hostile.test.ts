// Every law over the whole generator, through `reconcile` and `startController`. `npm run laws` tries many more histories.
import { LawError } from "kubeplan/testing";
import { describe, expect, test } from "vitest";
import { event, meddling, to } from "../support/rounds.js";
import { hostileHistory } from "./batches.js";
import { featuresOf, pairTable, type Feature } from "./features.js";
import { checkHostile } from "./hostile.js";
import { FIXED_FAULTS, isOpenFault, OPEN_FAULTS, openFault } from "./open-faults.js";

describe("each open fault", () => {
  test.for(Object.entries(OPEN_FAULTS))("%s still breaks its law", async ([name, { law, example, mode }]) => {
    const met: (string | undefined)[] = [];
    const note = (...broken: Parameters<typeof openFault>): boolean => met.push(openFault(...broken)) > 0;
    await checkHostile({ laws: [law], mode, examples: [example], runs: 0, replans: 0, isKnown: note }).catch(
      (error: unknown) => expect(error).not.toBeInstanceOf(LawError),
    );
    expect(met, "If it is fixed, move it to FIXED_FAULTS.").toContain(name);
  });
});

for (const [name, { example, mode }] of Object.entries(FIXED_FAULTS))
  test(`${name} stays fixed`, async () => {
    expect((await checkHostile({ mode, examples: [example], runs: 0, isKnown: isOpenFault })).schedules).toBe(1);
  });

test.for([1, 3, 4, 6, 7].map((seed) => ({ seed, ...hostileHistory(seed) })))(
  "history $seed, for $kind, $mode, keeps every law but for the open faults",
  async ({ schedule, ...driver }) => {
    expect((await checkHostile({ ...driver, examples: [schedule], runs: 0, isKnown: isOpenFault })).schedules).toBe(1);
  },
);

test("a whole controller keeps them through a rotation, a restart and a bad render, which the long run counts", async () => {
  const parts = { database: 0, password: 1, restarts: 0 };
  const history = [to(parts), to({ ...parts, password: 2 }, meddling("restart"), event("the render throws in derive"))];
  let features: Feature[] = [];
  await checkHostile({
    mode: "controller",
    examples: [history],
    runs: 0,
    isKnown: isOpenFault,
    onHistory: (...played) => void (features = featuresOf(...played)),
  });
  expect(features).toEqual(["derive", "generated", "rotation", "stamps", "restart", "bad render"]);
  expect(pairTable([features, ["derive", "hold"]])).toMatch(
    / derive +1000\n.* hold +500 500\n.* generated +500 +0 500\n/,
  );
});
