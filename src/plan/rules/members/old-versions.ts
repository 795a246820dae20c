// One managedFields entry in an API version that a CRD has dropped makes every apply to the object fail, anybody's.
import { union, type FieldSet } from "../../../diff/field-set.js";
import { fieldsOfEntry, type Entries } from "../../../diff/managers.js";
import { isObject } from "../../../model/json/json.js";
import type { Kind } from "../../../model/kinds/kind.js";
import { allowsField, childSchema, itemSchema, type Schema } from "../../../model/kinds/schema.js";
import type { ManagedFieldsEntry } from "../../../model/object.js";
import { groupBy } from "../../../model/order.js";
import type { Rejection } from "../../../model/rejection.js";
import type { Context } from "../../input/context.js";

/**
 * Moves entries to the version that we write in, with the fields that they own: those whose version is gone, ours
 * before it goes, and all if the server has refused an apply over them. Returns `entries` itself if none moves.
 */
export function inServedVersions(
  entries: Entries,
  type: Kind,
  rejection: Rejection | undefined,
  context: Context,
): Entries {
  const { apiVersion, schema } = type;
  if (!type.custom || entries.every((entry) => entry.apiVersion === apiVersion)) return entries;
  const others = entries.filter((entry) => entry.apiVersion !== apiVersion);
  const mustMove = (entry: ManagedFieldsEntry): boolean =>
    rejection?.cannotConvert === true || context.view.kind(type, entry.apiVersion).state === "absent";
  const mayMove = (entry: ManagedFieldsEntry): boolean => fits(fieldsOfEntry(entry), schema);
  // Our next apply moves its own entry.
  const isOursForGood = ({ manager, operation, subresource }: ManagedFieldsEntry): boolean =>
    manager === context.manager && (operation !== "Apply" || Boolean(subresource));
  if (!others.some((entry) => mustMove(entry) || (isOursForGood(entry) && mayMove(entry)))) return entries;
  // If a patch leaves one entry that the server cannot convert, it drops them all. So all move that can.
  const moved = entries.map((entry) =>
    others.includes(entry) && (mustMove(entry) || mayMove(entry)) ? { ...entry, apiVersion } : entry,
  );
  // A manager has one Update entry for each version, and the server would keep only the last of two.
  const groups = groupBy(moved, (each) => [each.manager, each.operation, each.subresource, each.apiVersion].join(" "));
  return [...groups.values()].map(([first, ...rest]) =>
    rest.length === 0 ? first : { ...first, fieldsV1: rest.map(fieldsOfEntry).reduce(union, fieldsOfEntry(first)) },
  );
}

/** Whether the schema has every one of these paths. Where it does not, only the server can convert them. */
function fits(fields: FieldSet, schema: Schema): boolean {
  return Object.entries(fields).every(([member, below]) => {
    if (!isObject(below) || member === ".") return true;
    if (!member.startsWith("f:")) return fits(below, itemSchema(schema));
    return allowsField(schema, member.slice(2)) && fits(below, childSchema(schema, member.slice(2)));
  });
}
