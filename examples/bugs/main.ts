// `npm run bugs -- [--seed 1] [--runs 40] [NUMBER...]` looks for each bug, and then checks its corrected version.
import { parseArgs } from "node:util";
import { LawError } from "kubeplan/testing";
import { BUGS } from "./all.js";
import { check } from "./bug.js";

const { values, positionals } = parseArgs({
  options: { seed: { type: "string", default: "1" }, runs: { type: "string", default: "40" } },
  allowPositionals: true,
});
const [seed, runs] = [Number(values.seed), Number(values.runs)];

for (const bug of BUGS.filter(
  ({ source }) => positionals.length === 0 || positionals.includes(source.split("#")[1]!),
)) {
  const started = performance.now();
  const found: unknown = await check(bug, false, { seed, runs: 500 }).catch((error: unknown) => error);
  if (!(found instanceof LawError)) throw new Error(`${bug.source} was not found.`, { cause: found });
  console.log(`\n${bug.source}: found in ${Math.round((performance.now() - started) / 1000)} s\n${found.message}`);
  const { schedules } = await check(bug, true, { seed, runs, examples: [found.schedule as never] });
  console.log(`${bug.source}: the corrected version passes ${schedules} histories, that one among them.`);
}
