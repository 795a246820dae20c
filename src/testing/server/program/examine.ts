// One check of a program, from its options to a verdict.
import type { ApiObject, KubeObject } from "../../../model/object.js";
import { messageOf } from "../../../model/thrown.js";
import { RefusedError } from "../../cluster/client.js";
import { isChatter } from "../../laws/by-design.js";
import { lawsAndFaults } from "../../laws/presets.js";
import type { Check, Tally } from "../../laws/types.js";
import { Violation } from "../../laws/violation.js";
import { codeOf } from "../../laws/whole/controller.js";
import type { Finding } from "./confirm.js";
import { DECLINED } from "./controller.js";
import { variationsFor } from "./fields.js";
import type { Start } from "./life.js";
import { FINDS_A_CLUSTER, Supervisor } from "./process.js";
import { Found, Search } from "./search.js";
import { Study, type Options } from "./study.js";
import { CannotCheck, OutOfTime, type Coverage } from "./types.js";

export interface Verdict {
  readonly tally: Tally;
  readonly laws: readonly string[];
  readonly covered: Coverage;
  readonly finding?: Finding;
  /** Why the program could not be judged. */
  readonly obstacle?: string;
  /** The end of the program's output, with a finding or an obstacle. */
  readonly log: readonly string[];
}

export const BUDGET_MS = 120_000;
const TOLERATED = ["immutable", "in-use", "empty-set", "still-needed"];

/** Throws only for options that are wrong. */
export async function examine(options: Options): Promise<Verdict> {
  checkOptions(options);
  const { program, env, cwd, examples = [], seed = Date.now() % 2 ** 31 } = options;
  const { budgetMs = options.runs === undefined ? BUDGET_MS : Infinity } = options;
  const variations = variationsFor(options.specs, seed, options.immutable ?? []);
  const given = examples[0]?.[0]?.change;
  const base = options.runs === 0 && given && "spec" in given ? given.spec : variations.bases[0];
  const onOutput = (text: string): void => {
    study.heard(text);
    options.onOutput?.(text);
  };
  let supervisor: Supervisor | undefined;
  const start: Start = (kubeconfig, exited) =>
    typeof program === "function"
      ? program(kubeconfig)
      : (supervisor ??= new Supervisor({ words: program, env, cwd, onOutput })).start(kubeconfig, exited);
  const check = checkFor(options, (object) => study.mayBeDeleted(object));
  const study: Study = new Study(options, check, start, base);
  const search = new Search(study, variations);
  study.deadlineMs = performance.now() + budgetMs;

  const ending = await search
    .run(seed, performance.now() + (options.budgetMs ?? BUDGET_MS))
    .catch((error: unknown) => error);
  await study.controller.stop();
  await supervisor?.close();
  const covered = search.coverage;
  const verdict = { tally: { seed, ...check.counts }, laws: check.laws, covered, log: study.log };
  if (ending instanceof Found) return { ...verdict, finding: ending.finding };
  const hasTriedLittle = covered.histories < 2 && options.runs !== 0;
  if (ending === undefined || (ending instanceof OutOfTime && !hasTriedLittle && options.runs !== 0))
    return { ...verdict, log: [] };
  return { ...verdict, obstacle: study.masked(obstacleOf(ending, study)) };
}

function obstacleOf(error: unknown, study: Study): string {
  if (error instanceof OutOfTime)
    return study.controller.hasEverRead
      ? "The time ran out before the program had been checked. Give it a larger budget."
      : study.neverRead();
  if (error instanceof RefusedError) return `The cluster refused the owner: ${error.message}`;
  if (error instanceof Violation) return `The program's installs differ from run to run: ${error.message}`;
  if (error instanceof CannotCheck || messageOf(error).startsWith("The controller ended before"))
    return messageOf(error);
  throw error;
}

function checkOptions({
  program,
  env,
  silenceMs,
  retryMs,
  budgetMs,
  runs,
  examples = [],
  specs,
  owner,
}: Options): void {
  if (typeof program !== "function" && !(Array.isArray(program) && program.length > 0))
    throw new TypeError(
      'Give `program` as a command with its arguments, such as ["node", "main.js"], or as a function.',
    );
  if (typeof specs?.generate !== "function" || typeof owner !== "function")
    throw new TypeError("Give `specs`, a fast-check arbitrary, and `owner`, a function. `fromCrd` makes both.");
  if (!((silenceMs ?? 1) > 0 && (budgetMs ?? 1) > 0 && (retryMs ?? 0) >= 0))
    throw new RangeError("`silenceMs` and `budgetMs` must be above 0, and `retryMs` at least 0.");
  if (runs !== undefined && (!Number.isInteger(runs) || runs < 0 || runs + examples.length === 0))
    throw new RangeError(`runs is ${runs}. It must be a whole number, and above 0 unless there are examples.`);
  const reserved = Object.keys(env ?? {}).find((name) => FINDS_A_CLUSTER.test(name));
  if (reserved !== undefined)
    throw new TypeError(
      `The check sets or removes ${reserved}, so that the program finds no other cluster. Leave it out.`,
    );
}

function checkFor(options: Options, mayBeDeleted: (object: ApiObject) => boolean): Check<unknown> {
  const { laws, faults } = lawsAndFaults(options, true);
  const isDefault = options.preset === undefined;
  const secondOwner = (spec: unknown): KubeObject => {
    const first = options.owner(spec) as ApiObject;
    return { ...first, metadata: { ...first.metadata, name: "neighbour" } };
  };
  return {
    secondOwner,
    ...options,
    laws: isDefault && options.laws === undefined ? [...laws, "effective"] : laws,
    faults: isDefault && options.faults === undefined ? [...faults, "lost-reply"] : faults,
    runs: options.runs ?? 20,
    // Here this says what may be deleted and made again. A comparison has its own list.
    exempt: (object, field) => isChatter(object) || mayBeDeleted(object) || options.exempt?.(object, field) === true,
    tolerate: [...(options.tolerate?.map(codeOf) ?? TOLERATED), DECLINED],
    reconcile: undefined,
    counts: { schedules: 0, passes: 0, requests: 0, compared: 0 },
    unmodelled: new Set(),
    varying: new Set(),
  };
}
