// An apply removes only our own fields. If we drop a list item or a struct, another manager's field can keep part of it.
import { isEmpty, isList, isObject, own, type Json, type MutableJsonObject } from "../model/json/json.js";
import type { Kind } from "../model/kinds/kind.js";
import { childSchema, isMergedList, itemKey, type Schema } from "../model/kinds/schema.js";
import type { ApiObject } from "../model/object.js";
import { childSet, fieldsOf, isGranularMap, isMember, memberOf, type FieldSet } from "./field-set.js";
import { entriesOf, fieldsOfEntries } from "./managers.js";

/**
 * The remains that have to go too: those of a list item that only we listed, and those of an item or a struct that are
 * invalid alone. `merged` is the object after the apply, and `invalidFields` are the fields that are wrong with it.
 */
export function remainsOfDropped(
  ours: FieldSet,
  body: ApiObject,
  merged: ApiObject,
  kind: Kind,
  invalidFields: () => readonly string[],
): FieldSet {
  const theirs = fieldsOfEntries(entriesOf(merged).filter((entry) => !entry.subresource));
  const node = { ours: { ...ours, "f:metadata": undefined }, theirs, wanted: body, left: merged, schema: kind.schema };
  return below(node, invalidFields) ?? {};
}

/** One place in an object. Below what was dropped, `theirs` holds only other managers' fields. */
interface Node {
  readonly ours: FieldSet | undefined;
  readonly theirs: FieldSet | undefined;
  readonly wanted: Json | undefined;
  readonly left: Json | undefined;
  readonly schema: Schema;
}

function below(
  { ours, theirs, wanted, left, schema }: Node,
  invalidFields: () => readonly string[],
): FieldSet | undefined {
  const found: MutableJsonObject = {};
  const visit = (member: string, part: Omit<Node, "ours" | "theirs">, hasToGo: (node: Node) => boolean): void => {
    const node = { ...part, ours: childSet(ours, member), theirs: childSet(theirs, member) };
    if (node.ours === undefined || node.theirs === undefined || (!isObject(node.left) && !isList(node.left))) return;
    const goes = node.wanted === undefined && hasToGo(node);
    const fields = goes ? { ".": {}, ...fieldsOf(node.left, node.schema) } : below(node, invalidFields);
    if (fields !== undefined) found[member] = fields;
  };
  if (isList(left) && isMergedList(schema)) {
    const items = new Map((isList(wanted) ? wanted : []).map((item) => [itemKey(schema, item), item]));
    for (const item of left) {
      const key = itemKey(schema, item);
      visit(
        key,
        { wanted: items.get(key), left: item, schema: schema.items },
        (node) => !isMember(node.theirs) || lacksRequired(node),
      );
    }
  } else if (isGranularMap(left, schema)) {
    for (const key in left) {
      const part = {
        wanted: isObject(wanted) ? own(wanted, key) : undefined,
        left: left[key],
        schema: childSchema(schema, key),
      };
      const isNamed = (): boolean => invalidFields().some((field) => `${field}.`.includes(`.${key}.`));
      visit(
        memberOf(key),
        part,
        (node) => isStruct(node.schema) && key !== "metadata" && (lacksRequired(node) || isNamed()),
      );
    }
  }
  return isEmpty(found) ? undefined : found;
}

function isStruct(schema: Schema): boolean {
  return schema.type === "map" && schema.fields.size > 0;
}

function lacksRequired({ left, schema }: Node): boolean {
  const fields = schema.type === "map" ? [...schema.fields] : [];
  return fields.some(([key, { required }]) => required && isObject(left) && (left[key] ?? "") === "");
}
