// No cost may grow faster than its input.
import { count, rounded, type Measure, type Row, type Settings } from "../harness/measure.js";
import { profile } from "../harness/profile.js";
import { compareCalls } from "../harness/short-calls.js";
import { BYSTANDERS, DIMENSIONS } from "../workloads/dimensions.js";

export const growth: Measure = async (settings, name) => {
  const rows: Row[] = [];
  for (const [what, [usual, make]] of Object.entries(DIMENSIONS)) {
    const size = settings.quick ? 4 : usual;
    rows.push(
      await row(
        `${what}, ${count(4 * size)} against ${count(size)}`,
        [make(size), make(4 * size)],
        6,
        settings,
        `${name}-${rows.length}`,
      ),
    );
  }
  for (const [what, make] of Object.entries(BYSTANDERS)) {
    const size = settings.size / 100;
    rows.push(
      await row(
        `${what}, among ${count(100 * size)} against ${count(size)}`,
        [make(size), make(100 * size)],
        2,
        settings,
        `${name}-${rows.length}`,
      ),
    );
  }
  return rows;
};

async function row(
  measure: string,
  [few, many]: readonly [() => unknown, () => unknown],
  atMost: number,
  settings: Settings,
  name: string,
): Promise<Row> {
  const [small, large] = compareCalls(few, many, { ...settings, repetitions: Math.ceil(settings.repetitions / 2) });
  if (settings.profile && large / small > atMost) await profile(name, many);
  const detail = `${rounded(large)} ms against ${rounded(small)} ms`;
  return { measure, target: { atMost }, value: large / small, unit: "×", detail, spent: { amount: large, unit: "ms" } };
}
