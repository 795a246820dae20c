// A workload that stays when it leaves the set goes on running, so what its pods name stays with it.
import { KEEP, OWNER } from "../../../model/format.js";
import { NONE, stringAt } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import { groupBy } from "../../../model/order.js";
import { identityOf, keyOf, type Identity } from "../../../model/ref.js";
import { keepChoice } from "../../input/choices.js";
import type { Context } from "../../input/context.js";
import { isKept } from "../../input/keep.js";
import { podSpecOf } from "../../input/well-known.js";
import { podReferences } from "../../references/pods.js";
import { edge, result, type Edge } from "../../tasks/result.js";
import type { MemberRule, Removal } from "../facts.js";
import { goesWithOwner, NEEDS_FINALIZER } from "./order.js";
import { release } from "./removal.js";

/** A Job ends, and needs nothing after that. */
function needsOf(workload: ApiObject): readonly Identity[] {
  const identity = identityOf(workload);
  const pod = workload.kind === "Job" ? undefined : podSpecOf(workload, identity);
  if (pod === undefined) return NONE;
  // The pods have their host names from this Service.
  const name = stringAt(workload, "spec", "serviceName") ?? stringAt(pod, "subdomain");
  const service = name ? [{ group: "", kind: "Service", namespace: identity.namespace, name }] : NONE;
  return [...podReferences(pod, identity.namespace, false), ...service];
}

interface Spared {
  /** The members that no kept workload names. */
  readonly rest: readonly ApiObject[];
  readonly tasks: readonly Removal[];
  readonly edges: readonly Edge[];
}

/** A released workload no longer shows among the members, so what it names is released before it. */
export function spareNeeded(members: readonly ApiObject[], kept: readonly Removal[], context: Context): Spared {
  const ofOlderPods = groupBy(kept.length === 0 ? NONE : context.owner.records.stillUsed, ([workload]) => workload);
  const needs = kept.flatMap((user) => {
    const older = ofOlderPods.get(keyOf(identityOf(user.live)))?.map(([, used]) => used) ?? NONE;
    return [...needsOf(user.live).map(keyOf), ...older].map((key) => ({ user, key }));
  });
  if (needs.length === 0) return { rest: members, tasks: NONE, edges: NONE };
  const keys = new Set(needs.map(({ key }) => key));
  const marks = { [KEEP]: "true", [OWNER]: context.owner.key };
  const releases = new Map(
    members
      .filter((live) => keys.has(keyOf(identityOf(live))) && !isTerminating(live) && keepChoice(live) !== false)
      .map((live) => [keyOf(identityOf(live)), release(live, "a workload that is kept names it", context, { marks })]),
  );
  return {
    rest: members.filter((live) => !releases.has(keyOf(identityOf(live)))),
    tasks: [...releases.values()],
    edges: needs.flatMap(({ user, key }) => edge(user, releases.get(key), "hard")),
  };
}

/** Without the finalizer, no pass would run to take those objects out of the reach of garbage collection. */
export const needsOfKept: MemberRule = (member, facts) => {
  const { manifest, stored } = member;
  const isMarked = manifest.spec !== undefined && (keepChoice(manifest) ?? (stored && keepChoice(stored)));
  if (!isMarked || !isKept(member, manifest, stored, facts)) return result();
  const hasOlderNeeds = facts.owner.records.stillUsed.some(([workload]) => workload === keyOf(member));
  return hasOlderNeeds || needsOf(manifest).some((used) => goesWithOwner(facts.wanted.get(used), facts))
    ? NEEDS_FINALIZER
    : result();
};
