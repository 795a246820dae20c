// A workload that stays when it leaves the set goes on running, so what its pods name stays with it.
import { KEEP, OWNER } from "../../../model/format.js";
import { NONE, objectAt } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import { identityOf, keyOf } from "../../../model/ref.js";
import { keepChoice } from "../../input/choices.js";
import type { Context } from "../../input/context.js";
import { isKept } from "../../input/keep.js";
import { podTemplatePath } from "../../input/well-known.js";
import { podReferences } from "../../references/pods.js";
import type { Reference } from "../../references/reference.js";
import { edge, result, type Edge } from "../../tasks/result.js";
import type { MemberRule, Removal } from "../facts.js";
import { release } from "./removal.js";

/** A Job ends, and needs nothing after that. */
function needsOf(workload: ApiObject): readonly Reference[] {
  const identity = identityOf(workload);
  const path = workload.kind === "Job" ? undefined : podTemplatePath(workload, identity);
  const pod = path && objectAt(workload, ...path, "spec");
  return pod === undefined ? NONE : podReferences(pod, identity.namespace, false);
}

interface Spared {
  /** The members that no kept workload names. */
  readonly rest: readonly ApiObject[];
  readonly tasks: readonly Removal[];
  readonly edges: readonly Edge[];
}

/** A released workload no longer shows among the members, so what it names is released before it. */
export function spareNeeded(members: readonly ApiObject[], kept: readonly Removal[], context: Context): Spared {
  const needs = kept.flatMap((user) => needsOf(user.live).map((each) => ({ user, key: keyOf(each) })));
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

const NEEDS_FINALIZER = result({ records: [{ finalizer: "throughout" }] });

/** Without the finalizer, no pass would run to take those objects out of the reach of garbage collection. */
export const needsOfKept: MemberRule = (member, facts) => {
  const { manifest, stored } = member;
  const isMarked = manifest.spec !== undefined && (keepChoice(manifest) ?? (stored && keepChoice(stored)));
  if (!isMarked || !isKept(member, manifest, stored, facts)) return result();
  const goesWithOwner = (reference: Reference): boolean => {
    const used = facts.wanted.get(reference);
    return used !== undefined && !used.isOwner && !isKept(used, used.manifest, used.stored, facts);
  };
  return needsOf(manifest).some(goesWithOwner) ? NEEDS_FINALIZER : result();
};
