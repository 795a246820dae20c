import { words } from "../../model/json/json.js";
import type { Problem } from "../../model/problem.js";
import type { Ref } from "../../model/ref.js";
import { result } from "../tasks/result.js";
import type { Rule } from "./facts.js";

/** Those of `plan`, `run` and `reconcile` together, since callers pass one object to all three. */
const KNOWN = words(`now dependencies byProducts readiness entropy calls
  signal concurrency waitMs requestTimeoutMs onStep sleep snapshot previous maxPlans`);

/** `checkLaws` gives this among the options. */
const OF_THE_HARNESS = "cached";

/** It is no error, because released programs pass keys of their own. */
export const unknownOptions: Rule = ({ options, owner }) =>
  result({ notes: unknownOptionNotes(options, owner.target) });

export function unknownOptionsIn(options: object): string[] {
  return Object.entries(options).flatMap(([key, value]) =>
    value === undefined || KNOWN.has(key) || key === OF_THE_HARNESS ? [] : key,
  );
}

export function unknownOptionNotes(options: object, target: Ref): Problem[] {
  return unknownOptionsIn(options).map((key) => ({
    code: "unknown-option",
    target,
    cause: `kubeplan has no option ${JSON.stringify(key)}, so it does nothing`,
    remedy: `Remove it, or use one of ${[...KNOWN].join(", ")}.`,
  }));
}
