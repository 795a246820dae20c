// A StatefulSet's status and retention policy do not tell the whole truth about its claims. These rules read the claims.
import { right } from "fp-ts/lib/Either.js";
import { setOf } from "../../model/format.js";
import { NONE, stringAt, type Json } from "../../model/json/json.js";
import { isTerminating, type ApiObject, type OwnerReference } from "../../model/object.js";
import { sortedBy } from "../../model/order.js";
import type { Readiness } from "../../model/readiness.js";
import { identityOf, keyOf, parseKey } from "../../model/ref.js";
import type { Unknown } from "../../snapshot/view.js";
import { targetOf, type Member } from "../input/member.js";
import { isOnRecord } from "../input/owner.js";
import { readinessOf } from "../readiness/index.js";
import { inProgress } from "../readiness/verdicts.js";
import { observe, type Observation } from "../tasks/observation.js";
import { notReadyProblem, unknownProblem } from "../tasks/problems.js";
import { remember, type Recording } from "../tasks/recording.js";
import { combine, edge, result, type Result } from "../tasks/result.js";
import { addressOf, patchStep } from "../tasks/steps.js";
import { creates, hasSteps, newTask, type Task } from "../tasks/task.js";
import { liveOf, type Facts, type MemberRule, type SetRule } from "./facts.js";
import { capacityOf, CLAIM, claimsOf, earlierClaimsOf, nameOf, sizeOf } from "./members/claims.js";
import { mayRecreate } from "./members/replace.js";
import { addsReplicas, deletesClaims, growStep, isStatefulSet, templatesOf } from "./members/stateful-sets.js";
import { selectorOf, statusCount } from "./workloads.js";

interface Claims {
  readonly claims: readonly ApiObject[];
  readonly unknown: Unknown | undefined;
}

export function allClaimsOf(set: ApiObject, facts: Facts): Claims {
  const found = templatesOf(set).map((template) => claimsOf(template, set, identityOf(set), facts));
  return { claims: found.flatMap(({ claims }) => claims), unknown: found.find(({ unknown }) => unknown)?.unknown };
}

/**
 * Under `whenDeleted: Delete`, each claim names the StatefulSet as its owner. After a change to `Retain`, Kubernetes removes
 * that reference only from the claims of pods that it gets to. These tasks remove the rest, and a reference to the owner
 * that earlier code has left.
 */
function disowning(set: ApiObject, claims: readonly ApiObject[], { view, owner }: Facts): Task[] {
  const takesIt = (claim: ApiObject, { uid }: OwnerReference): boolean =>
    uid === set.metadata.uid || (uid === owner.uid && setOf(claim) === undefined);
  return claims
    .filter((claim) => claim.metadata.ownerReferences?.some((each) => takesIt(claim, each)))
    .map((claim) => {
      const address = addressOf(identityOf(claim), view.catalog.of(claim));
      const others = claim.metadata.ownerReferences?.filter((each) => !takesIt(claim, each));
      const body = { metadata: { ownerReferences: others?.length ? others : null } };
      const step = patchStep("clear", address, claim, {
        body,
        changes: [],
        reason: "its StatefulSet retains claims, so it must not go with it",
      });
      return newTask("contribute", address, right([step]), claim);
    });
}

/** Until its controller has seen the new policy, it would put the references back. */
const isSeen = (set: ApiObject): boolean => statusCount(set, "observedGeneration") === set.metadata.generation;

