// A precondition guards only the object that is written. What else the writes rest on is read from the server first.
import { canonical, NONE } from "../../model/json/json.js";
import { describeScope, formatSelector, identityOfRef, keyOf, type Ref } from "../../model/ref.js";
import type { Facts } from "../rules/facts.js";
import { observe, type Observation } from "../tasks/observation.js";
import { verifyStep } from "../tasks/steps.js";
import { sortById, type UnorderedStep } from "../tasks/task.js";

export function checksOfObserved(facts: Facts): readonly UnorderedStep[] {
  const { owner, desired, view } = facts;
  const observed = facts.earlier.observed.filter(({ onlyDelays }) => !onlyDelays);
  // The fence sees a change of spec, and `derive` may have read the owner's annotations or status too.
  const ofOwner =
    desired.derive !== undefined && owner.object.metadata.resourceVersion
      ? observe(owner.identity, [owner.object], view)
      : NONE;
  return sortById([
    ...new Map([...ofOwner, ...observed].map((each) => [canonical(each.scope), checkOf(each, owner.target)])).values(),
  ]);
}

function checkOf({ scope, kind, found }: Observation, owner: Ref): UnorderedStep {
  const { name, matchLabels = {} } = scope;
  const target = name === undefined ? owner : { ...scope, name };
  const key = `${keyOf(identityOfRef({ ...scope, name: name ?? `*${formatSelector(matchLabels)}` }))}/as-seen`;
  const accounted = found.map(({ metadata }) => ({
    name: metadata.name,
    ...(metadata.namespace && { namespace: metadata.namespace }),
    resourceVersion: metadata.resourceVersion ?? "",
  }));
  const reason = `the plan rests on ${describeScope(scope)}, and a cache may lag`;
  return { ...verifyStep({ key, target, kind }, scope, accounted, reason), exact: true } as UnorderedStep;
}
