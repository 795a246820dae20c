// What it takes to make an existing object match its body.
import { isRight, left, right, type Either } from "fp-ts/lib/Either.js";
import { immutableChanges, previewApply, validate } from "../../../apiserver/index.js";
import { previewValues } from "../../../apiserver/preview-values.js";
import { changesBetween } from "../../../diff/changes.js";
import { compare } from "../../../diff/compare.js";
import { droppedFields } from "../../../diff/dropped.js";
import { union } from "../../../diff/field-set.js";
import { ignoredPaths, withDroppedIgnored, withLiveIgnored } from "../../../diff/ignore.js";
import { applyEntry, fieldsOfEntry, withEntries, type Entries } from "../../../diff/managers.js";
import { remainsOfDropped } from "../../../diff/remains.js";
import { leftoverAlternatives } from "../../../diff/unions.js";
import { CARRIED } from "../../../model/format.js";
import { equal, formatPath, isEmpty, NONE, objectAt, stringAt, type JsonObject } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import type { Problem } from "../../../model/problem.js";
import { refOf } from "../../../model/ref.js";
import type { Context, PlanInput } from "../../input/context.js";
import { digestKey } from "../../input/marks.js";
import type { Member } from "../../input/member.js";
import { droppedNote } from "../../tasks/problems.js";
import { stepId } from "../../tasks/step-id.js";
import { addressOf, applyStep } from "../../tasks/steps.js";
import type { UnorderedStep } from "../../tasks/task.js";
import { leftoverAlias } from "./account-alias.js";
import { asCreated, dryRun, isNoOp, refusalOf, wouldRestoreFields, type Body } from "./admission.js";
import { withClaimSize } from "./claims.js";
import { rewrittenNote, whyItDrifted, type Why } from "./drift.js";
import { emptyingStep } from "./emptying.js";
import { entriesBeforeApply } from "./handover.js";
import { inServedVersions } from "./old-versions.js";
import { restoredFields } from "./restored.js";
import { updateOfValues } from "./secret-update.js";

export interface Update {
  /** The `managedFields` that the steps rely on. If they are not the live ones, a fold has to come first. */
  readonly entries: Entries;
  readonly steps: readonly UnorderedStep[];
  readonly expected: () => ApiObject;
  readonly notes: readonly Problem[];
  /** The fields of the body that the server does not store. */
  readonly dropped?: readonly string[];
}

/** An update that would change fields which cannot change. Only a replacement can make it. */
export interface ImmutableFields {
  readonly fields: readonly string[];
  /** For people: what our tables or the server say about those fields. */
  readonly cause: string;
  /** The object as the update would leave it. */
  readonly updated?: ApiObject;
}

export function isImmutable(obstacle: Problem | ImmutableFields): obstacle is ImmutableFields {
  return "fields" in obstacle;
}

/** On the left is why no update can do it. */
export function planUpdate(
  member: Member,
  live: ApiObject,
  rendered: Body,
  adopting: boolean,
  input: PlanInput,
): Either<Problem | ImmutableFields, Update> {
  const ofValues = adopting ? undefined : updateOfValues(member, live, rendered, input);
  if (ofValues !== undefined) return right(ofValues);
  const draft = draftUpdate(member, live, rendered, adopting, input);
  const changing = (fields: readonly string[]): Either<ImmutableFields, never> =>
    left({ fields, cause: `${fields.join(", ")} cannot change once it exists`, updated: draft.withOwnership() });
  // The server knows of immutable fields that our tables do not.
  const unlessRefused = (update: Draft): Either<ImmutableFields, Update> => {
    const refusal = update.steps.length === 0 ? undefined : refusalOf(member, update.body, input);
    if (refusal?.rejection?.code !== "immutable") return right(update);
    return left({ fields: refusal.rejection.fields, cause: refusal.problem.cause, updated: draft.withOwnership() });
  };
  // The server would accept this one, and not carry it out.
  if (stopsBeingHeadless(live, draft, input)) return changing([...draft.immutable, "spec.clusterIP"]);
  const answer = draft.immutable.length === 0 ? undefined : dryRun("apply", member, draft, input);
  if (answer === undefined) return draft.immutable.length === 0 ? unlessRefused(draft) : changing(draft.immutable);
  if (isRight(answer)) return unlessRefused(draft);
  // The server has many ways to say that a field cannot change, and all come with this status.
  if (answer.left.rejection?.status !== 422) return left(answer.left.problem);

  const admitted = asCreated(member, draft, input);
  const second = admitted && draftUpdate(member, live, admitted, adopting, input);
  if (second === undefined || second.immutable.length > 0) return changing(draft.immutable);
  return unlessRefused({ ...second, notes: [rewrittenNote(live, draft.immutable)] });
}

/** An update, and the fields that our tables say it cannot change. */
interface Draft extends Update, Body {
  readonly immutable: readonly string[];
  /** `expected`, with the `managedFields` that the update would leave. */
  readonly withOwnership: () => ApiObject;
}

