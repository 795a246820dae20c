import { isLeft } from "fp-ts/lib/Either.js";
import { withInferredSchema } from "../../../apiserver/index.js";
import { extract } from "../../../diff/field-set.js";
import { entriesOf, fieldsOfEntries } from "../../../diff/managers.js";
import { readObject } from "../../../model/decode/read-objects.js";
import { DIGEST, FRAGMENT_DIGEST, OWNER, PART_OF } from "../../../model/format.js";
import { withValues } from "../../../model/json/edit.js";
import { isEmpty, isObject } from "../../../model/json/json.js";
import { builtinKind } from "../../../model/kinds/builtin.js";
import { observedKind } from "../../../model/kinds/custom.js";
import type { Kind } from "../../../model/kinds/kind.js";
import type { ApiObject, KubeObject, ManagedFieldsEntry } from "../../../model/object.js";
import { withoutRecords } from "../../../model/records.js";
import { refOf } from "../../../model/ref.js";

/**
 * What some managers own of a live object now, status included, as a fragment. A phase that did not run passes on its
 * part of this, so that the one apply does not drop it. `undefined` if `live` is no Kubernetes object.
 */
export function ownedFields(live: KubeObject, managers: string | readonly string[]): ApiObject | undefined {
  const read = readObject(live, "live", "live");
  if (isLeft(read)) return undefined;
  const object = read.right;
  const names = typeof managers === "string" ? [managers] : managers;
  const entries = entriesOf(object).filter(({ manager = "" }) => names.includes(manager));
  return partOwned(object, entries, builtinKind(object.apiVersion, object.kind) ?? observedKind(object));
}

/** A manifest that would apply the fields of these entries as they are now. */
export function partOwned(object: ApiObject, entries: readonly ManagedFieldsEntry[], type: Kind): ApiObject {
  const { schema } = withInferredSchema(type, object);
  const owned = extract(withoutMarks(object), fieldsOfEntries(entries), schema);
  const { apiVersion, kind, ...identity } = refOf(object);
  const { metadata, ...content } = isObject(owned) ? owned : { metadata: undefined };
  const filled = Object.entries(isObject(metadata) ? metadata : {}).filter(
    ([, value]) => !isObject(value) || !isEmpty(value),
  );
  return { apiVersion, kind, metadata: { ...Object.fromEntries(filled), ...identity }, ...content };
}

/** kubeplan adds these itself. */
function withoutMarks(object: ApiObject): ApiObject {
  const marks = [["labels", PART_OF], ...[DIGEST, FRAGMENT_DIGEST, OWNER].map((key) => ["annotations", key])];
  return withValues(
    withoutRecords(object),
    marks.map((path) => [["metadata", ...path], undefined]),
  );
}
