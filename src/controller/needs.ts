// From what a plan has looked at to the watches that keep it known.
import { PART_OF } from "../model/format.js";
import { canonical, isEmpty } from "../model/json/json.js";
import { formatSelector, identityOf, sameIdentity } from "../model/ref.js";
import type { ApiObject } from "../model/object.js";
import type { PassEnd } from "../run/reconcile.js";
import { Catalog } from "../snapshot/catalog.js";
import type { Watch } from "../snapshot/watch.js";
import type { Needs } from "./protocol.js";

/**
 * Members are watched by the set label, and any other object by its name. Unless the controller is `confined` to some
 * namespaces, a watch spans all, so that owners share it.
 */
export function needsOf({ knowledge, planned }: PassEnd, owner: ApiObject, confined: boolean): Needs | undefined {
  if (knowledge === undefined || planned === undefined) return undefined;
  const [catalog, members] = [new Catalog(knowledge), planned.members];
  const others = planned.questions.filter(
    (each) => each.name === "" || !(members.has(each) || sameIdentity(each, identityOf(owner))),
  );
  const questions = [...new Map(others.map((each) => [canonical({ ...each }), each])).values()];
  const watches = questions.flatMap(({ apiVersion, namespace, name, matchLabels = {}, ...groupKind }): Watch[] => {
    const served = catalog.served(groupKind);
    const kind = served.find((each) => each.apiVersion === apiVersion) ?? served[0];
    if (kind?.plural === undefined) return [];
    const labelSelector = PART_OF in matchLabels ? PART_OF : formatSelector(matchLabels);
    // All objects of a kind are too many to hold for the whole cluster.
    const staysHere = confined || (name === "" && isEmpty(matchLabels));
    const filter = {
      ...(staysHere && namespace && { namespace }),
      ...(name && { name }),
      ...(labelSelector && { labelSelector }),
    };
    return [{ apiVersion: kind.apiVersion, kind: kind.kind, resource: kind.plural, ...filter }];
  });
  // An event finds the owner of a member by the member's own marks.
  return {
    watches,
    questions: questions.filter(({ matchLabels = {} }) => !(PART_OF in matchLabels)),
    kinds: knowledge.kinds,
  };
}

export function describeWatch({ kind, namespace, name, labelSelector }: Watch): string {
  return [kind, name, namespace && `in ${namespace}`, labelSelector && `labelled ${labelSelector}`]
    .filter(Boolean)
    .join(" ");
}
