// What is to happen to one wanted object, and the result that says so.
import { isRight } from "fp-ts/lib/Either.js";
import { cached } from "../../../model/cache.js";
import { NONE } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import type { Problem } from "../../../model/problem.js";
import { formatGroupKind } from "../../../model/ref.js";
import type { Member } from "../../input/member.js";
import { inventoryCovering, isImplied, type Owner } from "../../input/owner.js";
import { remember, type RecordChange, type Recording } from "../../tasks/recording.js";
import { combine, result, type Result } from "../../tasks/result.js";
import { addressOf } from "../../tasks/steps.js";
import { newTask, type Work } from "../../tasks/task.js";
import type { WriteTask } from "../facts.js";

export interface Verdict {
  /** The live object, if it is in the set. */
  readonly live: ApiObject | undefined;
  /** None if it is as it should be. */
  readonly task: WriteTask | undefined;
  /** Whether it should go with the owner, and garbage collection would not see to that. */
  readonly needsTeardown: boolean;
  readonly notes: readonly Problem[];
  /** The fields that keep it from being updated. */
  readonly immutable?: readonly string[] | undefined;
  /** What else there is to say about it. */
  readonly more?: Result | undefined;
}

/** What to do to one object, before it is made into a task. */
export interface Action {
  readonly work: Work;
  readonly expected?: () => ApiObject;
  readonly notes?: readonly Problem[];
  readonly immutable?: Verdict["immutable"];
  readonly more?: Verdict["more"];
}

export function verdictOf(member: Member, live: ApiObject | undefined, action: Action, isUncollected = false): Verdict {
  const { work, expected, notes = NONE, immutable, more } = action;
  const isIdle = isRight(work) && work.right.length === 0;
  const task = isIdle
    ? undefined
    : Object.assign(newTask("write", addressOf(member, member.type), work, live, expected), { member });
  return { live, task, needsTeardown: isUncollected, notes, immutable, more };
}

export function resultOf(member: Member, verdict: Verdict, owner: Owner): Result {
  const own = withInventory(member, verdict, owner);
  return verdict.more === undefined ? own : combine([own, verdict.more]);
}

/** The inventory lists a member that exists or is about to. For any other, it only keeps what it lists already. */
function withInventory(member: Member, { live, task, needsTeardown, notes }: Verdict, owner: Owner): Result {
  const [change, alone] = inInventory(member, needsTeardown, owner);
  if (live !== undefined && task === undefined && notes.length === 0) return alone;
  const tasks = task === undefined ? NONE : [task];
  if (live !== undefined) return result({ tasks, notes, records: alone.records });
  const recording: Recording =
    task === undefined
      ? asBefore(member, owner)
      : ({ goesAhead }) => (goesAhead(task) ? change : asBefore(member, owner));
  return result({ tasks, notes, records: [recording] });
}

function asBefore(member: Member, owner: Owner): RecordChange {
  return remember(inventoryCovering([member], owner));
}

type Listing = readonly [RecordChange, Result];

/** Members of one kind and namespace share these values, so that a large set has few distinct results. */
const listings = cached((group) =>
  cached((kind) =>
    cached((namespace) => {
      const throughout = {
        kinds: [formatGroupKind({ group, kind })],
        namespaces: namespace === "" ? NONE : [namespace],
      };
      const listingOf = (change: RecordChange): Listing => [change, result({ records: [change] })];
      return { collected: listingOf({ throughout }), uncollected: listingOf({ throughout, finalizer: "throughout" }) };
    }),
  ),
);

function inInventory({ group, kind, namespace }: Member, needsTeardown: boolean, owner: Owner): Listing {
  const { collected, uncollected } = listings(group)(kind)(isImplied(namespace, owner) ? "" : namespace);
  return needsTeardown ? uncollected : collected;
}
