// What it takes to make an existing object match its body.
import { left, right, type Either } from "fp-ts/lib/Either.js";
import { immutableChanges, previewApply } from "../../../apiserver/index.js";
import { changesBetween } from "../../../diff/changes.js";
import { compare } from "../../../diff/compare.js";
import { appliedFields, difference, union, type FieldSet } from "../../../diff/field-set.js";
import { ignoredPaths, withLiveIgnored } from "../../../diff/ignore.js";
import {
  applyEntry,
  entriesOf,
  fieldsOfEntry,
  otherManagersOf,
  withEntries,
  type Entries,
} from "../../../diff/managers.js";
import { leftoverAlternatives } from "../../../diff/unions.js";
import { equal, formatPath, isEmpty, NONE, objectAt, stringAt, type JsonObject } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import type { Problem } from "../../../model/problem.js";
import { refOf } from "../../../model/ref.js";
import type { Change } from "../../../model/step.js";
import type { Context, PlanInput } from "../../input/context.js";
import { digestKey } from "../../input/marks.js";
import type { Member } from "../../input/member.js";
import { addressOf, applyStep } from "../../tasks/steps.js";
import type { UnorderedStep } from "../../tasks/task.js";
import { leftoverAlias } from "./account-alias.js";
import type { Rendered } from "./body.js";
import { emptyingStep } from "./emptying.js";
import { entriesBeforeApply } from "./handover.js";

export interface Update {
  /** The `managedFields` that the steps rely on. If they are not the live ones, a fold has to come first. */
  readonly entries: Entries;
  readonly steps: readonly UnorderedStep[];
  readonly expected: () => ApiObject;
  readonly notes: readonly Problem[];
}

/** On the left is why no update can do it: an immutable field would change. */
export function planUpdate(
  member: Member,
  live: ApiObject,
  rendered: Pick<Rendered, "body" | "bindings">,
  adopting: boolean,
  input: PlanInput,
): Either<string, Update> {
  const { manager } = input;
  const { type } = member;
  const patterns = ignoredPaths(rendered.body);
  let entries = entriesBeforeApply(member, live, rendered.body, { adopting }, input);
  const ours = fieldsOfEntry(applyEntry(entries, manager));
  const body =
    patterns.length === 0 ? rendered.body : withLiveIgnored(rendered.body, patterns, live, ours, type.schema);

  const key = digestKey(member.isOwner);
  const sameSpec = body.metadata.annotations?.[key] === live.metadata.annotations?.[key];
  const comparison = sameSpec && rendered.bindings.length === 0 ? compare(body, live, ours, type.schema) : undefined;
  if (comparison?.intact) {
    const notes = comparison.rewritten.length === 0 ? NONE : [rewrittenNote(live, comparison.rewritten)];
    return right({ entries, steps: NONE, expected: () => live, notes });
  }

  let preview = previewApply(withEntries(live, entries), body, type, manager);
  const claim = union(leftoverAlternatives(body, preview, type), leftoverAlias(member, body, live, ours));
  if (!isEmpty(claim)) {
    entries = entriesBeforeApply(member, live, body, { adopting, claim }, input);
    preview = previewApply(withEntries(live, entries), body, type, manager);
  }
  const address = addressOf(member, type);
  const emptying = type.custom
    ? emptyingStep(address, withEntries(live, entries), body, manager, undefined)
    : undefined;
  if (emptying !== undefined) preview = previewApply(emptying.emptied, body, type, manager);

  const fixed = immutableChanges(live, preview, type).map(({ path }) => formatPath(path));
  if (stopsBeingHeadless(live, body, ours)) fixed.push("spec.clusterIP");
  if (fixed.length > 0) return left(`${fixed.join(", ")} cannot change once it exists`);

  const changes = changesBetween(live, preview, type.schema);
  const { reason, notes = NONE }: Why = adopting
    ? { reason: "adopt it into the set" }
    : sameSpec
      ? whyItDrifted(member, live, body, changes, input)
      : { reason: "its manifest changed" };
  const apply = applyStep("update", address, live, { body, changes, reason, bindings: rendered.bindings });
  const steps = emptying === undefined ? [apply] : [emptying.step, apply];
  return right({ entries, steps, expected: () => withGeneration(live, preview), notes });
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
function stopsBeingHeadless(live: ApiObject, body: ApiObject, ours: FieldSet): boolean {
  if (live.kind !== "Service" || live.apiVersion !== "v1" || stringAt(live, "spec", "clusterIP") !== "None")
    return false;
  const isDropped =
    objectAt(ours, "f:spec", "f:clusterIP") !== undefined && stringAt(body, "spec", "clusterIP") === undefined;
  return (
    isDropped && stringAt(body, "spec", "clusterIPs", 0) !== "None" && stringAt(body, "spec", "type") !== "ExternalName"
  );
}

type Why = { readonly reason: string; readonly notes?: readonly Problem[] };

/** The manifest is as it was, so somebody else has changed the object. */
function whyItDrifted(
  { type }: Member,
  live: ApiObject,
  body: ApiObject,
  changes: readonly Change[],
  { manager }: Context,
): Why {
  const entries = entriesOf(live);
  const lost = difference(appliedFields(body, type), fieldsOfEntry(applyEntry(entries, manager)));
  const others = otherManagersOf(entries, manager, lost).join(", ");
  if (others === "")
    return {
      reason: type.kind === "Secret" && changes.some(({ secret }) => secret) ? "its data differs" : "repair drift",
    };
  const note: Problem = {
    code: "field-contested",
    target: refOf(live),
    cause: `the manager ${others} took ${changes.length === 0 ? "fields" : listed(changes.map(({ path }) => path))} from us`,
    remedy: "If this recurs, leave the field out of the manifest, or list it in the annotation kubeplan/ignore.",
  };
  return { reason: `repair drift caused by ${others}`, notes: [note] };
}

function rewrittenNote(live: ApiObject, paths: readonly string[]): Problem {
  return {
    code: "value-rewritten",
    target: refOf(live),
    cause: `the server stores another value than we sent for ${listed(paths)}; admission or a feature gate changes it`,
    remedy: "Nothing is written, since it would be changed again. Declare the stored value to silence this.",
  };
}

function listed(paths: readonly string[]): string {
  return paths.length <= 3 ? paths.join(", ") : `${paths.slice(0, 3).join(", ")} and ${paths.length - 3} more`;
}
