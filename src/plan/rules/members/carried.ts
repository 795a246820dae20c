// A replacement keeps what other managers have set on the old object, such as the replicas that an autoscaler chose.
// Its create carries those values, and the next update hands them to a manager of their own, so that they stay.
import { merge, previewApply } from "../../../apiserver/index.js";
import { redigested } from "../../../diff/digest.js";
import {
  appliedFields,
  difference,
  extract,
  intersection,
  memberOf,
  setAt,
  union,
  type FieldSet,
} from "../../../diff/field-set.js";
import { ignoredPaths, withoutIgnored } from "../../../diff/ignore.js";
import { applyEntry, entriesOf, fieldsOfEntries, fieldsOfEntry, type Entries } from "../../../diff/managers.js";
import { cleaned } from "../../../diff/normalise.js";
import { CARRIED, HELM_POLICY, KEEP, LAST_APPLIED } from "../../../model/format.js";
import { withValues } from "../../../model/json/edit.js";
import {
  canonical,
  isEmpty,
  NONE,
  objectAt,
  parseJson,
  stringAt,
  valueAt,
  type JsonObject,
} from "../../../model/json/json.js";
import { isSecret, type ApiObject, type Labels } from "../../../model/object.js";
import { sortedBy } from "../../../model/order.js";
import type { Problem } from "../../../model/problem.js";
import type { Records } from "../../../model/record-table.js";
import { keyOf } from "../../../model/ref.js";
import { holdsData } from "../../input/choices.js";
import type { Context, PlanInput } from "../../input/context.js";
import { marksOnPods } from "../../input/inherited.js";
import { isKept } from "../../input/keep.js";
import { targetOf, type Member } from "../../input/member.js";
import { holdsPlainData } from "../../input/stamps.js";
import { podTemplatePath } from "../../input/well-known.js";
import { listed } from "../../tasks/problems.js";
import type { RecordChange } from "../../tasks/recording.js";
import { result, type Result } from "../../tasks/result.js";
import type { Facts } from "../facts.js";
import { hasPods, podsReadOnce, selectorOf } from "../workloads.js";
import { withChecksums, withoutChecksums } from "./checksums.js";
import { inOrderOf, namesIn } from "./item-order.js";
import { fieldsWithPasswords } from "./passwords.js";
import { recordsFor } from "./left-on-pods.js";
import { adoptsPods, isStatefulSet } from "./stateful-sets.js";

/** Stands for the managers of the old object. */
export const CARRIER = "before-replacement";

/** It writes what follows from the object itself, and does so again for the new one. */
const CONTROL_PLANE = "kube-controller-manager";

export const REPLICAS: FieldSet = { "f:spec": { "f:replicas": {} } };

/** More would crowd the owner's annotations. */
const MAX_RECORDED_BYTES = 16 * 1024;

export interface Carried {
  /** Part of an object. */
  readonly values: JsonObject;
  /** The old object's stamps, since one in the unsalted form has to stay for as long as its sources do. */
  readonly stamps: readonly string[];
  /** Where others' items stood among ours in the pod template. */
  readonly order?: JsonObject | undefined;
}

/** `updated` is the old object as an update would have left it, had the server allowed that. */
export function carriedFrom(member: Member, updated: ApiObject, body: ApiObject, facts: Facts): Carried {
  const stamps = (facts.stampsOf(member) ?? NONE).flatMap(({ paths }) =>
    paths.flatMap((path) => stringAt(member.stored, ...path) ?? NONE),
  );
  // What others write on these belongs to one run or one volume.
  if (holdsData(member) || /^(Job|Pod)$/.test(member.kind)) return { values: {}, stamps };
  const theirs = fieldsOfEntries(
    entriesOf(updated).filter(
      ({ manager, subresource }) => manager !== facts.manager && manager !== CONTROL_PLANE && subresource !== "status",
    ),
  );
  const declared = appliedFields(body, member.type);
  const ignored = difference(declared, appliedFields(withoutIgnored(body, ignoredPaths(body)), member.type));
  // The scale subresource leaves `replicas` without a manager if it had none.
  const scaled = valueAt(updated, ["spec", "replicas"]) === 1 ? {} : REPLICAS;
  // A former manager's choice to keep the object has no manager either.
  const kept = [KEEP, HELM_POLICY].map((key) => setAt(["metadata", "annotations", key], {}));
  const fields = union(
    difference([theirs, scaled, unmanagedInPods(member, updated, body, facts), ...kept].reduce(union), declared),
    ignored,
  );
  const { status: _, ...values } = objectAt(extract(updated, fields, member.type.schema)) ?? {};
  const unwanted = [["finalizers"], ["ownerReferences"], ["annotations", LAST_APPLIED]].map(
    (path) => [["metadata", ...path], undefined] as const,
  );
  // Once the old object is gone, only the record shows which inherited marks its pods have.
  const edits = [...unwanted, ...marksOnPods(body, member.type)];
  const template = objectAt(values, "spec", "template", "spec") && objectAt(updated, "spec", "template");
  const order = template && { order: namesIn({ spec: { template } }) };
  return { values: cleaned(withValues(values, edits) as ApiObject, member.type).value, stamps, ...order };
}

/** What has lost its manager, or came from admission. A replacement without it would restart the pods, and an update keeps it. */
function unmanagedInPods({ type }: Member, updated: ApiObject, body: ApiObject, { manager }: Context): FieldSet {
  const path = podTemplatePath(updated, type);
  if (!path?.length) return {};
  const defaulted = appliedFields(previewApply(undefined, body, type, manager), type);
  const unmanaged = difference(appliedFields(updated, type), union(defaulted, fieldsOfEntries(entriesOf(updated))));
  const keys = path.map(String);
  return setAt(keys, objectAt(unmanaged, ...keys.map(memberOf)));
}

