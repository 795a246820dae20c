import { againstParse, warmUp } from "../harness/against-parse.js";
import { count, rounded, type Measure, type Point, type Settings } from "../harness/measure.js";
import { mix, SMALLEST_MIX } from "../workloads/mix.js";

/** Short runs are noisy and cheap, so they get more repetitions. The largest takes minutes, and runs once. */
function repetitionsAt(size: number, settings: Settings): number {
  if (size > settings.size) return 1;
  return size < settings.size ? settings.repetitions * 3 : settings.repetitions;
}

export const scale: Measure = async (settings, name) => {
  warmUp(() => [mix(SMALLEST_MIX, "unchanged")], settings);
  const factors = [0.01, 0.1, 1, settings.quick ? 2 : 10];
  const sizes = factors.map((factor) => Math.round(settings.size * factor)).filter((size) => size >= SMALLEST_MIX);
  const curve: Point[] = [];
  for (const size of sizes) {
    const own = {
      ...settings,
      repetitions: repetitionsAt(size, settings),
      profile: settings.profile && size > settings.size,
    };
    const { parse, plan } = await againstParse(mix(size, "unchanged"), own, name);
    curve.push({ size, parse, plan });
  }
  const [base, largest] = curve.slice(-2) as [Point, Point];
  const measure = `Cost per object at ${count(largest.size)} against ${count(base.size)}`;
  const detail = curve.map(({ size, plan }) => `${rounded(plan)} µs at ${count(size)}`).join(", ");
  const spent = { amount: largest.plan, unit: "µs" };
  return [{ measure, target: { atMost: 1.5 }, value: largest.plan / base.plan, unit: "×", detail, curve, spent }];
};
