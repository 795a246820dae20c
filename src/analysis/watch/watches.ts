import * as E from "fp-ts/lib/Either.js";
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import { pipe } from "fp-ts/lib/function.js";
import type { InputErrors } from "../../model/decode/input-error.js";
import type { DesiredArgument } from "../../model/desired.js";
import { PART_OF } from "../../model/format.js";
import { IdentityMap } from "../../model/identity-map.js";
import { canonical, isEmpty } from "../../model/json/json.js";
import type { KubeObject } from "../../model/object.js";
import { sortedBy } from "../../model/order.js";
import type { PlanOptions } from "../../model/plan-options.js";
import { formatSelector, identityOf, sameIdentity, type Scope } from "../../model/ref.js";
import type { AnyStatus } from "../../model/typed.js";
import { questionOf } from "../../snapshot/coverage.js";
import type { Snapshot } from "../../snapshot/snapshot.js";
import type { Watch } from "../../snapshot/watch.js";
import { knowledgeIn } from "../options.js";
import { variantsOf } from "../variants.js";
import { survey, surveyOf, type Survey } from "./survey.js";

/** The options of `watchesFor`. */
export interface WatchOptions extends PlanOptions {
  /** Where custom kinds are defined, and what is there now. */
  readonly snapshot?: Snapshot;
}

/**
 * The informers that let `reconcile` keep `desired` in shape without reading. They name no one owner, so all owners
 * of the same shape can share them. A kind of which only members matter is narrowed to the members of any set.
 */
export function watchesFor<Owner extends KubeObject = KubeObject, Status extends AnyStatus = AnyStatus>(
  desired: DesiredArgument<Owner, Status>,
  options: WatchOptions = {},
): E.Either<InputErrors, Watch[]> {
  return pipe(
    knowledgeIn(options),
    E.flatMap((knowledge) =>
      pipe(
        survey(knowledge, desired, options),
        E.map((first) => [first, ...RA.rights(variantsOf(first.input).map((each) => surveyOf(knowledge, each)))]),
      ),
    ),
    E.map(toWatches),
  );
}

function toWatches(surveys: readonly Survey[]): Watch[] {
  const answers = surveys.flatMap((each) => {
    const selectorFor = selectors(each);
    return each.answers.map((answer) => ({ ...answer, labelSelector: selectorFor(answer.scope) }));
  });
  const watches = new Map<string, Watch>();
  for (const { scope, resource, labelSelector } of answers) {
    const { apiVersion, kind, namespace } = scope;
    watches.set(canonical([questionOf(scope).group, kind, namespace ?? "", labelSelector]), {
      apiVersion,
      kind,
      ...(resource && { resource }),
      ...(namespace && { namespace }),
      ...(labelSelector && { labelSelector }),
    });
  }
  const all = sortedBy([...watches], ([key]) => key).map(([, watch]) => watch);
  return all.filter((watch) => !widerKeys(watch).some((key) => (watches.get(key) ?? watch) !== watch));
}

function widerKeys(watch: Watch): string[] {
  const { group, kind, namespace } = questionOf(watch);
  return [namespace, ""].flatMap((place) =>
    [watch.labelSelector ?? "", ""].map((labelSelector) => canonical([group, kind, place, labelSelector])),
  );
}

/** The narrowest selector that an informer for a scope can have, and still serve other owners. */
function selectors({ input, owner, members: wanted }: Survey): (scope: Scope) => string {
  const home = input.desired.namespace || owner.namespace;
  const members = new IdentityMap<true>();
  for (const identity of [...input.manifests.map(({ object }) => identityOf(object)), ...wanted]) {
    for (const namespace of [identity.namespace || home, ""]) members.set({ ...identity, namespace }, true);
  }
  return (scope) => {
    const { matchLabels = {} } = scope;
    if (!isEmpty(matchLabels)) return PART_OF in matchLabels ? PART_OF : formatSelector(matchLabels);
    const identity = questionOf(scope);
    const isOwner = [identity.namespace, owner.namespace].some((namespace) =>
      sameIdentity({ ...identity, namespace }, owner),
    );
    return members.has(identity) && !isOwner ? PART_OF : "";
  };
}
