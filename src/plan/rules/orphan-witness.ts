// An orphan deletion leaves no trace on the owner, except that the finalizer `orphan` comes and goes. When a value is removed,
// the server takes it out of every manager's fields. So if our entry lists that finalizer beforehand, its absence is the trace.
import { union } from "../../diff/field-set.js";
import { entriesOf, fieldsOfEntry, type Entries } from "../../diff/managers.js";
import { objectAt } from "../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import { areSame } from "../../model/order.js";
import { hasFinalizer } from "../../model/records.js";
import { isKept } from "../input/keep.js";
import { canReferToOwner } from "../input/marks.js";
import { cacheable, type Facts } from "./facts.js";

const ORPHAN = 'v:"orphan"';
/** No object has this finalizer. While it is listed, nobody has reset the entry. */
const CONTROL = 'v:"kubeplan/orphan-witness"';

const lists = (entries: Entries, value: string): boolean =>
  entries.some(({ fieldsV1 }) => objectAt(fieldsV1, "f:metadata", "f:finalizers", value) !== undefined);

/** Whether a deleted owner has had the finalizer `orphan` and lost it. Nothing unless its `managedFields` show that. */
export function showsOrphaning(owner: ApiObject): true | undefined {
  return (lists(entriesOf(owner), CONTROL) && !lists(entriesOf(owner), ORPHAN)) || undefined;
}

/** Whether a deleted owner has never had the finalizer `orphan`, by the word of its `managedFields`. */
export function showsCascade(owner: ApiObject): boolean {
  return (
    lists(entriesOf(owner), CONTROL) &&
    lists(entriesOf(owner), ORPHAN) &&
    !owner.metadata.finalizers?.includes("orphan")
  );
}

const [LINKED, TORN_DOWN] = [{ link: true }, { link: false }];

const howItGoes = cacheable((member, facts) => {
  if (member.isOwner || isKept(member, member.manifest, member.stored, facts)) return undefined;
  return canReferToOwner(member, facts) ? LINKED : TORN_DOWN;
});

/**
 * The owner's `managedFields` with the witness. The members' references are no sure sign: some have none, a cache may
 * lag, and garbage collection misses the kinds that it has yet to discover.
 */
export function withOrphanWitness(entries: Entries, willHaveFinalizer: boolean, facts: Facts): Entries {
  const { owner, manager, view } = facts;
  const mayNeedIt = owner.exists && !isTerminating(owner.object) && willHaveFinalizer;
  if (!mayNeedIt || (lists(entries, CONTROL) && lists(entries, ORPHAN))) return entries;
  // A cache may have stripped the entries, and writing ours alone would erase the others.
  if (!view.verbatim && entries.every((entry) => entry.manager === manager)) return entries;
  // An owner at rest is written for the witness alone only if no member has a reference to lose.
  const isAtRest = hasFinalizer(owner.object) && facts.written.length === 0;
  if (isAtRest && !areSame(facts.eachMember(howItGoes), [TORN_DOWN])) return entries;
  const witness = { "f:metadata": { "f:finalizers": { [ORPHAN]: {}, [CONTROL]: {} } } };
  const ours = entries.find((entry) => entry.manager === manager && entry.operation === "Update" && !entry.subresource);
  const blank = { manager, operation: "Update", apiVersion: owner.kind.apiVersion, fieldsType: "FieldsV1" } as const;
  const entry = { ...(ours ?? blank), fieldsV1: union(fieldsOfEntry(ours), witness) };
  return [...entries.filter((each) => each !== ours), entry];
}
