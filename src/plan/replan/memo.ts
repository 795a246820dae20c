import { isLeft, right } from "fp-ts/lib/Either.js";
import type { Checked } from "../../model/decode/input-error.js";
import type { Knowledge } from "../../snapshot/snapshot.js";
import type { CheckedInput } from "../input/check.js";
import { circumstancesOf } from "../input/context.js";
import { planPass, type Pass, type Planned } from "../plan.js";
import { CachedEvaluation } from "./cached-evaluation.js";
import { idlePlanOf, ifStillIdle, type IdlePlan } from "./idle-plan.js";
import type { MemberCache } from "./member-cache.js";

/**
 * Cache: what `replan` keeps from one plan of a prepared spec to the next. It is right for any snapshot, so the states
 * that `replan` returns can all share one. test/property/replan.long.test.ts holds it equal to `plan`.
 */
export class Memo {
  #members: MemberCache | undefined;
  #idle: IdlePlan | undefined;

  /** What `planPass` gives. */
  plan(knowledge: Knowledge, input: CheckedInput, pass: Pass = {}): Checked<Planned> {
    const unchanged = this.idlePlan(knowledge, input, pass);
    if (unchanged !== undefined) return right(unchanged);
    const evaluation = new CachedEvaluation(knowledge, this.#members);
    const planned = planPass(knowledge, input, pass, evaluation);
    this.#members = evaluation.cache ?? this.#members;
    this.#idle = isLeft(planned)
      ? undefined
      : idlePlanOf(planned.right, evaluation, knowledge, circumstancesOf(input, pass), isRunning(pass));
    // A live object that is not JSON is reported with its manifest only while the members are collected.
    return isLeft(planned) ? planPass(knowledge, input, pass) : planned;
  }

  /** The last plan, if it had nothing to do and a new one would be the same. This runs no set rule. */
  idlePlan(knowledge: Knowledge, input: CheckedInput, pass: Pass = {}): Planned | undefined {
    const idle = this.#idle?.knowsUnready || !isRunning(pass) ? this.#idle : undefined;
    return idle && ifStillIdle(idle, knowledge, input, circumstancesOf(input, pass));
  }
}

function isRunning({ canRead }: Pass): boolean {
  return canRead !== undefined;
}
