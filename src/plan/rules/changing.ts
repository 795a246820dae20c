// `derive` asks whether an object is ready before the plan knows whether it will write that object. If the plan then does,
// the object is not ready after all, so `derive` and the rules run again with the corrected answer.
import { isRight } from "fp-ts/lib/Either.js";
import { IdentityMap, type ReadonlyIdentityMap } from "../../model/identity-map.js";
import { NONE } from "../../model/json/json.js";
import type { Readiness } from "../../model/readiness.js";
import type { Identity } from "../../model/ref.js";
import { judgeReadiness } from "../input/callbacks.js";
import type { Facts } from "./facts.js";

const CHANGING: Readiness = { state: "in-progress", message: "a change to it is under way" };

/** `apply` runs the rules with some objects taken to be unready. `first` is what it gave with none. */
export function withChangesKnown(first: Facts, apply: (changing: ReadonlyIdentityMap<Readiness>) => Facts): Facts {
  const assuming = (identities: readonly Identity[]): Facts => {
    const changing = new IdentityMap<Readiness>();
    for (const identity of identities) changing.set(identity, CHANGING);
    return identities.length === 0 ? first : apply(changing);
  };
  // The corrected answer may remove the very write that caused it. That object then counts as ready again, or its write
  // would never be made.
  const withoutRemoved = (written: readonly Identity[]): Facts => {
    const facts = assuming(written);
    const still = written.filter((each) => becomesUnready(each, facts));
    return still.length < written.length ? withoutRemoved(still) : withHeld(written, facts);
  };
  // An object that `derive` now holds is not ready either, which may make `derive` hold further objects.
  const withHeld = (assumed: readonly Identity[], facts: Facts): Facts => {
    const { foundReady, holds } = facts.derived;
    const held = foundReady.filter((each) => holds.has(each));
    return held.length === 0 ? facts : withHeld([...assumed, ...held], assuming([...assumed, ...held]));
  };
  const { foundReady } = first.derived;
  return foundReady === NONE ? first : withoutRemoved(foundReady.filter((each) => becomesUnready(each, first)));
}

function becomesUnready(identity: Identity, facts: Facts): boolean {
  const task = facts.derived.holds.has(identity) ? undefined : facts.writes.get(identity);
  const judged = task?.expected && judgeReadiness(task.expected(), facts);
  return task !== undefined && !(judged !== undefined && isRight(judged) && judged.right.state === "current");
}
