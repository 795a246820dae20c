// Which laws and faults a check uses.
import { FAULTS, FURTHER_FAULTS, PASS_FAULTS, WATCH_FAULTS, type FaultName } from "../faults/fault.js";
import { FURTHER_LAWS, LAWS, type AnyLaw, type LawOptions } from "./types.js";

interface Choice {
  readonly laws: readonly AnyLaw[];
  readonly faults: readonly FaultName[];
}

const ALL: Choice = { laws: [...LAWS, ...FURTHER_LAWS], faults: [...FAULTS, ...FURTHER_FAULTS] };

/** A check that names a preset must keep its result, so a later law or fault needs a new preset. */
const PRESETS: Readonly<Record<NonNullable<LawOptions<unknown>["preset"]>, Choice>> = {
  essential: {
    laws: ["converges", "crash-safe", "stale-safe", "harmless", "wakes"],
    faults: ["crash", "server-error", "spec-change", "owner-deleted", "owner-recreated", "watch-drop", "watch-skip"],
  },
  thorough: {
    laws: [...LAWS.slice(0, LAWS.indexOf("keeps-data")), "effective", "wakes"],
    faults: [
      ...FAULTS,
      ...([
        "lying-proxy",
        "foreign-finalizer",
        "owner-recreated",
        "time-passes",
        "pod-failure",
        "job-failure",
      ] as const),
      ...(["watch-drop", "watch-skip", "watch-rewind"] as const),
    ],
  },
  hostile: {
    laws: [...LAWS, "wakes"],
    faults: [
      ...FAULTS,
      ...(["owner-recreated", "owner-orphaned", "meddling", "delay", "frequent-passes", "time-passes"] as const),
      ...(["namespace-deleted", "pod-failure", "watch-drop", "watch-skip"] as const),
    ],
  },
};

/** What does not apply is left out of a preset, and refused if it is asked for by name. */
export function lawsAndFaults(
  given: Pick<LawOptions<never>, "preset" | "laws" | "faults" | "secondOwner">,
  isWhole: boolean,
): Choice {
  const { preset = isWhole ? "essential" : undefined } = given;
  checkNames("preset", preset && [preset], Object.keys(PRESETS));
  checkNames("law", given.laws, ALL.laws);
  checkNames("fault", given.faults, ALL.faults);
  const lacking = (name: AnyLaw | FaultName): string | undefined => {
    if (name === "second-owner") return given.secondOwner ? undefined : "the option `secondOwner`";
    if (isWhole)
      return PASS_FAULTS.includes(name as FaultName) ? "`checkLaws`, which calls each pass itself" : undefined;
    return name === "wakes" || WATCH_FAULTS.includes(name as FaultName)
      ? "`checkController` or `checkProgram`"
      : undefined;
  };
  const chosen = <Name extends AnyLaw | FaultName>(
    what: string,
    named: readonly Name[] | undefined,
    others: readonly Name[],
  ): readonly Name[] => {
    const unfit = named?.find(lacking);
    if (unfit !== undefined) throw new TypeError(`The ${what} ${unfit} needs ${lacking(unfit)}.`);
    return named ?? others.filter((name) => !lacking(name));
  };
  const { laws, faults }: Choice = preset === undefined ? { laws: LAWS, faults: FAULTS } : PRESETS[preset];
  return { laws: chosen("law", given.laws, laws), faults: chosen("fault", given.faults, faults) };
}

/** A misspelt name would quietly check less. */
function checkNames(what: string, given: readonly string[] = [], known: readonly string[]): void {
  const unknown = given.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new TypeError(`There is no ${what} "${unknown}". There are: ${known.join(", ")}.`);
}
