// From what a plan has looked at to the informers that keep it known. Their number does not depend on the owners.
import { PART_OF, setIdOf, setOf } from "../model/format.js";
import { canonical, isEmpty } from "../model/json/json.js";
import type { Kind } from "../model/kinds/kind.js";
import { hasLabels, type ApiObject } from "../model/object.js";
import { apiVersionOf, identityOf, sameIdentity, type Identity } from "../model/ref.js";
import type { PassEnd } from "../run/reconcile.js";
import { Catalog } from "../snapshot/catalog.js";
import type { Question } from "../snapshot/coverage.js";
import type { Knowledge } from "../snapshot/snapshot.js";
import type { Asked } from "../snapshot/view.js";
import { keyOfSource } from "./informer.js";
import type { Needs, Source } from "./protocol.js";

export const NO_NEEDS: Needs = { sources: [], questions: [], followed: [], read: [], kinds: [] };

/** Unless the controller is `confined` to some namespaces, an informer spans all, so that owners share it. */
export function needsOf({ knowledge, planned }: PassEnd, owner: ApiObject, confined: boolean): Needs | undefined {
  if (knowledge === undefined || planned === undefined) return undefined;
  const [{ store }, catalog, identity] = [knowledge, new Catalog(knowledge), identityOf(owner)];
  const members = planned.members.values().filter((each) => !sameIdentity(each, identity));
  // An event finds the owner of a member by the member's own marks, if it has them.
  const setId = setIdOf(identity);
  const unmarked = members.filter((each) => {
    const live = store.get(each);
    return live === undefined || setOf(live) !== setId;
  });
  const asked = planned.questions.filter(
    (each) => each.name === "" || !(planned.members.has(each) || sameIdentity(each, identity)),
  );
  const all = distinct([...asked, ...unmarked.map((each) => askedAbout(each, each.name))], (each) =>
    canonical({ ...each }),
  );
  const questions = all.filter(({ matchLabels = {} }) => !(PART_OF in matchLabels));
  // The metadata of a member's kind tells that a new member's name is free, which saves a read for each.
  const places = distinct(members, ({ group, kind, namespace }) => `${group} ${kind} ${namespace}`);
  const sources = [...all, ...places.map((each) => askedAbout(each, each.name))].flatMap((each) =>
    sourceFor(each, kindFor(each, catalog, knowledge), confined),
  );
  const followed = questions.flatMap((each) => (each.name === "" ? selected(each, knowledge) : each));
  return {
    sources: distinct([...sources, ...unservedKinds(catalog, knowledge)], keyOfSource),
    questions,
    followed,
    read: followed.flatMap((each) => store.get(each) ?? []),
    kinds: knowledge.kinds,
  };
}

function askedAbout({ group, kind, namespace }: Identity, name: string): Asked {
  return { group, kind, namespace, name, apiVersion: undefined };
}

function distinct<T>(items: readonly T[], keyOf: (item: T) => string): T[] {
  return [...new Map(items.map((each) => [keyOf(each), each])).values()];
}

/** What discovery has found goes before the table, which may hold versions that this server lacks. */
function kindFor(question: Asked, catalog: Catalog, { kinds }: Knowledge): Kind | undefined {
  const served = catalog.served(question);
  const discovered = served.filter((each) => kinds.includes(each));
  const choice = discovered.length > 0 ? discovered : served;
  return (isOfWholeObjects(question) && choice.find((each) => each.apiVersion === question.apiVersion)) || choice[0];
}

/** Members are watched whole, and so is a kind of which a plan wants every object in a namespace. */
function isOfWholeObjects({ name, matchLabels = {} }: Question): boolean {
  return name === "" && (PART_OF in matchLabels || isEmpty(matchLabels));
}

function sourceFor(question: Asked, kind: Kind | undefined, confined: boolean): Source[] {
  if (kind?.plural === undefined) return [];
  const [isWhole, isOfMembers] = [isOfWholeObjects(question), PART_OF in (question.matchLabels ?? {})];
  // All objects of a kind are too many to hold for the whole cluster.
  const namespace = confined || (isWhole && !isOfMembers) ? question.namespace : "";
  const type = { apiVersion: kind.apiVersion, kind: kind.kind, resource: kind.plural };
  const watch = { ...type, ...(namespace && { namespace }), ...(isWhole && isOfMembers && { labelSelector: PART_OF }) };
  return [{ follows: isWhole ? "objects" : "metadata", watch }];
}

function selected({ matchLabels = {}, ...place }: Question, { store }: Knowledge): Identity[] {
  const candidates = isEmpty(matchLabels) ? [] : store.ofKind(place, place.namespace || undefined);
  return candidates.filter(({ metadata }) => hasLabels(metadata.labels, matchLabels)).map(identityOf);
}

function unservedKinds(catalog: Catalog, { discovered }: Knowledge): Source[] {
  return discovered
    .filter((each) => each.failure === undefined && catalog.served(each).length === 0)
    .map(({ group, kind }) => ({ follows: "discovery", watch: { apiVersion: apiVersionOf(group, ""), kind } }));
}
