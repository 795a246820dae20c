// What may follow a plan. A preview that showed the plan alone would miss each restart that comes after a wait.
import { toUndefined, tryCatch } from "fp-ts/lib/Option.js";
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import { IdentityMap } from "../model/identity-map.js";
import { NONE } from "../model/json/json.js";
import { builtinKind } from "../model/kinds/builtin.js";
import type { Live } from "../model/live.js";
import type { ApiObject } from "../model/object.js";
import { sortedBy } from "../model/order.js";
import type { OwnerPreview } from "../model/outcome.js";
import { stateOf } from "../model/problem.js";
import {
  describe,
  identityOf,
  identityOfRef,
  sameIdentity,
  type Identity,
  type Ref,
  type Scope,
} from "../model/ref.js";
import { isUndo } from "../model/step.js";
import { Questions } from "../plan/derive/questions.js";
import { callDerive } from "../plan/derive/returned.js";
import { internalName } from "../plan/input/finalize.js";
import { targetOf } from "../plan/input/member.js";
import { maskedStep } from "../plan/owner/masks.js";
import type { Planned } from "../plan/plan.js";
import { byProductsOf, includesTarget } from "../plan/references/by-products.js";
import { isWriteTask, type Facts, type WriteTask } from "../plan/rules/facts.js";
import { isWorkload, restartsOf, restartsOnceResumed } from "../plan/rules/restarts.js";
import { byTarget, hasSteps, type Task, type UnorderedStep } from "../plan/tasks/task.js";

type Outlook = Required<Pick<OwnerPreview, "later" | "unknown">>;
type Doubt = Outlook["unknown"][number];

export function outlookOf(planned: Planned): Outlook {
  const { plan, lastFacts: facts } = planned;
  const unread = plan.blocked.flatMap(({ read, target }) =>
    read ? { target, cause: "depends on something that could not be read" } : NONE,
  );
  if (facts === undefined) return { later: NONE, unknown: unread };
  const doubts = [
    ...unread,
    ...undecided(facts),
    ...awaitedResults(facts),
    ...changingAnswers(planned, facts),
    ...changingSources(facts),
  ];
  const distinct = new Map(doubts.map((each) => [`${describe(each.target)} ${each.cause}`, each]));
  return {
    later: laterSteps(planned, facts),
    unknown: sortedBy([...distinct], ([key]) => key).map(([, each]) => each),
  };
}

function laterSteps({ plan }: Planned, facts: Facts): Outlook["later"] {
  const planned = new Set(plan.steps.map(({ id }) => id));
  const steps = sortedBy(facts.earlier.tasks, ({ id }) => id).flatMap((task) => task.steps);
  return steps.flatMap((step) => {
    const isHeld = !planned.has(step.id);
    const stops = restartsOnceResumed(step, facts) ?? (isHeld ? restartsOf(step, facts) : undefined);
    if (stops === undefined && !(isHeld && (step.action === "delete" || isUndo(step)))) return NONE;
    const { action, target, reason, restarts } = maskedStep({ ...step, after: NONE, restarts: stops }, facts);
    return { action, target, reason, ...(restarts && { restarts }) };
  });
}

/** The objects whose steps are only made once a wait is over. */
function undecided({ derived, written, writes, owner }: Facts): readonly Doubt[] {
  const waits = [...derived.holds.values(), ...derived.problems, ...written.flatMap(({ problem }) => problem ?? NONE)];
  const changesOwner = writes
    .get(owner.identity)
    ?.steps.some(
      (step) => "changes" in step && step.changes.some(({ path }) => !path.startsWith("metadata.finalizers")),
    );
  return [
    ...waits
      .filter((problem) => stateOf(problem) === "waiting")
      .map(({ code, target }) => ({
        target,
        cause: code === "held" ? "is held by `derive`" : `is waited for [${code}]`,
      })),
    ...(changesOwner ? [{ target: owner.target, cause: "is changed by its own plan, and then rendered again" }] : NONE),
  ];
}

function awaitedResults({ derived, owner }: Facts): readonly Doubt[] {
  return derived.awaitedCalls.map(({ name }) => ({
    target: owner.target,
    cause: `depends on the result of the call ${name}, which a preview does not make`,
  }));
}

/** What Kubernetes' own controllers make for a workload, a Service or a claim. */
const MADE_BY_CONTROLLERS =
  /^(Pod|ReplicaSet|ControllerRevision|Job|Endpoints|EndpointSlice|PersistentVolume(Claim)?)$/;

/** Nothing tells what a Job or another project's operator will write. */
const mayDoAnything = ({ target }: WriteTask): boolean =>
  target.kind === "Job" || builtinKind(target.apiVersion, target.kind) === undefined;

