// The pods and claims of a StatefulSet that is replaced stay as they were made, so some changes never reach them.
import { equal, NONE, sorted, stringAt, valueAt, type Json } from "../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import { keyOf } from "../../model/ref.js";
import { targetOf, type Member } from "../input/member.js";
import { listed } from "../tasks/problems.js";
import { remember } from "../tasks/recording.js";
import { result } from "../tasks/result.js";
import { creates } from "../tasks/task.js";
import type { Facts, MemberRule } from "./facts.js";
import { claimsOf, nameOf } from "./members/claims.js";
import { adoptsPods, isStatefulSet, templatesOf } from "./members/stateful-sets.js";
import { podsOf } from "./workloads.js";

/** The StatefulSet is on record while there is something to say, and only then are its pods and claims read. */
export const survivors: MemberRule = (member, facts) => {
  if (!isStatefulSet(member)) return result();
  const isOnRecord = facts.owner.records.survivors.includes(keyOf(member));
  const old = creates(facts.writes.get(member)) ? member.stored : undefined;
  if (old === undefined && !isOnRecord) return result();
  const { notes, isUnread } = old ? { notes: foreseen(member, old), isUnread: isOnRecord } : found(member, facts);
  return result({ notes, records: notes.length > 0 || isUnread ? [remember({ survivors: [keyOf(member)] })] : NONE });
};

const serviceOf = (set: ApiObject): string => stringAt(set, "spec", "serviceName") ?? "";

function foreseen(member: Member, old: ApiObject): readonly Problem[] {
  const { manifest } = member;
  const keepsService = adoptsPods(old, manifest) && serviceOf(old) !== serviceOf(manifest);
  const ofClaims = templatesOf(manifest).flatMap((template) =>
    claimsNote(
      member,
      template,
      templatesOf(old).filter((each) => nameOf(each) === nameOf(template)),
    ),
  );
  return keepsService ? [podsNote(member, "its pods"), ...ofClaims] : ofClaims;
}

function found(member: Member, facts: Facts): { readonly notes: readonly Problem[]; readonly isUnread: boolean } {
  const { manifest, namespace } = member;
  const { pods, unknown } = podsOf(manifest, namespace, facts.view);
  const names = pods
    .filter((pod) => !isTerminating(pod) && (stringAt(pod, "spec", "subdomain") ?? "") !== serviceOf(manifest))
    .map(({ metadata }) => metadata.name)
    .filter((name) => name.replace(/-\d+$/, "") === member.name);
  const made = templatesOf(manifest).map((template) => ({ template, ...claimsOf(template, manifest, member, facts) }));
  const ofClaims = made.flatMap(({ template, claims }) => claimsNote(member, template, claims));
  return {
    notes: names.length > 0 ? [podsNote(member, listed(sorted(names))), ...ofClaims] : ofClaims,
    isUnread: [{ unknown }, ...made].some((each) => each.unknown !== undefined && !each.unknown.failure?.forbidden),
  };
}

function podsNote(member: Member, pods: string): Problem {
  const cause = `the DNS names of ${pods} stay under the earlier serviceName`;
  return { code: "outdated", target: targetOf(member), cause, remedy: "Restart those pods when it suits you." };
}

function claimsNote(member: Member, template: Json, claims: readonly Json[]): readonly Problem[] {
  const fields = ["storageClassName", "accessModes", "volumeMode"].filter((field) => {
    const value = valueAt(template, ["spec", field]);
    return value !== undefined && claims.some((claim) => !equal(value, valueAt(claim, ["spec", field])));
  });
  const cause = `the claims of its template ${nameOf(template)} that exist keep their ${listed(fields)}`;
  const remedy = "Move their data to new claims yourself.";
  return fields.length === 0 ? NONE : [{ code: "outdated", target: targetOf(member), cause, remedy }];
}
