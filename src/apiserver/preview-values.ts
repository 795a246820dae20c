// Hot loop: most updates take no field away, and then what they store does not depend on who owns what.
// test/property/shortcuts.long.test.ts holds this equal to `previewApply`.
import { memberFor } from "../diff/fast/item-key-cache.js";
import { isGranularMap, memberCount, memberOf, type FieldSet } from "../diff/field-set.js";
import { withMetadata } from "../model/json/copy.js";
import { equal, isList, isObject, NONE, own, type Json } from "../model/json/json.js";
import type { Kind } from "../model/kinds/kind.js";
import { childSchema, isMergedList, itemKey, type Schema } from "../model/kinds/schema.js";
import type { ApiObject } from "../model/object.js";
import { changesBetweenStored } from "./immutable.js";
import { withInferredSchema } from "./infer-schema.js";
import { merge } from "./merge.js";
import { prepareUpdate } from "./prepare.js";
import type { ImmutableChange } from "./rule.js";
import { asRead } from "./service.js";
import { storedForm, withDefaults } from "./stored-form.js";

export interface PreviewedValues {
  /** What `previewApply` gives, but with the `managedFields` as they were. */
  readonly next: ApiObject;
  readonly immutable: readonly ImmutableChange[];
}

/** `body` is clean, and `ours` is the field set of the manager's last apply. Nothing if this apply may drop one of those fields. */
export function previewValues(
  live: ApiObject,
  ours: FieldSet,
  body: ApiObject,
  served: Kind,
): PreviewedValues | undefined {
  const kind = withInferredSchema(served, live);
  if (!declaresAll(ours, body, kind.schema)) return undefined;
  const before = withDefaults(live, kind);
  const unguarded = withMetadata(body, { uid: undefined, resourceVersion: undefined, managedFields: undefined });
  const merged = storedForm(merge(before, unguarded, kind.schema) as ApiObject, kind, before);
  const next = asRead(prepareUpdate(merged, before, kind, undefined));
  return equal(next, before)
    ? { next: live, immutable: NONE }
    : { next, immutable: changesBetweenStored(before, next, served) };
}

function declaresAll(fields: Json | undefined, value: Json | undefined, schema: Schema): boolean {
  if (!isObject(fields) || value === undefined || value === null) return false;
  const members = memberCount(fields);
  let found = 0;
  if (isList(value)) {
    if (!isMergedList(schema)) return members === 0;
    if (value.length === 0) return false;
    // A short list's keys come up in object after object, and a long one's would only empty their cache.
    const keyOf = value.length > LONG_LIST ? itemKey : memberFor;

    for (const item of value) {
      const below = own(fields, keyOf(schema, item) ?? itemKey(schema, item));
      if (below === undefined) continue;
      if (!declaresAll(below, item, schema.items)) return false;

      found++;
    }
  } else if (members > 0 && isGranularMap(value, schema)) {
    for (const key in value) {
      const below = fields[memberOf(key)];
      if (below === undefined) continue;
      if (!declaresAll(below, value[key], childSchema(schema, key))) return false;
      found++;
    }
  }
  return found === members;
}

const LONG_LIST = 256;
