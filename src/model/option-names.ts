// A misspelt option would silently do nothing, so an option that kubeplan does not have is an input error.
import { diffChars } from "diff";
import type { InputError } from "./decode/input-error.js";
import { isObject, words } from "./json/json.js";

/** The options of `plan`, `run` and `reconcile` together, because callers pass one object to all three. */
const OPTIONS = words(`now dependencies byProducts readiness entropy maxRestarting turn calls
  signal concurrency waitMs requestTimeoutMs onStep sleep snapshot previous maxPlans`);

const DESIRED_FIELDS = words("paused policy derive finalize stamps rollouts retire manager namespace");

/** `checkLaws` gives a reconciler `{ now, sleep, cached }`, which it may pass on to `reconcile` as it is. */
const FROM_THE_HARNESS = "cached";

const LONGEST_NAME_COMPARED = 64;

/** `at` is where the caller gave these options. */
export function unknownOptionErrors(options: unknown, at = "options"): InputError[] {
  return Object.entries(isObject(options) ? options : {})
    .filter(([name, value]) => value !== undefined && !OPTIONS.has(name) && name !== FROM_THE_HARNESS)
    .map(([field]) => ({
      code: "invalid",
      at: [at],
      field,
      cause: "kubeplan has no such option",
      remedy: remedyFor(field),
    }));
}

function remedyFor(name: string): string {
  if (/^dry.?run$/i.test(name)) return "Remove it. To see what would be written, call `preview`.";
  if (DESIRED_FIELDS.has(name)) return "Move it to the desired state.";
  const typed = name.slice(0, LONGEST_NAME_COMPARED);
  const [nearest] = [...OPTIONS].toSorted((left, right) => distance(typed, left) - distance(typed, right));
  return `Remove it, or correct it. The nearest name is \`${nearest}\`.`;
}

/** The share of the two names' letters that they do not have in common. */
function distance(one: string, other: string): number {
  const differing = diffChars(one, other, { ignoreCase: true }).filter(({ added, removed }) => added || removed);
  return differing.reduce((sum, { count }) => sum + count, 0) / (one.length + other.length);
}
