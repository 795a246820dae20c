// The pods and claims of a StatefulSet that is replaced stay as they were made, so some changes never reach them.
import { equal, listAt, NONE, numberAt, sorted, stringAt, valueAt, type Json } from "../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import type { Unready } from "../../model/readiness.js";
import { keyOf } from "../../model/ref.js";
import { targetOf, type Member } from "../input/member.js";
import { isOnRecord } from "../input/owner.js";
import { listed } from "../tasks/problems.js";
import { remember } from "../tasks/recording.js";
import { combine, result, type Result } from "../tasks/result.js";
import { creates } from "../tasks/task.js";
import { liveOf, type Facts, type MemberRule } from "./facts.js";
import { capacityOf, claimsOf, earlierClaimsOf, nameOf, sizeOf } from "./members/claims.js";
import { mayRecreate } from "./members/replace.js";
import { addsReplicas, adoptsPods, isStatefulSet, templatesOf } from "./members/stateful-sets.js";
import { isNamedAfter, podsOf, podsReadOnce } from "./workloads.js";

/** The StatefulSet is on record while there is something to say, and only then are its pods and claims read. */
export const survivors: MemberRule = (member, facts) => {
  if (!isStatefulSet(member)) return result();
  const onRecord = result({ records: [remember({ survivors: [keyOf(member)] })] });
  const wasOnRecord = facts.owner.records.survivors.includes(keyOf(member));
  const [old, isCreated] = [member.stored, creates(facts.writes.get(member))];
  if (isCreated && old !== undefined) {
    const notes = foreseen(member, old);
    // Somebody else's deletion may be their way to a larger claim template.
    return combine([result({ notes }), notes.length > 0 || wasOnRecord || isTerminating(old) ? onRecord : result()]);
  }
  if (!wasOnRecord) {
    // Somebody may have deleted it without its pods, or an earlier owner has taken the record with it.
    const isNewHere = isCreated || (liveOf(member, facts) !== undefined && !isOnRecord(member, facts.owner));
    if (!isNewHere && !(addsReplicas(member) && facts.writes.has(member))) return result();
    const pods = podsReadOnce(member, facts.view);
    const earlier = templatesOf(member.manifest).map((each) =>
      ofClaims(member, each, earlierClaimsOf(each, member, facts), facts),
    );
    const found = combine([ofPods(member, pods), ...earlier]);
    return found.notes.length > 0 ? combine([found, onRecord]) : result();
  }
  const { pods, unknown } = podsOf(member.manifest, member.namespace, facts.view);
  const made = templatesOf(member.manifest).map((template) => ({
    template,
    ...claimsOf(template, member.manifest, member, facts),
  }));
  const found = combine([
    ofPods(member, pods),
    ...made.map(({ template, claims, terminating }) => ofClaims(member, template, [...claims, ...terminating], facts)),
  ]);
  const isUnread = [{ unknown }, ...made].some((each) => each.unknown && !each.unknown.failure?.forbidden);
  // An update that waits may be taken back, and the pods are then measured against the live templates again.
  const isOpen = isUnread || (!isCreated && facts.writes.has(member));
  return found.notes.length > 0 || isOpen ? combine([found, onRecord]) : found;
};

const serviceOf = (set: ApiObject): string => stringAt(set, "spec", "serviceName") ?? "";

function foreseen(member: Member, old: ApiObject): readonly Problem[] {
  const { manifest } = member;
  const earlier = (template: Json): readonly Json[] =>
    templatesOf(old).filter((each) => nameOf(each) === nameOf(template));
  const ofTemplates = templatesOf(manifest).flatMap((template) => claimsNote(member, template, earlier(template)));
  if (!adoptsPods(old, manifest)) return ofTemplates;
  return [
    ...(serviceOf(old) === serviceOf(manifest) ? NONE : [serviceNote(member, "its pods")]),
    ...(templatesOf(manifest).every((template) => earlier(template).length > 0)
      ? NONE
      : [volumeNote(member, "its pods")]),
    ...ofTemplates,
  ];
}

function ofPods(member: Member, pods: readonly ApiObject[]): Result {
  const { manifest, name } = member;
  const its = pods.filter((pod) => !isTerminating(pod) && isNamedAfter(name, pod));
  const about = (note: typeof serviceNote, test: (pod: ApiObject) => boolean): readonly Problem[] =>
    its.some(test) ? [note(member, listed(sorted(its.filter(test).map(({ metadata }) => metadata.name))))] : NONE;
  const ofService = about(serviceNote, (pod) => (stringAt(pod, "spec", "subdomain") ?? "") !== serviceOf(manifest));
  const ofVolumes = about(volumeNote, (pod) => templatesOf(manifest).some((template) => lacksClaim(pod, template)));
  return result({ notes: [...ofService, ...ofVolumes], unready: ofVolumes.map(asUnready) });
}

function asUnready({ target, cause, remedy }: Problem): Unready {
  return { target, state: "in-progress", message: `${cause}. ${remedy}` };
}

/** With leave to recreate, another rule grows the claims that are too small. */
function ofClaims(member: Member, template: Json, claims: readonly ApiObject[], facts: Facts): Result {
  const set = addsReplicas(member) ? member.manifest : (member.stored ?? member.manifest);
  const end = (numberAt(set, "spec", "ordinals", "start") ?? 0) + (numberAt(set, "spec", "replicas") ?? 1);
  const small = (mayRecreate(member, facts) ? NONE : claims)
    .filter((claim) => Number(/\d+$/.exec(claim.metadata.name)?.[0]) < end && capacityOf(claim) < sizeOf(template))
    .map(({ metadata }) => metadata.name);
  const cause = `its claim template asks for more than ${listed(small)} has`;
  const remedy = 'Expand those claims, or annotate the StatefulSet kubeplan/recreate: "true" to have that done.';
  const ofSize: readonly Problem[] =
    small.length === 0 ? NONE : [{ code: "outdated", target: targetOf(member), cause, remedy }];
  return result({ notes: [...claimsNote(member, template, claims), ...ofSize], unready: ofSize.map(asUnready) });
}

function lacksClaim(pod: ApiObject, template: Json): boolean {
  const claim = `${nameOf(template)}-${pod.metadata.name}`;
  return !listAt(pod, "spec", "volumes").some((each) => stringAt(each, "persistentVolumeClaim", "claimName") === claim);
}

/** Kubernetes tries to add the volume to the running pod, which the server refuses, and gets no further. */
function volumeNote(member: Member, pods: string): Problem {
  const cause = `a new claim template is not mounted in ${pods}, and until it is, Kubernetes neither scales nor updates the StatefulSet`;
  const remedy = "Delete those pods one at a time, from the lowest ordinal up.";
  return { code: "outdated", target: targetOf(member), cause, remedy };
}

function serviceNote(member: Member, pods: string): Problem {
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
