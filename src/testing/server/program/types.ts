import type { KubeObject } from "../../../model/object.js";
import type { Fault, Moment } from "../../faults/fault.js";
import type { Started, WholeOptions } from "../../laws/whole/check-controller.js";

/** What `checkProgram` tries. Without a `preset`, it is `essential` with the law `effective` and the fault `lost-reply`. */
export interface ProgramLawOptions<Spec, Owner = KubeObject> extends WholeOptions<Spec, Owner> {
  /**
   * A command with its arguments. It gets `KUBECONFIG`, and that file's path in place of `{kubeconfig}`. Or a function
   * that gets a kubeconfig's text and starts the operator in this process.
   */
  readonly program: readonly string[] | ((kubeconfig: string) => Started | Promise<Started>);
  /** Added to the command's environment. Default: nothing. */
  readonly env?: Readonly<Record<string, string>>;
  /** The command's working folder. Default: this process's. */
  readonly cwd?: string;
  /** The longest that it is silent while it has work to do. A longer silence that is seen replaces it. Default: learnt. */
  readonly silenceMs?: number;
  /** How long a wrong state may last before it is suspected. A replay then waits up to 11 times as long. Default: 6000. */
  readonly retryMs?: number;
  /** Fields of the spec that the operator reads only when the owner is created. `spec` stands for all. Default: none. */
  readonly immutable?: readonly string[];
  /** Random histories, after the aimed ones. With 0, only `examples` are played. Default: 20. */
  readonly runs?: number;
  /**
   * The limit for the whole check. Default: the search stops after two minutes, and the replay of a suspicion after four.
   * There is no limit if only `runs` is given.
   */
  readonly budgetMs?: number;
  /** Called as each history starts, with a few words about it. Default: nothing. */
  readonly onProgress?: (doing: string, covered: Coverage) => void;
  /** Gets all that the command prints. Secrets are not masked in it. Default: nothing. */
  readonly onOutput?: (text: string) => void;
}

/** What a check of a program has tried. */
export interface Coverage {
  /** Those that were played to their end. */
  readonly histories: number;
  /** The laws that nothing has put to the test, each with the reason. */
  readonly lawsLeft: Readonly<Record<string, string>>;
  /** The fields of the spec that were changed, and those that the budget left no time for. */
  readonly fields: readonly string[];
  readonly fieldsLeft: readonly string[];
  /** The changed fields that showed no effect, and were not held against `effective`. */
  readonly inert: readonly string[];
  /** Each distinct write that the program made, with the faults that have hit it. */
  readonly writes: Readonly<Record<string, readonly string[]>>;
  /** How often each fault occurred. */
  readonly faults: Readonly<Record<string, number>>;
  /** Aimed histories that the budget left no time for. */
  readonly historiesLeft: number;
  /** Suspicions that a patient replay did not confirm. */
  readonly unconfirmed: number;
  /** The silence that was taken for rest, in the end. */
  readonly silenceMs: number;
  /** The fields that differ between equal runs, and were not compared. */
  readonly varying: readonly string[];
}

/** A fault whose `at` counts only the requests that a transcript shows as `to`. */
export type Aimed<Spec> = Fault<Spec> & Moment & { readonly to: string };

/** The check cannot judge the program. It says nothing about whether the program is right. */
export class CannotCheck extends Error {}

export class OutOfTime extends Error {}
