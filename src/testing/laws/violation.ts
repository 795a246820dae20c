import { stringify } from "fast-check";
import type { Schedule } from "../faults/fault.js";
import { HARM_LAWS } from "./harm/witness.js";
import { storyOf } from "./story.js";
import type { LawOptions } from "./types.js";

/** Ends a trial. `law` is a law, or the name of an invariant. */
export class Violation extends Error {
  constructor(
    readonly law: string,
    detail: string,
    readonly transcript: readonly string[],
  ) {
    super(detail);
  }
}

/** The smallest counterexample that was found. Its message is the whole report. */
export class LawError extends Error {
  override readonly name = "LawError";
  /** A law, or the name of an invariant. */
  readonly law: string;
  readonly seed: number;
  /** The owner's specs, oldest first. */
  readonly specs: readonly unknown[];
  /** Those specs with the faults between them, for the option `examples`. */
  readonly schedule: Schedule<unknown>;
  readonly transcript: readonly string[];

  constructor({ law, message, transcript }: Violation, schedule: Schedule<unknown>, seed: number, repeats = true) {
    const story = shortened(HARM_LAWS.some((each) => each === law) ? storyOf(transcript) : transcript).map(
      (line) => `  ${line}`,
    );
    const again = `To see it again, pass { seed: ${seed} }.${repeats ? "" : " The program ran in real time, so a run may not repeat exactly."}`;
    super([`Broken: ${law}`, message, "", ...story, "", again].join("\n"));
    this.law = law;
    this.seed = seed;
    this.schedule = schedule;
    this.specs = schedule.flatMap(({ change }) => ("spec" in change ? [change.spec] : []));
    this.transcript = transcript;
  }
}

const MAX_LINES = 60;
const LONGEST_SPEC = 1000;

function shortened(lines: readonly string[]): readonly string[] {
  if (lines.length <= MAX_LINES) return lines;
  const half = MAX_LINES / 2;
  return [...lines.slice(0, half), `(${lines.length - MAX_LINES} more lines)`, ...lines.slice(-half)];
}

export function show(spec: unknown): string {
  const text = stringify(spec).replaceAll(/__proto__:null,?/g, "");
  return text.length > LONGEST_SPEC ? `${text.slice(0, LONGEST_SPEC)}...` : text;
}

export function specInWords<Spec>({ describe }: Pick<LawOptions<Spec>, "describe">, spec: Spec): string {
  return describe ? describe(spec) : show(spec);
}
