// How often `checkProgram` is right about an operator with one planted bug, or with one awkward habit.
//   npm run verdicts -- bugs | habits [--times N] [--only TEXT]
import { parseArgs } from "node:util";
import { fromCrd, LawError } from "../src/testing/index.js";
import { checkProgram } from "../src/testing/server/index.js";
import { BUGS, HABITS, SHOP, SHOP_CRD, startShops, type Trait } from "../test/support/shop-operator.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { times: { type: "string", default: "1" }, only: { type: "string", default: "" } },
});
const expected: [Trait, string][] =
  positionals[0] === "habits" ? HABITS.map((habit) => [habit, "passes"]) : (Object.entries(BUGS) as [Trait, string][]);

async function verdictOn(trait: Trait, seed: number): Promise<{ verdict: string; detail: string }> {
  try {
    const { covered } = await checkProgram({
      ...fromCrd(SHOP_CRD, {}, SHOP),
      cluster: { pods: { model: "full" } },
      program: (kubeconfig) => startShops(kubeconfig, trait),
      seed,
    });
    return { verdict: "passes", detail: `${covered.histories} histories, ${covered.unconfirmed} unconfirmed` };
  } catch (error) {
    return { verdict: error instanceof LawError ? error.law : "error", detail: String(error) };
  }
}

// The checks mostly wait, so they run side by side.
const chosen = expected.filter(([trait]) => new RegExp(values.only).test(trait));
const results = await Promise.all(
  chosen.map(async ([trait, wanted]) => {
    const outcomes: boolean[] = [];
    for (let seed = 1; seed <= Number(values.times); seed++) {
      const startMs = performance.now();
      const { verdict, detail } = await verdictOn(trait, seed);
      const seconds = Math.round((performance.now() - startMs) / 1000);
      const shown = verdict === wanted ? (detail.split("\n")[1] ?? detail) : `EXPECTED ${wanted}\n${detail}`;
      console.log(`${trait}: ${verdict} after ${seconds} s. ${shown}`);
      outcomes.push(verdict === wanted);
    }
    return outcomes;
  }),
);
const all = results.flat();
console.log(`${all.filter(Boolean).length} of ${all.length} verdicts are right.`);
process.exit(all.every(Boolean) ? 0 : 1);
