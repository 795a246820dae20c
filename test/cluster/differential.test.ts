import { afterAll, beforeAll, expect, test } from "vitest";
import { runHistory, type Report } from "./differential/history.js";
import { twinOf } from "./differential/setup.js";
import { startControlPlane, type ControlPlane } from "./support/control-plane.js";

const COUNT = Number(process.env.DIFFERENTIAL_HISTORIES ?? 255);
const FIRST_SEED = Number(process.env.DIFFERENTIAL_SEED ?? 1);
const AT_ONCE = 4;

let plane: ControlPlane;
beforeAll(async () => {
  plane = await startControlPlane({ controllers: false });
});
afterAll(() => plane.stop());

test(
  `${COUNT} random histories of writes end the same on both clusters`,
  { timeout: 60_000 + COUNT * 1000 },
  async () => {
    const twin = await twinOf(plane.send);
    const seeds = Array.from({ length: COUNT }, (_, index) => FIRST_SEED + index).values();
    const reports: Report[] = [];
    const work = async (): Promise<void> => {
      for (const seed of seeds) reports.push(await runHistory(seed, plane.send, twin.fork().send));
    };
    await Promise.all(Array.from({ length: AT_ONCE }, work));

    const disagreements = reports.flatMap(({ disagreement }) => disagreement ?? []);
    expect(disagreements.length, disagreements.slice(0, 3).join("\n\n")).toBe(0);

    // Agreeing would be easy if nearly every write were refused, or none.
    if (COUNT < 100) return;
    const statuses = reports.flatMap((report) => report.statuses);
    expect(statuses.filter((status) => status < 300).length).toBeGreaterThan(statuses.length / 2);
    expect([...new Set(statuses)]).toEqual(expect.arrayContaining([200, 201, 404, 409, 422, 500]));
  },
);