function draftUpdate(member: Member, live: ApiObject, rendered: Body, adopting: boolean, input: PlanInput): Draft {
  const { manager } = input;
  const { type } = member;
  const { bindings } = rendered;
  const patterns = ignoredPaths(rendered.body);
  // After a restore, a claim's larger size counts as somebody else's.
  const restorable = withClaimSize(member, rendered.body, live, {});
  const restored = restoredFields(member, live, restorable, input);
  const takeover = { adopting, restored: restored?.fields };
  let entries = entriesBeforeApply(member, live, rendered.body, takeover, input);
  const ours = fieldsOfEntry(applyEntry(entries, manager));
  const declared = withClaimSize(member, rendered.body, live, ours);
  const body =
    patterns.length === 0
      ? declared
      : withDroppedIgnored(withLiveIgnored(declared, patterns, live, ours, type.schema), patterns, live, ours);
  const asItIs = (changed: readonly string[]): Draft => {
    const dropped = live.apiVersion === body.apiVersion ? droppedFields(body, live) : NONE;
    const notes =
      dropped.length > 0
        ? [droppedNote(refOf(live), dropped)]
        : changed.length > 0
          ? [rewrittenNote(live, changed)]
          : NONE;
    return {
      body,
      bindings,
      entries,
      steps: NONE,
      expected: () => live,
      withOwnership: () => live,
      notes,
      dropped,
      immutable: NONE,
    };
  };
  const key = digestKey(member.isOwner);
  const sameSpec = body.metadata.annotations?.[key] === live.metadata.annotations?.[key];
  const comparison = sameSpec && bindings.length === 0 ? compare(body, live, ours, type.schema) : undefined;
  if (comparison?.intact && !wouldRestoreFields(member, live, body, input)) return asItIs(comparison.rewritten);

  const address = addressOf(member, type);
  const refusal = refusalOf(member, body, input);
  const withOwnership = (object = withEntries(live, entries)): ApiObject => previewApply(object, body, type, manager);
  const quick = previewValues(withEntries(live, entries), ours, body, type);
  let preview = quick?.next ?? withOwnership();
  const invalidFields = (): readonly string[] => [
    ...(refusal?.rejection?.fields ?? NONE),
    ...validate(preview, live, type).map(({ field }) => field),
  ];
  const remains =
    quick === undefined && entries.some((entry) => entry.manager !== manager && !entry.subresource)
      ? remainsOfDropped(ours, body, preview, type, invalidFields)
      : {};
  const claim = [leftoverAlternatives(body, preview, type), leftoverAlias(member, body, live, ours), remains].reduce(
    union,
  );
  if (!isEmpty(claim)) {
    entries = entriesBeforeApply(member, live, body, { ...takeover, claim }, input);
    preview = withOwnership();
  }
  const relabelled = inServedVersions(entries, type, refusal?.rejection, input);
  const isRetry = refusal !== undefined && (relabelled !== entries || !isEmpty(remains));
  entries = relabelled;
  const emptying = type.custom
    ? emptyingStep(address, withEntries(live, entries), body, manager, undefined)
    : undefined;
  if (emptying !== undefined) preview = withOwnership(emptying.emptied);

  const changes = changesBetween(live, preview, type.schema);
  const { reason, notes = NONE }: Why = adopting
    ? { reason: "adopt it into the set" }
    : sameSpec && restored === undefined
      ? whyItDrifted(member, live, body, changes, input)
      : {
          reason: sameSpec
            ? "it has lost its managedFields"
            : CARRIED in (live.metadata.annotations ?? {})
              ? "give back the fields that it took over when it was replaced"
              : "its manifest changed",
        };
  // Ownership does not show who changed a Secret's value or the order of a list, and it may have been admission.
  const unexplained =
    comparison && notes.length === 0 ? changes.filter(({ op, secret }) => op === "reorder" || secret) : NONE;
  if (unexplained.length > 0 && isNoOp(member, live, { body, bindings }, input))
    return asItIs(changes.map(({ path }) => path));

  const update = applyStep("update", address, live, { body, changes, reason, bindings });
  // A step that was refused is held for the rest of the pass, unless it has another id.
  const apply = isRetry ? { ...update, id: stepId("retry-update", address) } : update;
  return {
    body,
    bindings,
    entries,
    steps: emptying === undefined ? [apply] : [emptying.step, apply],
    expected: () => withGeneration(live, preview),
    notes: restored?.note === undefined ? notes : [...notes, restored.note],
    withOwnership: () => (preview === quick?.next ? withOwnership() : preview),
    immutable: (preview === quick?.next ? quick.immutable : immutableChanges(live, preview, type)).map(({ path }) =>
      formatPath(path),
    ),
  };
}

/** So that readiness does not take the old status for the new spec's. */
function withGeneration(live: ApiObject, next: ApiObject): ApiObject {
  const { generation } = live.metadata;
  const content = ({ metadata, kind, apiVersion: _, status: __, ...rest }: ApiObject): JsonObject =>
    kind === "Deployment" ? { ...rest, annotations: metadata.annotations } : rest;
  if (generation === undefined || equal(content(live), content(next))) return next;
  return { ...next, metadata: { ...next.metadata, generation: generation + 1 } };
}

/** The server takes an omitted `clusterIP` for "as it was", so the Service would silently stay headless. */
function stopsBeingHeadless(live: ApiObject, { body, entries }: Draft, { manager }: Context): boolean {
  if (live.kind !== "Service" || live.apiVersion !== "v1" || stringAt(live, "spec", "clusterIP") !== "None")
    return false;
  const ours = fieldsOfEntry(applyEntry(entries, manager));
  const isDropped =
    objectAt(ours, "f:spec", "f:clusterIP") !== undefined && stringAt(body, "spec", "clusterIP") === undefined;
  return (
    isDropped && stringAt(body, "spec", "clusterIPs", 0) !== "None" && stringAt(body, "spec", "type") !== "ExternalName"
  );
}