/** Before we delete a StatefulSet that retains its claims, none of them may name it as owner. */
export const claimsOutliveSet: SetRule = (facts) =>
  combine(
    [...facts.written, ...facts.removals]
      .filter(({ target }) => target.kind === "StatefulSet")
      .flatMap((task) => {
        const { live: set } = task;
        const isDeleted =
          set?.kind === "StatefulSet" &&
          task.steps.some((step) => step.action === "delete" && step.body.propagationPolicy !== "Orphan");
        // One that was never changed has never had another policy.
        if (!isDeleted || deletesClaims(set) || set.metadata.generation === 1 || templatesOf(set).length === 0)
          return NONE;
        const { claims, unknown } = allClaimsOf(set, facts);
        if (unknown !== undefined)
          return result({
            problems: [{ id: `claims:${task.id}`, problem: unknownProblem(task.target, unknown), holds: [task] }],
          });
        const tasks = disowning(set, claims, facts);
        if (tasks.length > 0 && !isSeen(set)) {
          const problem = notReadyProblem(
            task.target,
            inProgress("its controller has yet to see that it retains its claims"),
          );
          return result({ problems: [{ id: `claims:${task.id}`, problem, holds: [task] }] });
        }
        const observed = observedClaims(set, claims, facts);
        return result({ tasks, edges: tasks.flatMap((each) => edge(task, each, "hard")), observed });
      }),
  );

/**
 * A StatefulSet is on record while its claims may name it as owner, and from its replacement until they have grown. Only
 * then are its claims read.
 */
export const statefulClaims: MemberRule = (member, facts) => {
  if (!isStatefulSet(member) || templatesOf(member.manifest).length === 0) return result();
  const [set, write] = [liveOf(member, facts), facts.writes.get(member)];
  const onRecord = result({ records: [remember({ claimsOf: [keyOf(member)] })] });
  const isGrowing =
    write?.steps.some(({ target }) => target.kind === CLAIM.kind) === true ||
    (creates(write) && hasSmallerTemplate(set, member)) ||
    (write !== undefined &&
      addsReplicas(member) &&
      mayRecreate(member, facts) &&
      hasSmallClaim(member, (template) => earlierClaimsOf(template, member, facts)));
  const wasOnRecord =
    facts.owner.records.claimsOf.includes(keyOf(member)) ||
    // The rule `survivors` has reported its small claims, and now they may be grown.
    (facts.owner.records.survivors.includes(keyOf(member)) &&
      mayRecreate(member, facts) &&
      hasSmallClaim(member, (template) => claimsOf(template, member.manifest, member, facts).claims));
  const mayNameIt = deletesClaims(member.manifest) || (set !== undefined && deletesClaims(set));
  if (!isGrowing && !mayNameIt && !wasOnRecord)
    return inheritsClaims(member, write, facts)
      ? combine([onRecord, ungrown(member, member.manifest, facts)])
      : result();
  if (set === undefined || creates(write)) return onRecord;
  const growth = combine([ungrown(member, set, facts), write ? result() : latecomers(member, set, facts)]);
  if (mayNameIt) return combine([onRecord, growth]);
  const { claims, unknown } = allClaimsOf(set, facts);
  const tasks = isSeen(set) ? disowning(set, claims, facts) : NONE;
  const isDone =
    write === undefined &&
    isSeen(set) &&
    unknown === undefined &&
    tasks.length + growth.unready.length + growth.records.length === 0;
  return isDone
    ? result({ observed: observedClaims(set, claims, facts) })
    : combine([onRecord, growth, result({ tasks })]);
};

function hasSmallClaim({ manifest }: Member, claimsFrom: (template: Json) => readonly ApiObject[]): boolean {
  return templatesOf(manifest).some((template) => claimsFrom(template).some((each) => sizeOf(each) < sizeOf(template)));
}

/** Until it is gone, such a StatefulSet can make a small claim that no pass has seen. */
function hasSmallerTemplate(set: ApiObject | undefined, { manifest }: Member): boolean {
  return templatesOf(set).some((old) =>
    templatesOf(manifest).some((next) => nameOf(next) === nameOf(old) && sizeOf(old) < sizeOf(next)),
  );
}

