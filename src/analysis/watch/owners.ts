// Which owners a watch event concerns.
import { sequenceT } from "fp-ts/lib/Apply.js";
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import { Validation, type InputErrors } from "../../model/decode/input-error.js";
import type { DesiredArgument } from "../../model/desired.js";
import { ledgersOn } from "../../model/ledger.js";
import type { ApiObject, KubeObject } from "../../model/object.js";
import { sortedBy } from "../../model/order.js";
import { checkPlanOptions, type PlanOptions } from "../../model/plan-options.js";
import { groupOf, identityOf, keyOf, makeRef, parseKey, type Identity, type Ref } from "../../model/ref.js";
import type { AnyStatus } from "../../model/typed.js";
import { holderOf } from "../../plan/rules/members/claim.js";
import { questionOf, type Question } from "../../snapshot/coverage.js";
import { Interests } from "../../snapshot/interests.js";
import { checkSnapshot, knowledgeOf, wrap, type Snapshot } from "../../snapshot/snapshot.js";
import { readEvent, readWatch, type Watch, type WatchEvent } from "../../snapshot/watch.js";
import { quickSurvey, survey, type Answer } from "./survey.js";

/**
 * The snapshot, remembering what the plan for `desired` looks at, so that `ownersFor` finds its owner from objects
 * that do not name it. This replaces that owner's earlier interests. They go when the owner leaves the snapshot.
 */
export function withInterests<Owner extends KubeObject = KubeObject, Status extends AnyStatus = AnyStatus>(
  state: Snapshot,
  desired: DesiredArgument<Owner, Status>,
  options: PlanOptions = {},
): E.Either<InputErrors, Snapshot> {
  return pipe(
    sequenceT(Validation)(checkSnapshot(state, "snapshot"), checkPlanOptions(options)),
    E.flatMap(([knowledge]) =>
      pipe(
        quickSurvey(knowledge, desired, options),
        E.fromNullable(undefined),
        E.orElseW(() => survey(knowledge, desired, options)),
      ),
    ),
    E.map(({ owner, answers }) => {
      const { interests = new Interests() } = knowledgeOf(state);
      return wrap({ ...knowledgeOf(state), interests: interests.with(owner, answers.flatMap(questionsOf)) });
    }),
  );
}

/** What a selector matches now is remembered by name too, since the event that ends the match lacks the labels. */
function questionsOf({ scope, found }: Answer): Question[] {
  return [questionOf(scope), ...(scope.name === undefined ? found.map(identityOf) : [])];
}

/**
 * The owners of one kind to reconcile after an event: the object itself, the owner of its set, those that contribute
 * to it, and those whose interests it touches. Pass the snapshot from before the event. A bad event concerns nobody.
 */
export function ownersFor(
  state: Snapshot,
  { apiVersion, kind }: Pick<Ref, "apiVersion" | "kind">,
  event: WatchEvent,
  watch?: Watch,
): Ref[] {
  const scope = watch ? readWatch(watch) : E.right(undefined);
  if (E.isLeft(scope) || E.isLeft(checkSnapshot(state, "snapshot"))) return [];
  const read = readEvent(event, scope.right);
  const object = E.isLeft(read) ? undefined : read.right;
  if (object === undefined) return [];

  const { store, interests } = knowledgeOf(state);
  const owners = new Map<string, Ref>();
  const states = [object, store.get(identityOf(object)) ?? []].flat();
  for (const owner of states.flatMap((each) => concernedBy(each, interests))) {
    if (owner.kind === kind && owner.group === groupOf(apiVersion))
      owners.set(keyOf(owner), makeRef(apiVersion, kind, owner.namespace, owner.name));
  }
  return sortedBy([...owners], ([key]) => key).map(([, owner]) => owner);
}

/** Whatever may be an owner that one state of an object concerns, perhaps with repeats. */
export function concernedBy(object: ApiObject, interests: Interests | undefined): Identity[] {
  const contributors = [...ledgersOn(object).values()].map((ledger) => ledger && parseKey(ledger.owner));
  const named = [identityOf(object), holderOf(object), ...contributors].filter((each) => each !== undefined);
  return [...named, ...(interests?.ownersOf(object) ?? [])];
}