const hasController = ({ member }: WriteTask): boolean =>
  isWorkload(member.manifest) || /^(Service|PersistentVolumeClaim)$/.test(member.kind);

const changedMembers = ({ written }: Facts): readonly WriteTask[] =>
  written.filter((task) => hasSteps(task) && !task.member.isOwner);

/** Whether the task changes at most the metadata of a member, as when it joins the set. */
function changesOnlyMetadata(task: Task): boolean {
  const keepsContent = (step: UnorderedStep): boolean =>
    (step.action === "update" || step.action === "patch") &&
    step.changes.every(({ path }) => path.startsWith("metadata."));
  return isWriteTask(task) && task.steps.every(keepsContent);
}

/** No controller need act on such a change, so `derive` can be asked what it makes of it. */
function ignoresMetadata(tasks: readonly Task[], facts: Facts): boolean {
  const byIdentity = byTarget(tasks);
  const context = { ...facts, view: facts.view.aside() };
  const returnedFor = (seen: (object: ApiObject) => ApiObject): string | undefined => {
    const asked = new Questions(context, { entropy: "preview", changing: new IdentityMap() });
    const live: Live = {
      ...asked.live,
      get: (ref) => {
        const object = asked.live.get(ref);
        return (object && seen(object)) as never;
      },
      list: (selection) => asked.live.list(selection).map(seen) as never,
    };
    return toUndefined(tryCatch(() => JSON.stringify(callDerive(asked, context, live))));
  };
  const asWritten = (object: ApiObject): ApiObject => {
    const written = byIdentity.get(identityOf(object))?.expected?.();
    return written === undefined ? object : { ...object, metadata: written.metadata };
  };
  const before = returnedFor((object) => object);
  return before !== undefined && before === returnedFor(asWritten);
}

/** `derive` may return something else once an object that it has read is another. */
function changingAnswers({ unready }: Planned, facts: Facts): readonly Doubt[] {
  const { derived, owner, wanted, earlier } = facts;
  const changed = changedMembers(facts);
  const writing = earlier.tasks.filter(({ steps }) => steps.some((step) => "body" in step));
  const { left: changing, right: marking } = RA.partition(changesOnlyMetadata)(writing);
  const mayMatter = marking.length > 0 && derived.observed.length > 0 && !ignoresMetadata(marking, facts);
  const moving = [...changing, ...(mayMatter ? marking : NONE), ...unready()];
  const isMoving = (scope: Scope): boolean => moving.some(({ target }) => isWithin(scope, target));
  const mayFollow = (scope: Scope): boolean =>
    !wanted.has(identityOfRef({ name: "", ...scope })) &&
    (changed.some(mayDoAnything) || (MADE_BY_CONTROLLERS.test(scope.kind) && changed.some(hasController)));
  // kubeplan has read these on behalf of `derive`, and knows what they will hold.
  const isForeseen = (scope: Scope): boolean =>
    scope.name === internalName(owner) ||
    derived.newValues.some(({ secret }) => sameIdentity(secret, identityOfRef({ name: "", ...scope })));
  const doubts = derived.observed
    .filter(({ scope }) => !isForeseen(scope) && (isMoving(scope) || mayFollow(scope)))
    .map(({ scope: { matchLabels: _, name = "*", ...place } }) => ({
      target: { ...place, name },
      cause: "is read by `derive`, and may be about to change",
    }));
  return doubts.length === 0 && derived.foundUnready
    ? [{ target: owner.target, cause: "depends on an object that is not ready" }]
    : doubts;
}

function isWithin(scope: Scope, target: Ref): boolean {
  const { name = target.name, namespace = target.namespace } = scope;
  return sameIdentity(identityOfRef({ ...scope, name, namespace }), identityOfRef(target));
}

/** A stamp follows a source that another controller makes for a member, such as a Certificate's Secret. */
function changingSources(facts: Facts): readonly Doubt[] {
  const { wanted, view } = facts;
  const makers = changedMembers(facts).filter(mayDoAnything);
  if (makers.length === 0) return NONE;
  const manifests = makers.map(({ member }) => member.manifest);
  const made = manifests.flatMap(byProductsOf(manifests, facts).of);
  const mayChange = (source: Identity): boolean => {
    const live = view.held(source);
    const isOwned = live?.metadata.ownerReferences?.some(({ uid }) =>
      makers.some((each) => each.live?.metadata.uid === uid),
    );
    return !wanted.has(source) && (live === undefined || isOwned === true || includesTarget(made, source));
  };
  return wanted
    .values()
    .filter((member) => member.stored && facts.stampsOf(member)?.some(({ sources }) => sources.some(mayChange)))
    .map((member) => ({ target: targetOf(member), cause: "is stamped with an object that may be about to change" }));
}
