// Checks that the working tree gives the same results as a commit.
import { Command, InvalidArgumentError } from "commander";
import { buildCommit, buildWorkingTree, loadLibrary } from "../harness/builds.js";
import { benchCases, corpusCases, generatedCase, type Case } from "./cases.js";
import { differencesOf, type Difference } from "./difference.js";
import { resultsOf } from "./results.js";

const VALUE_WIDTH = 300;
/** How many cases are printed for each kind of difference. */
const EXAMPLES = 5;

function wholeNumber(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number.");
}

const command = new Command("npm run compare --")
  .argument("<commit>", "the commit to compare the working tree with")
  .option("--situations <count>", "how many situations to generate", wholeNumber, 10_000)
  .option("--seed <number>", "the seed of the generated situations", wholeNumber, 1)
  .option("--generated", "leave out the corpus and the bench's workloads")
  .option("--plans", "compare only what `plan` returns")
  .option("--only <index>", "print one case in full, as JSON: a situation's index, or another case's name")
  .parse();
const [commit = ""] = command.args;
const { situations, seed, generated, plans, only } = command.opts<{
  situations: number;
  seed: number;
  generated?: true;
  plans?: true;
  only?: string;
}>();

function builtOrExit(): string {
  try {
    return buildCommit(commit);
  } catch (error) {
    return command.error((error as Error).message);
  }
}

const earlier = await loadLibrary(builtOrExit());
const current = await loadLibrary(buildWorkingTree());

async function* cases(): AsyncGenerator<Case> {
  if (!generated) {
    yield* benchCases();
    yield* corpusCases(earlier);
  }
  for (let index = 0; index < situations; index++) yield generatedCase(seed, index, earlier);
}

async function compare(whole: Case) {
  const subject = plans ? { ...whole, thorough: false } : whole;
  const [before, after] = [await resultsOf(earlier, subject), await resultsOf(current, subject)];
  return { before, after, differences: differencesOf(before, after) };
}

async function caseCalled(name: string): Promise<Case> {
  if (/^\d+$/.test(name)) return generatedCase(seed, Number(name), earlier);
  for await (const each of name.startsWith("bench/") ? benchCases() : corpusCases(earlier))
    if (each.name === name) return each;
  return command.error(`No case is called "${name}". Give an index or a name that a comparison has printed.`);
}

async function printOne(name: string): Promise<boolean> {
  const subject = await caseCalled(name);
  const { recipe, history, desired, coverage, objects } = subject;
  const { before, after, differences } = await compare(subject);
  console.log(
    JSON.stringify({ differences, recipe, history, desired, coverage, objects, before, after }, undefined, 2),
  );
  return differences.length === 0;
}

function describe({ source, name }: Case, { path, before, after }: Difference): string {
  const shown = (value: unknown): string => (JSON.stringify(value) ?? "nothing").slice(0, VALUE_WIDTH);
  const again = /^\d+$/.test(name) ? `--seed ${seed} --only ${name}` : `--only "${name}"`;
  return `  ${again} (${source}) at ${path}\n    ${commit}: ${shown(before)}\n    working tree: ${shown(after)}`;
}

async function printAll(): Promise<boolean> {
  const tally = () => ({ cases: 0, "with steps": 0, blocked: 0, invalid: 0, reconciled: 0, threw: 0, different: 0 });
  const counts = { bench: tally(), corpus: tally(), blueprints: tally(), graphs: tally() };
  const byKind = new Map<string, string[]>();
  for await (const subject of cases()) {
    const { before, after, differences } = await compare(subject);
    const plan = before.plan as { steps?: unknown[]; blocked?: unknown[]; errors?: unknown[] };
    const count = counts[subject.source];
    count.cases++;
    if (plan.steps?.length) count["with steps"]++;
    if (plan.blocked?.length) count.blocked++;
    if (plan.errors) count.invalid++;
    if (before.reconcile) count.reconciled++;
    if (Object.values(after).some((result) => Object.hasOwn(Object(result), "threw"))) count.threw++;
    if (differences.length > 0) count.different++;
    for (const [kind, each] of new Map(differences.map((difference) => [difference.kind, difference])))
      byKind.set(kind, [...(byKind.get(kind) ?? []), describe(subject, each)]);
    if (subject.name.endsWith("000")) console.error(`[${Math.round(process.uptime())} s] situation ${subject.name}`);
  }

  const kinds = [...byKind].toSorted(([, left], [, right]) => right.length - left.length);
  for (const [kind, found] of kinds) console.log(`${kind}: ${found.length}\n${found.slice(0, EXAMPLES).join("\n")}\n`);
  for (const [kind, found] of kinds) console.log(`${String(found.length).padStart(6)}  ${kind}`);
  console.table(counts);
  if (!generated && counts.corpus.cases === 0) console.log("Set KUBEPLAN_CORPUS to compare on real manifests too.");
  console.log(
    kinds.length === 0 ? `Every result equals that of ${commit}.` : `Results differ from those of ${commit}.`,
  );
  return kinds.length === 0;
}

if (!(await (only === undefined ? printAll() : printOne(only)))) process.exitCode = 1;
