// One check of a program, from its options to a verdict.
import { stripVTControlCharacters } from "node:util";
import type { Json } from "../../../model/json/json.js";
import type { ApiObject, KubeObject } from "../../../model/object.js";
import { messageOf } from "../../../model/thrown.js";
import { RefusedError } from "../../cluster/client.js";
import type { StoredChange } from "../../cluster/types.js";
import { isChatter } from "../../laws/by-design.js";
import { lawsAndFaults } from "../../laws/presets.js";
import type { Check, Tally } from "../../laws/types.js";
import { Violation } from "../../laws/violation.js";
import { codeOf } from "../../laws/whole/controller.js";
import type { Finding } from "./confirm.js";
import { DECLINED } from "./controller.js";
import { credentialsOfWords } from "./credentials.js";
import { variationsFor } from "./fields.js";
import type { Start } from "./life.js";
import { FINDS_A_CLUSTER, Supervisor } from "./process.js";
import { Found, Search } from "./search.js";
import { Secrets } from "./secrets.js";
import { lastLines } from "./story.js";
import { Study, type Options } from "./study.js";
import { CannotCheck, OutOfTime, type Coverage } from "./types.js";

/** Secrets are masked in its finding, its obstacle and its log. */
export interface Verdict {
  readonly tally: Tally;
  readonly laws: readonly string[];
  readonly covered: Coverage;
  readonly finding?: Finding;
  /** What was being replayed when the time ran out. It comes with an obstacle. */
  readonly suspicion?: Finding;
  /** Why the program could not be judged. */
  readonly obstacle?: string;
  /** The end of the program's output, with a finding or an obstacle. */
  readonly log: readonly string[];
}

/** Without a budget, the replay of a suspicion may go on after the search has stopped, until this much has passed. */
export const LIMIT_MS = 240_000;
const SEARCH_MS = 120_000;
const SLOW_MS = 3000;
const TOLERATED = ["immutable", "in-use", "empty-set", "still-needed"];

/** Throws only for options that are wrong. */
export async function examine(options: Options): Promise<Verdict> {
  checkOptions(options);
  const { program, env, cwd, examples = [], seed = Date.now() % 2 ** 31 } = options;
  const variations = variationsFor(options.specs, seed, options.immutable ?? []);
  const given = examples[0]?.[0]?.change;
  const base = options.runs === 0 && given && "spec" in given ? given.spec : variations.bases[0];
  const onOutput = (text: string): void => {
    study.heard(text);
    options.onOutput?.(text);
  };
  let supervisor: Supervisor | undefined;
  let startedIn: unknown;
  const start: Start = (kubeconfig, exited) => {
    options.onStart?.(startedIn === study.latest);
    startedIn = study.latest;
    return typeof program === "function"
      ? program(kubeconfig)
      : (supervisor ??= new Supervisor({ words: program, env, cwd, onOutput })).start(kubeconfig, exited);
  };
  const secrets = new Secrets();
  let isStudying = false;
  const onChange = (change: StoredChange): void => {
    secrets.sawObject(change.object);
    if (isStudying) study.firstPasswords.saw(change, study.latest);
  };
  const check = checkFor(options, onChange, (object) => study.mayBeDeleted(object));
  const study: Study = new Study(options, check, start, secrets, base);
  isStudying = true;
  const search = new Search(study, variations);
  for (const object of study.baselines.bare.cluster.list()) secrets.sawObject(object);
  secrets.sawVariables({ ...process.env, ...env });
  secrets.sawSpec([base, ...variations.bases] as Json);
  if (typeof program !== "function") secrets.add(credentialsOfWords(program).flat());

  const searchUntilMs = performance.now() + (options.budgetMs ?? SEARCH_MS);
  study.limitMs = performance.now() + (options.budgetMs ?? ((options.runs ?? 0) === 0 ? LIMIT_MS : Infinity));
  if (options.runs === undefined && options.onlyField === undefined) study.deadlineMs = searchUntilMs;
  let ending = await search.run(seed, searchUntilMs).catch((error: unknown) => error);
  if (ending === undefined || ending instanceof OutOfTime)
    await search.refuseEmptyPass().catch((error: unknown) => (ending = error));
  await study.controller.stop();
  await supervisor?.close();
  const covered = search.coverage;
  const verdict = { tally: { seed, ...check.counts }, laws: study.laws, covered, log: [] };
  if (ending instanceof Found) return masked({ ...verdict, finding: ending.finding }, study);
  const suspicion = ending instanceof OutOfTime ? search.suspicion : undefined;
  const lacksFaults = check.faults.length > 0 && Object.keys(covered.faults).length === 0;
  const isSearch = options.runs !== 0 && options.onlyField === undefined;
  const hasTriedEnough = isSearch && covered.histories >= 2 && !lacksFaults && suspicion === undefined;
  if (ending === undefined || (ending instanceof OutOfTime && hasTriedEnough)) return verdict;
  return masked({ ...verdict, suspicion, obstacle: obstacleOf(ending, study, suspicion) }, study);
}

/** Adds the program's output. Every text that may quote the program or the cluster passes through here. */
function masked({ finding, obstacle, ...verdict }: Verdict, { secrets, output }: Study): Verdict {
  const { law = "", message = obstacle ?? "", transcript = [] } = finding?.violation ?? {};
  const [log = "", detail = "", ...story] = secrets.mask([stripVTControlCharacters(output), message, ...transcript]);
  const ending = finding
    ? { finding: { ...finding, violation: new Violation(law, detail, story) } }
    : { obstacle: detail };
  return { ...verdict, ...ending, log: lastLines(log) };
}

function outOfTime({ pace, options }: Study, suspicion: Finding | undefined): string {
  const { law, message } = suspicion?.violation ?? {};
  const silentMs = Math.max(pace.quietMs, pace.startMs);
  return [
    suspicion
      ? `The time ran out before a suspicion of ${law} was confirmed or ruled out:\n  ${message}`
      : `The time ran out before the ${options.isReplay ? "replay had ended" : "program had been checked"}.`,
    ...(silentMs > SLOW_MS
      ? [`It acts after long silences, so each step waits ${Math.round(silentMs / 1000)} s.`]
      : []),
    "Give it a larger --budget. If it polls, shorten its interval for the check, or give that interval and a margin as --silence.",
  ].join("\n");
}

function obstacleOf(error: unknown, study: Study, suspicion: Finding | undefined): string {
  if (error instanceof OutOfTime) return study.controller.hasEverRead ? outOfTime(study, suspicion) : study.neverRead();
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

function checkFor(
  options: Options,
  onChange: (change: StoredChange) => void,
  mayBeDeleted: (object: ApiObject) => boolean,
): Check<unknown> {
  const { laws, faults } = lawsAndFaults(options, true);
  const isDefault = options.preset === undefined;
  const secondOwner = (spec: unknown): KubeObject => {
    const first = options.owner(spec) as ApiObject;
    return { ...first, metadata: { ...first.metadata, name: "neighbour" } };
  };
  const watches = (change: StoredChange): boolean => {
    onChange(change);
    return false;
  };
  const controllers = [...(options.cluster?.controllers ?? []), { name: "the check", watches, react: () => undefined }];
  return {
    secondOwner,
    ...options,
    cluster: { ...options.cluster, controllers },
    // The baselines judge `pure`, since they know which values are generated.
    laws: isDefault && options.laws === undefined ? [...laws, "effective"] : laws.filter((law) => law !== "pure"),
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
