// Which other managers' fields become ours before an apply.
import { appliedFields, difference, mapsAbove, setAt, union, type FieldSet } from "../../../diff/field-set.js";
import {
  applyEntry,
  entriesOf,
  fieldsOfEntries,
  fieldsOfEntry,
  handOver,
  isOn,
  ownsMetadata,
  type Entries,
} from "../../../diff/managers.js";
import { DIGEST, HELM_POLICY, KEEP, OWNER, setOf } from "../../../model/format.js";
import { isEmpty, objectAt, own, sorted, stringAt, valueAt } from "../../../model/json/json.js";
import { ledgersOn } from "../../../model/ledger.js";
import type { ApiObject } from "../../../model/object.js";
import { groupOf } from "../../../model/ref.js";
import { isRetired, type Context, type PlanInput } from "../../input/context.js";
import type { Member } from "../../input/member.js";
import { deletesSurplusClaims } from "../../input/retention.js";
import { foldStep, type Address } from "../../tasks/steps.js";
import type { UnorderedStep } from "../../tasks/task.js";
import { REPLICAS, withCarriedHandedOver } from "./carried.js";

/** Installers whose whole manifest ours replaces. Fields set by `kubectl edit`, `scale` or `rollout` are others'. */
export const INSTALLERS = new Set(["kubectl", "kubectl-client-side-apply", "kubectl-last-applied", "helm"]);

interface Takeover {
  readonly adopting: boolean;
  readonly claim?: FieldSet;
  /** Fields to take back from whoever restored the object. */
  readonly restored?: FieldSet | undefined;
}

export function entriesBeforeApply(
  member: Member,
  live: ApiObject,
  body: ApiObject,
  { adopting, claim, restored }: Takeover,
  input: PlanInput,
): Entries {
  const { manager, desired } = input;
  const ours = { manager, apiVersion: body.apiVersion, subresource: undefined };
  let entries = withCarriedHandedOver(entriesOf(live), live, input);
  const nobody = { retired: () => false, yielding: () => false, wanted: () => ({}) };
  // Without the digest, the object counts as drifted until the apply, even if we stop after the fold.
  if (restored !== undefined)
    entries = handOver(entries, {
      ...ours,
      ...nobody,
      claim: difference(restored, setAt(["metadata", "annotations", DIGEST], {})),
    });
  const patched = member.isOwner ? {} : patchedMarks(entries, manager);
  if (!isEmpty(patched)) entries = handOver(entries, { ...ours, ...nobody, claim: patched });
  // A field that its maker still shared would stay when our manifest drops it.
  const isJoining = adopting || (!member.isOwner && setOf(live) === undefined && !applyEntry(entries, manager));
  if (isJoining || claim !== undefined || desired.retire !== undefined || desired.takeOver !== undefined) {
    let known: FieldSet | undefined;
    const wanted = (): FieldSet => (known ??= appliedFields(body, member.type));
    entries = handOver(entries, {
      ...ours,
      retired: (entry) => isRetired(input, entry.manager) || (adopting && INSTALLERS.has(entry.manager ?? "")),
      yielding: (entry) => isJoining || desired.takeOver?.includes(entry.manager ?? "") === true,
      wanted,
      // The owner's spec is the user's, whoever filled it in.
      spared: member.isOwner
        ? (fields) => difference(fields, union(wanted(), { "f:metadata": fields["f:metadata"] }))
        : undefined,
      claim,
      disown: difference(lastingFields(member), fieldsOfEntry(applyEntry(entries, manager))),
      shared: [...ledgersOn(live).values()].flatMap((ledger) => ledger?.lists.map(({ path }) => path) ?? []),
    });
    if (!member.isOwner) entries = withoutRetiredSubresources(entries, input);
  }
  if (member.isOwner)
    entries = handOver(entries, { ...ours, ...nobody, disown: droppedSharedMaps(member, entries, body, manager) });
  if (!leavesReplicas(member, entries, input)) return entries;
  return handOver(entries, { ...ours, ...nobody, disown: REPLICAS });
}