/** Only a list shows a claim that was made after the others were read. */
function observedClaims(set: ApiObject, claims: readonly ApiObject[], { view }: Facts): readonly Observation[] {
  const [{ namespace }, matchLabels] = [identityOf(set), selectorOf(set)];
  const byName = claims.flatMap((claim) => observe(identityOf(claim), [claim], view));
  if (view.unlisted(CLAIM, "v1", namespace, matchLabels) !== undefined) return byName;
  const listed = sortedBy(view.select(CLAIM, namespace, matchLabels), ({ metadata }) => metadata.name);
  return [...byName, ...observe({ ...CLAIM, namespace, matchLabels }, listed, view)];
}

/** Whether its claims come from before this owner, whose record cannot say that they have grown. */
function inheritsClaims(member: Member, write: Task | undefined, facts: Facts): boolean {
  if (member.stored !== undefined)
    return (
      (write ? hasSteps(write) : liveOf(member, facts) !== undefined) &&
      (setOf(member.stored) !== facts.owner.setId || !isOnRecord(member, facts.owner))
    );
  // Only a StatefulSet that may be replaced has its claims read before its create.
  return (
    write !== undefined && mayRecreate(member, facts) && ungrown(member, member.manifest, facts).unready.length > 0
  );
}

function ungrown(member: Member, set: ApiObject, facts: Facts): Result {
  const small = templatesOf(set).flatMap((template) => {
    const { claims, terminating } = claimsOf(template, set, member, facts);
    const judged = (claim: ApiObject): Readiness => {
      const readiness = readinessOf(claim);
      const isToGrow = readiness.state === "current" && mayRecreate(member, facts) && sizeOf(claim) < sizeOf(template);
      return isToGrow ? inProgress("it is yet to be grown") : readiness;
    };
    return [...claims, ...terminating]
      .filter((claim) => capacityOf(claim) < sizeOf(template))
      .map((claim) => ({ claim, ...judged(claim) }));
  });
  const first = small.find(({ state }) => state !== "current");
  if (first === undefined) return result();
  return result({
    unready: [
      {
        target: targetOf(member),
        state: first.state === "terminating" ? "in-progress" : first.state,
        message: `the claim ${first.claim.metadata.name}: ${first.message}`,
      },
    ],
  });
}

/** The old StatefulSet may have made a claim from its smaller template just before it was replaced. */
function latecomers(member: Member, set: ApiObject, facts: Facts): Result {
  const small = (mayRecreate(member, facts) ? templatesOf(set) : NONE).flatMap((template) =>
    claimsOf(template, set, member, facts).claims.flatMap((claim) =>
      sizeOf(claim) < sizeOf(template) ? { claim, template } : NONE,
    ),
  );
  const tasks = small
    .filter(({ claim }) => stringAt(claim, "status", "phase") === "Bound")
    .map(({ claim, template }) => {
      const address = addressOf(identityOf(claim), facts.view.catalog.of(claim));
      return newTask(
        "contribute",
        { ...address, key: `${address.key}/size` },
        right([growStep(claim, template, facts)]),
        claim,
      );
    });
  return small.length === 0 ? result() : result({ tasks, records: [remember({ claimsOf: [keyOf(member)] })] });
}

/**
 * Keeps the records of StatefulSets that are not wanted. A deleted owner's teardown has to know which had claims. And a plan
 * that is held in any part, as by an empty render, does not show that a StatefulSet has left the spec.
 */
export const claimsOfUnwanted: SetRule = ({ owner, wanted }) => {
  if (isTerminating(owner.object)) return result({ records: [remember({ claimsOf: owner.records.claimsOf })] });
  const isUnwanted = (key: string): boolean => {
    const identity = parseKey(key);
    return identity !== undefined && !wanted.has(identity);
  };
  const { claimsOf, survivors } = owner.records;
  const before = { claimsOf: claimsOf.filter(isUnwanted), survivors: survivors.filter(isUnwanted) };
  const untilGone: Recording = ({ blocked }) => (blocked.length > 0 ? remember(before) : { before });
  return result({ records: before.claimsOf.length + before.survivors.length === 0 ? NONE : [untilGone] });
};
