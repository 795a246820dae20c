// Which owners a watch event concerns.
import { isNonEmpty } from "fp-ts/lib/Array.js";
import { left, right, type Either } from "fp-ts/lib/Either.js";
import { questionOf, type Question } from "../../snapshot/coverage.js";
import { PlanOptionsCodec, type DesiredArgument, type PlanOptions } from "../../model/desired.js";
import type { AnyStatus } from "../../model/typed.js";
import { decode, errorsOf, type InputErrors } from "../../model/decode/input-error.js";
import { Interests } from "../../snapshot/interests.js";
import { compareText } from "../../model/json/json.js";
import type { ApiObject, KubeObject } from "../../model/object.js";
import { groupOf, identityOf, keyOf, makeRef, parseKey, type Identity, type Ref } from "../../model/ref.js";
import { knowledgeOf, checkSnapshot, wrap, type Snapshot } from "../../snapshot/snapshot.js";
import { readEvent, readWatch, type Watch, type WatchEvent } from "../../snapshot/watch.js";
import { holderOf } from "../../plan/members/claim.js";
import { ledgersOn } from "../../model/ledger.js";
import { survey, type Look } from "./survey.js";

/**
 * The snapshot, remembering what the plan for `desired` looks at, so that `ownersFor` finds its owner from objects
 * that do not name it. This replaces that owner's earlier interests. They go when the owner leaves the snapshot.
 */
export function withInterests<Owner extends KubeObject = KubeObject, Status extends AnyStatus = AnyStatus>(
  state: Snapshot,
  desired: DesiredArgument<Owner, Status>,
  options: PlanOptions = {},
): Either<InputErrors, Snapshot> {
  const given: unknown = options;
  const errors = [...errorsOf(checkSnapshot(state, "snapshot"))];
  if (!PlanOptionsCodec.is(given)) errors.push(...errorsOf(decode(PlanOptionsCodec, given, "options")));
  if (isNonEmpty(errors)) return left(errors);
  const knowledge = knowledgeOf(state);
  const surveyed = survey(knowledge, desired, options);
  if (surveyed._tag === "Left") return surveyed;
  const { owner, looks } = surveyed.right;
  const { interests = new Interests() } = knowledge;
  return right(wrap({ ...knowledge, interests: interests.with(owner, looks.flatMap(questionsOf)) }));
}

/** What a selector matches now is remembered by name too, since the event that ends the match lacks the labels. */
function questionsOf({ scope, found }: Look): Question[] {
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
  const scope = watch ? readWatch(watch) : right(undefined);
  if (scope._tag === "Left" || checkSnapshot(state, "snapshot")._tag === "Left") return [];
  const read = readEvent(event, scope.right);
  const object = read._tag === "Left" ? undefined : read.right;
  if (object === undefined) return [];

  const { store, interests } = knowledgeOf(state);
  const concerned = (each: ApiObject | undefined): (Identity | undefined)[] =>
    each === undefined ? [] : [...namedBy(each), ...(interests?.ownersOf(each) ?? [])];
  const owners = new Map<string, Ref>();
  for (const owner of [...concerned(object), ...concerned(store.get(identityOf(object)))]) {
    if (owner?.kind === kind && owner.group === groupOf(apiVersion))
      owners.set(keyOf(owner), makeRef(apiVersion, kind, owner.namespace, owner.name));
  }
  return [...owners].toSorted(([a], [b]) => compareText(a, b)).map(([, owner]) => owner);
}

function namedBy(object: ApiObject): (Identity | undefined)[] {
  const contributors = [...ledgersOn(object).values()].map((ledger) => ledger && parseKey(ledger.owner));
  return [identityOf(object), holderOf(object), ...contributors];
}