/** A map that the schema does not describe goes whole when its manager drops it, with all that others have put in it. */
function droppedSharedMaps({ type }: Member, entries: Entries, body: ApiObject, manager: string): FieldSet {
  const ours = applyEntry(entries, manager);
  if (ours === undefined) return {};
  const theirs = fieldsOfEntries(entries.filter((entry) => entry !== ours && isOn(entry, undefined)));
  const dropped = difference(fieldsOfEntry(ours), appliedFields(body, type));
  return mapsAbove(dropped, { ...theirs, "f:metadata": undefined });
}

/** The annotations that the rule `unlinks` has set ahead of an apply. They must go when an apply drops them. */
function patchedMarks(entries: Entries, manager: string): FieldSet {
  const patch = entries.find(
    (entry) => entry.manager === manager && entry.operation === "Update" && !entry.subresource,
  );
  const keys = patch === undefined ? [] : [KEEP, OWNER].filter((key) => ownsMetadata(patch, "annotations", key));
  return keys.map((key) => setAt(["metadata", "annotations", key], {})).reduce(union, {});
}

/** Where a claim or a pod was bound. No update can undo that, whoever owns the field. */
const BINDINGS: Readonly<Record<string, readonly string[]>> = {
  PersistentVolumeClaim: ["volumeName", "storageClassName"],
  Pod: ["nodeName"],
};

/** What a former manager set and is to stay, although our manifest does not have it. */
function lastingFields({ manifest, group, kind }: Member): FieldSet {
  const paths = [
    ...[HELM_POLICY, KEEP].map((key) => ["metadata", "annotations", key]),
    // A manifest without `replicas` leaves the number to others, and does not ask for one.
    ["spec", "replicas"],
    ...((group === "" && own(BINDINGS, kind)) || []).map((key) => ["spec", key]),
  ];
  return paths.map((path) => setAt(path, valueAt(manifest, path) === undefined ? {} : undefined)).reduce(union);
}

/** We write no subresource of a member, so a former manager's values there stay, owned by nobody. */
function withoutRetiredSubresources(entries: Entries, context: Context): Entries {
  const kept = entries.filter(
    (entry) => !entry.subresource || entry.manager === context.manager || !isRetired(context, entry.manager),
  );
  return kept.length === entries.length || kept.length === 0 ? entries : kept;
}

const AUTOSCALER = { group: "autoscaling", kind: "HorizontalPodAutoscaler" };

/**
 * An apply that drops `replicas` resets it to 1 if we alone own it. Where an autoscaler has the say, or claims would go with
 * the pods, we first give up the field, which keeps its value.
 */
function leavesReplicas(member: Member, entries: Entries, { wanted, view, manager, owner }: PlanInput): boolean {
  if (objectAt(member.manifest, "spec")?.replicas !== undefined) return false;
  if (objectAt(fieldsOfEntry(applyEntry(entries, manager)), "f:spec", "f:replicas") === undefined) return false;
  if (deletesSurplusClaims(member.manifest)) return true;

  const scales = (object: ApiObject): boolean => {
    const field = (name: string): string | undefined => stringAt(object, "spec", "scaleTargetRef", name);
    const group = groupOf(field("apiVersion") ?? member.type.apiVersion);
    return field("name") === member.name && (field("kind") ?? "Deployment") === member.kind && group === member.group;
  };
  if (wanted.values().some((other) => other.namespace === member.namespace && scales(other.manifest))) return true;
  // If autoscalers cannot be listed, one may exist.
  if (view.unlisted(AUTOSCALER, undefined, member.namespace, {}) !== undefined) return true;
  return view.select(AUTOSCALER, member.namespace, {}).some((each) => scales(each) && setOf(each) !== owner.setId);
}

/** The patch that gives an object these `managedFields`, unless it has them. */
export function foldInto(entries: Entries, address: Address, live: ApiObject, { manager }: Context): UnorderedStep[] {
  if (entries.length === 0 || entries === live.metadata.managedFields) return [];
  const losers = entriesOf(live).flatMap((entry) =>
    entries.includes(entry) || entry.manager === manager ? [] : (entry.manager ?? []),
  );
  const reason =
    losers.length === 0
      ? "settle which fields are ours before the apply"
      : `take over fields from ${sorted(losers).join(", ")}`;
  return [foldStep(address, live, entries, reason)];
}
