// Finds out what a plan looks at. It plans from nothing, and answers each read from the snapshot until none is left.
import { isNonEmpty } from "fp-ts/lib/Array.js";
import { isLeft, left, right, type Either } from "fp-ts/lib/Either.js";
import { errorsOf, type InputErrors } from "../../model/decode/input-error.js";
import type { Desired } from "../../model/desired.js";
import { PART_OF } from "../../model/format.js";
import { canonical } from "../../model/json/json.js";
import { observedKind } from "../../model/kinds/custom.js";
import type { Kind } from "../../model/kinds/kind.js";
import { hasLabels, type ApiObject } from "../../model/object.js";
import type { PlanOptions } from "../../model/plan-options.js";
import type { Read } from "../../model/problem.js";
import { apiVersionOf, groupOf, identityOf, type Identity, type Scope } from "../../model/ref.js";
import { checkInput, type CheckedInput } from "../../plan/input/check.js";
import { resolveOwner } from "../../plan/input/owner.js";
import { planPass, type Planned } from "../../plan/plan.js";
import { Catalog } from "../../snapshot/catalog.js";
import { questionOf, type Question } from "../../snapshot/coverage.js";
import { Interests } from "../../snapshot/interests.js";
import { nothingKnown, type Knowledge } from "../../snapshot/snapshot.js";
import { View } from "../../snapshot/view.js";
import { ANY_ENTROPY } from "../variants.js";

export interface Survey {
  readonly input: CheckedInput;
  readonly owner: Identity;
  readonly answers: readonly Answer[];
  readonly members: readonly Identity[];
}

/** One read of the plan, answered from the snapshot. */
export interface Answer {
  /** It has no namespace if nothing tells whether its kind has one. */
  readonly scope: Scope;
  readonly resource: string | undefined;
  /** What the snapshot holds there. */
  readonly found: readonly ApiObject[];
}

type Discover = Extract<Read, { verb: "discover" }>;

/** Each answer can reveal another read, as when a status function follows a reference. */
const MAX_ROUNDS = 16;

export function survey(cache: Knowledge, desired: Desired, options: PlanOptions): Either<InputErrors, Survey> {
  const checked = checkInput(desired, { ...options, now: options.now ?? 0, entropy: ANY_ENTROPY });
  return isLeft(checked) ? checked : surveyOf(cache, checked.right);
}

/** The same from one plan, if the snapshot can answer all of it. Members that name their owner are left out. */
export function quickSurvey(
  cache: Knowledge,
  desired: Desired,
  options: PlanOptions,
): Pick<Survey, "owner" | "answers"> | undefined {
  const checked = checkInput(desired, { ...options, now: options.now ?? 0, entropy: ANY_ENTROPY });
  const planned = isLeft(checked)
    ? checked
    : planPass({ ...cache, interests: new Interests() }, checked.right, { canRead: true });
  const { facts, plan, questions } = isLeft(planned) ? ({} as Partial<Planned>) : planned.right;
  if (facts === undefined || questions === undefined || plan?.reads.length !== 0) return undefined;
  const others = facts.wanted
    .values()
    .filter(({ atRest }) => !atRest)
    .map(({ group, kind, namespace, name }): Question => ({ group, kind, namespace, name }));
  const scopes = [...questions, ...others].map(({ group, kind, namespace, name, matchLabels }): Scope => ({
    apiVersion: apiVersionOf(group, "v1"),
    kind,
    ...(namespace && { namespace }),
    ...(name && { name }),
    ...(matchLabels && { matchLabels }),
  }));
  const distinct = [...new Map(scopes.map((scope) => [canonical(scope), scope])).values()];
  const answers = distinct.map((scope) => ({
    scope,
    resource: undefined,
    found: scope.matchLabels?.[PART_OF] === facts.owner.setId ? [] : objectsIn(scope, cache),
  }));
  return { owner: facts.owner.identity, answers };
}

export function surveyOf(cache: Knowledge, input: CheckedInput): Either<InputErrors, Survey> {
  const catalog = new Catalog(cache, input.definitions);
  const answers: Answer[] = [];
  let members: readonly Identity[] = [];
  let known = nothingKnown();
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const planned = planPass(known, input, { canRead: true });
    // A function that throws for want of an object makes that object all the more interesting.
    const errors = errorsOf(planned).filter(({ code }) => code !== "callback");
    if (isNonEmpty(errors)) return left(errors);
    const reads = isLeft(planned) ? [] : planned.right.plan.reads;
    if (!isLeft(planned)) members = planned.right.members.values();
    if (reads.length === 0) break;

    const discovered = reads.filter((read) => read.verb === "discover");
    const listed = reads.filter((read) => read.verb === "read");
    const found = listed.map((scope) => answer(scope, cache, catalog));
    for (const each of found) answers.push(each);
    known = {
      ...known,
      store: known.store.with(found.flatMap((each) => each.found).map((object) => [identityOf(object), object])),
      coverage: known.coverage.with(listed),
      kinds: [...known.kinds, ...discovered.flatMap((question) => kindsFor(question, catalog, input))],
      discovered: [...known.discovered, ...discovered],
    };
  }
  return right({
    input,
    owner: resolveOwner(input.owner, new View(known, input.definitions)).identity,
    answers,
    members,
  });
}

function answer({ apiVersion, kind, namespace, name, matchLabels }: Scope, cache: Knowledge, catalog: Catalog): Answer {
  const groupKind = { group: groupOf(apiVersion), kind };
  const type = catalog.versions(groupKind)[0] ?? catalog.observed(groupKind);
  const scope = { apiVersion, kind, namespace: type && namespace, name, matchLabels };
  return { scope, resource: type?.plural, found: objectsIn(scope, cache) };
}

function objectsIn(scope: Scope, { store }: Knowledge): ApiObject[] {
  const question = questionOf(scope);
  if (question.name !== "") return [store.get(question) ?? []].flat();
  const { matchLabels = {} } = scope;
  const set = matchLabels[PART_OF];
  const candidates = set === undefined ? store.ofKind(question, scope.namespace) : store.labelled(set);
  return candidates.filter((object) => {
    const { group, kind, namespace } = identityOf(object);
    const isThere = group === question.group && kind === question.kind && namespace === (scope.namespace ?? namespace);
    return isThere && hasLabels(object.metadata.labels, matchLabels);
  });
}

/** A kind that nothing defines gets a stand-in, so that the plan goes on to name its objects. */
function kindsFor(question: Discover, catalog: Catalog, { owner, desired, manifests }: CheckedInput): readonly Kind[] {
  const { group, version, kind } = question;
  const served = catalog.served(question);
  if (served.length > 0) return served;
  const observed = catalog.observed(question);
  if (version === undefined) return observed === undefined ? [] : [observed];

  const apiVersion = apiVersionOf(group, version);
  const isOfKind = (object: ApiObject): boolean => object.kind === kind && object.apiVersion === apiVersion;
  if (isOfKind(owner)) return [observedKind(owner)];
  const example = manifests.find(({ object }) => isOfKind(object))?.object;
  const namespace = example?.metadata.namespace || desired.namespace || owner.metadata.namespace;
  return [{ ...(observed ?? observedKind({ apiVersion, kind, metadata: { name: kind, namespace } })), apiVersion }];
}
