// `derive` asks about readiness before the plan knows what it writes. If an answer turns out wrong, it is asked again.
import { isRight } from "fp-ts/lib/Either.js";
import { IdentityMap, type ReadonlyIdentityMap } from "../../model/identity-map.js";
import { NONE } from "../../model/json/json.js";
import type { Readiness } from "../../model/readiness.js";
import type { Identity } from "../../model/ref.js";
import { judgeReadiness } from "../input/callbacks.js";
import type { RuleResults } from "./apply-rules.js";
import type { Facts } from "./facts.js";

const CHANGING: Readiness = { state: "in-progress", message: "a change to it is under way" };

/** `apply` runs the rules with some objects taken to be unready. `first` is what it gave with none. */
export function withChangesKnown(
  first: RuleResults,
  apply: (changing: ReadonlyIdentityMap<Readiness>) => RuleResults,
): RuleResults {
  const assuming = (identities: readonly Identity[]): RuleResults => {
    const changing = new IdentityMap<Readiness>();
    for (const identity of identities) changing.set(identity, CHANGING);
    return identities.length === 0 ? first : apply(changing);
  };
  // A write that waits for its own object to be ready would otherwise never be made.
  const shrink = (written: readonly Identity[]): RuleResults => {
    const results = assuming(written);
    const still = written.filter((each) => becomesUnready(each, results.facts));
    return still.length < written.length ? shrink(still) : grow(written, results);
  };
  // What waits for a held object waits too.
  const grow = (assumed: readonly Identity[], results: RuleResults): RuleResults => {
    const { foundReady, holds } = results.facts.derived;
    const held = foundReady.filter((each) => holds.has(each));
    return held.length === 0 ? results : grow([...assumed, ...held], assuming([...assumed, ...held]));
  };
  const { foundReady } = first.facts.derived;
  return foundReady === NONE ? first : shrink(foundReady.filter((each) => becomesUnready(each, first.facts)));
}

function becomesUnready(identity: Identity, facts: Facts): boolean {
  const task = facts.derived.holds.has(identity) ? undefined : facts.writes.get(identity);
  const judged = task?.expected && judgeReadiness(task.expected(), facts);
  return task !== undefined && !(judged !== undefined && isRight(judged) && judged.right.state === "current");
}
