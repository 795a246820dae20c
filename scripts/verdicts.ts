// How often `checkProgram` is right about an operator with one planted bug, or with one awkward habit.
//   npm run verdicts -- bugs | habits [--times N] [--only PATTERN] [--jobs N] [--budget SECONDS]
import { parseArgs } from "node:util";
import { fromCrd, LawError } from "../src/testing/index.js";
import { checkProgram } from "../src/testing/server/index.js";
import { BUGS, HABITS, SHOP, SHOP_CRD, startShops, type Trait } from "../test/support/shop-operator.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    times: { type: "string", default: "1" },
    only: { type: "string", default: "" },
    jobs: { type: "string", default: "4" },
    budget: { type: "string" },
  },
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
      budgetMs: values.budget === undefined ? undefined : 1000 * Number(values.budget),
    });
    return { verdict: "passes", detail: `${covered.histories} histories, ${covered.unconfirmed} unconfirmed` };
  } catch (error) {
    return { verdict: error instanceof LawError ? error.law : "error", detail: String(error) };
  }
}

const chosen = expected.filter(([trait]) => new RegExp(values.only).test(trait));
const waiting = Array.from({ length: Number(values.times) }, (_, index) =>
  chosen.map(([trait, wanted]) => ({ trait, wanted, seed: index + 1 })),
).flat();
const total = waiting.length;
let right = 0;

async function work(): Promise<void> {
  for (let next = waiting.shift(); next !== undefined; next = waiting.shift()) {
    const startMs = performance.now();
    const { verdict, detail } = await verdictOn(next.trait, next.seed);
    const seconds = Math.round((performance.now() - startMs) / 1000);
    const isRight = next.wanted.split(" or ").includes(verdict);
    const shown = isRight ? (detail.split("\n")[1] ?? detail) : `EXPECTED ${next.wanted}\n${detail}`;
    console.log(`${next.trait}: ${verdict} after ${seconds} s. ${shown}`);
    right += Number(isRight);
  }
}

// The checks mostly wait, so a few run side by side.
await Promise.all(Array.from({ length: Number(values.jobs) }, work));
console.log(`${right} of ${total} verdicts are right.`);
process.exit(right === total ? 0 : 1);
