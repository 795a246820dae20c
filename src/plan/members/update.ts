// What it takes to make an existing object match its body.
import { changesBetween } from "../../diff/changes.js";
import { compare } from "../../diff/compare.js";
import { emptyingPatch } from "../../apiserver/emptied.js";
import { appliedFields, difference, union, type FieldSet } from "../../diff/field-set.js";
import { ignoredPaths, withLiveIgnored } from "../../diff/ignore.js";
import { applyEntry, entriesOf, fieldsOfEntry, rivalsFor, withEntries } from "../../diff/managers.js";
import { lingeringRivals } from "../../diff/unions.js";
import { immutableChanges, mergePatch, previewApply } from "../../apiserver/index.js";
import { DIGEST, FRAGMENT_DIGEST } from "../../model/format.js";
import { NONE, formatPath, isEmpty, objectAt, stringAt, type JsonObject } from "../../model/json/json.js";
import type { ApiObject, ManagedFieldsEntry } from "../../model/object.js";
import { refOf } from "../../model/ref.js";
import type { Change } from "../../model/step.js";
import type { Context } from "../context.js";
import type { Move } from "../graph/task.js";
import { addressOf, applyMove, patchMove, type Address } from "../moves.js";
import { lingeringAlias } from "./account-alias.js";
import type { Rendered } from "./body.js";
import { entriesBeforeApply } from "./handover.js";
import type { Member } from "./member.js";
import type { Surroundings } from "../surroundings.js";

export type Update =
  | {
      readonly verdict: "in-place";
      /** The `managedFields` that the moves rely on. If they are not the live ones, a fold has to come first. */
      readonly entries: readonly ManagedFieldsEntry[];
      readonly moves: readonly Move[];
      readonly expected: ApiObject;
    }
  | { readonly verdict: "immutable"; readonly cause: string };

export function planUpdate(
  member: Member,
  live: ApiObject,
  rendered: Rendered,
  adopting: boolean,
  around: Surroundings,
): Update {
  const { context } = around;
  const { manager } = context;
  const { type } = member;
  const patterns = ignoredPaths(rendered.body);
  let entries = entriesBeforeApply(member, live, rendered.body, { adopting }, around);
  const ours = fieldsOfEntry(applyEntry(entries, manager));
  const body =
    patterns.length === 0 ? rendered.body : withLiveIgnored(rendered.body, patterns, live, ours, type.schema);

  const digestKey = member === around.wanted.fragment ? FRAGMENT_DIGEST : DIGEST;
  const sameSpec = body.metadata.annotations?.[digestKey] === live.metadata.annotations?.[digestKey];
  const comparison = sameSpec && rendered.bindings.length === 0 ? compare(body, live, ours, type.schema) : undefined;
  if (comparison?.intact) {
    if (comparison.rewritten.length > 0) noteRewritten(live, comparison.rewritten, context);
    return { verdict: "in-place", entries, moves: NONE, expected: live };
  }

  let preview = previewApply(withEntries(live, entries), body, type, manager);
  const claim = union(lingeringRivals(body, preview, type), lingeringAlias(member, body, live, ours));
  if (!isEmpty(claim)) {
    entries = entriesBeforeApply(member, live, body, { adopting, claim }, around);
    preview = previewApply(withEntries(live, entries), body, type, manager);
  }
  const address = addressOf(member, type);
  const emptying = type.custom
    ? emptyingMove(address, withEntries(live, entries), body, manager, undefined)
    : undefined;
  if (emptying !== undefined) preview = previewApply(emptying.emptied, body, type, manager);

  const fixed = immutableChanges(live, preview, type).map(({ path }) => formatPath(path));
  if (stopsBeingHeadless(live, body, ours)) fixed.push("spec.clusterIP");
  if (fixed.length > 0) return { verdict: "immutable", cause: `${fixed.join(", ")} cannot change once it exists` };

  const changes = changesBetween(live, preview, type.schema);
  const reason = adopting
    ? "adopt it into the set"
    : sameSpec
      ? driftReason(member, live, body, changes, context)
      : "its manifest changed";
  const apply = applyMove("update", address, live, { body, changes, reason, bindings: rendered.bindings });
  return {
    verdict: "in-place",
    entries,
    moves: emptying === undefined ? [apply] : [emptying.move, apply],
    expected: preview,
  };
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

export function emptyingMove(
  address: Address,
  live: ApiObject,
  body: JsonObject,
  manager: string,
  subresource: "status" | undefined,
): { readonly move: Move; readonly emptied: ApiObject } | undefined {
  const ours = applyEntry(entriesOf(live), manager, subresource);
  const others = entriesOf(live).reduce<FieldSet>(
    (all, entry) => (entry === ours ? all : union(all, fieldsOfEntry(entry))),
    {},
  );
  const patch = emptyingPatch(body, live, fieldsOfEntry(ours), others, address.kind.schema);
  if (patch === undefined) return undefined;
  const edit = { body: patch, changes: [], reason: "empty what an apply cannot: the server would merge it to null" };
  return { move: patchMove("clear", address, live, edit, subresource), emptied: mergePatch(live, patch) as ApiObject };
}

/** The manifest is as it was, so somebody else has been at the object. */
function driftReason(
  { type }: Member,
  live: ApiObject,
  body: ApiObject,
  changes: readonly Change[],
  context: Context,
): string {
  const entries = entriesOf(live);
  const lost = difference(appliedFields(body, type), fieldsOfEntry(applyEntry(entries, context.manager)));
  const rivals = rivalsFor(entries, context.manager, lost).join(", ");
  if (rivals === "")
    return type.kind === "Secret" && changes.some(({ secret }) => secret) ? "its data differs" : "repair drift";
  context.notes.push({
    code: "field-contested",
    target: refOf(live),
    cause: `the manager ${rivals} took ${changes.length === 0 ? "fields" : listed(changes.map(({ path }) => path))} from us`,
    remedy: "If this recurs, leave the field out of the manifest, or list it in the annotation kubeplan/ignore.",
  });
  return `repair drift caused by ${rivals}`;
}

function noteRewritten(live: ApiObject, paths: readonly string[], { notes }: Context): void {
  notes.push({
    code: "value-rewritten",
    target: refOf(live),
    cause: `the server stores another value than we sent for ${listed(paths)}; admission or a feature gate changes it`,
    remedy: "Nothing is written, since it would be changed again. Declare the stored value to silence this.",
  });
}

function listed(paths: readonly string[]): string {
  return paths.length <= 3 ? paths.join(", ") : `${paths.slice(0, 3).join(", ")} and ${paths.length - 3} more`;
}