/** What an earlier plan recorded before it deleted the old object. */
export function carriedOnRecord(member: Member, context: Context): Carried | undefined {
  const [record] = recordsFor(member, context).replacing;
  const newestFirst = (): readonly ApiObject[] =>
    sortedBy(
      podsReadOnce(member, context.view),
      ({ metadata }) => `${metadata.creationTimestamp} ${metadata.name}`,
    ).toReversed();
  return record && { ...record, values: withChecksums(record.values, newestFirst) };
}

/** The annotations that a create takes over. If they say to keep the object, it must never refer to the owner. */
export function marksCarried(member: Member, context: Context): ApiObject | undefined {
  const annotations = objectAt(recordsFor(member, context).replacing[0]?.values, "metadata", "annotations");
  return annotations && { ...member.manifest, metadata: { name: member.name, annotations: annotations as Labels } };
}

/** The record bridges the time between the delete and the create. Nothing from a Secret goes on the owner. */
export function whileReplacing(member: Member, { values, stamps, order }: Carried, input: PlanInput): Result {
  const pods = isStatefulSet(member) && member.stored && selectorOf(member.stored);
  if ((isEmpty(values) && stamps.length === 0 && !pods) || isSecret(member.type)) return result();
  const [replicas, metadata] = [
    valueAt(values, ["spec", "replicas"]),
    objectAt(values, "spec", "template", "metadata"),
  ];
  const recorded = [values, { spec: { replicas, template: metadata && { metadata } } }].find((part) =>
    fits(part, member, input),
  ) ?? {
    spec: { replicas },
  };
  const record = {
    key: keyOf(member),
    values: withoutChecksums(recorded, keepsPods(member)),
    stamps,
    ...(pods && { pods }),
    ...(pods && isKept(member, member.manifest, member.stored, input) && { kept: true }),
    ...(order && recorded === values && { order }),
  };
  return result({ records: [untilReplaced(record)] });
}

function keepsPods(member: Member): boolean {
  const { stored, manifest } = member;
  return isStatefulSet(member) && stored !== undefined && hasPods(stored) && adoptsPods(stored, manifest);
}

/** Meanwhile a StatefulSet's pods have no owner, so garbage collection would not take them. */
export function untilReplaced(record: Records["replacing"][number]): RecordChange {
  return { throughout: { replacing: [record] }, finalizer: record.pods ? "throughout" : undefined };
}

/** Between the delete and the create, keys or parts of a pod that the owner cannot record would be stored nowhere. */
export function keysAtRiskProblem(
  member: Member,
  carried: Carried,
  cause: string,
  input: PlanInput,
): Problem | undefined {
  const keys = holdsPlainData(member.type)
    ? ["data", "binaryData"].flatMap((field) => Object.keys(objectAt(carried.values, field) ?? {}))
    : Object.keys(objectAt(carried.values, "spec", "template", "spec") ?? {}).map((key) => `parts of the pods' ${key}`);
  const metadata = objectAt(carried.values, "spec", "template", "metadata");
  if (metadata !== undefined && !fits(metadata, member, input)) keys.push("labels or annotations of the pods");
  if (keys.length === 0 || (!isSecret(member.type) && fits(carried.values, member, input))) return undefined;
  const secret = isSecret(member.type) ? NONE : fieldsWithPasswords(carried.values, member, input);
  const why = secret.length > 0 ? `. The owner cannot record the password in ${listed(secret)}` : "";
  return {
    code: "immutable",
    target: targetOf(member),
    cause: `${cause}, and replacing it could lose ${listed(keys)}, which others have added${why}`,
    remedy: "Undo the change, or move what they have added to the manifest or to an object of its own.",
  };
}

function fits(part: JsonObject, member: Member, input: PlanInput): boolean {
  return canonical(part).length <= MAX_RECORDED_BYTES && fieldsWithPasswords(part, member, input).length === 0;
}

export function withCarried({ type }: Member, body: ApiObject, { values, order }: Carried): ApiObject {
  if (isEmpty(values)) return body;
  const merged = inOrderOf(merge(body, values, type.schema), order) as ApiObject;
  const declared = appliedFields(withoutIgnored(body, ignoredPaths(body)), type);
  const fields = difference(appliedFields(merged, type), declared);
  return isEmpty(fields)
    ? body
    : redigested(withValues(merged, [[["metadata", "annotations", CARRIED], canonical(fields)]]));
}

/** The `managedFields` in which we no longer own what the create carried. Returns `entries` itself if we own none of it. */
export function withCarriedHandedOver(entries: Entries, live: ApiObject, { manager }: Context): Entries {
  const text = live.metadata.annotations?.[CARRIED];
  const ours = text === undefined ? undefined : applyEntry(entries, manager);
  const fields = ours && intersection(fieldsOfEntry(ours), objectAt(parseJson(text ?? "")) ?? {});
  if (ours === undefined || fields === undefined || isEmpty(fields)) return entries;
  const rest = entries.map((entry) =>
    entry === ours ? { ...entry, fieldsV1: difference(fieldsOfEntry(entry), fields) } : entry,
  );
  return [...rest, { ...ours, manager: CARRIER, operation: "Update", fieldsV1: fields }];
}
