// What a restore from a backup leaves.
import type { ApiObject } from "../../model/object.js";
import type { Client } from "../cluster/types.js";
import { difference, setAt, union } from "../../diff/field-set.js";
import { entriesOf, fieldsOfEntry } from "../../diff/managers.js";
import { RESTARTED_AT } from "./meddling.js";

export const RESTORER = "restorer";
const ELSEWHERE = "restored";
const MARK_OF_RESTART = setAt(["spec", "template", "metadata", "annotations", RESTARTED_AT], {});

/** The restorer owns all that was applied, and nobody owns the mark of a restart. The uid stays, so that nothing else reacts. */
export function restoreInPlace(client: Client, object: ApiObject): void {
  const applied = entriesOf(object).filter(({ operation, subresource }) => operation === "Apply" && !subresource);
  const fieldsV1 = applied.map(fieldsOfEntry).reduce(union, {});
  const entry = {
    manager: RESTORER,
    operation: "Update",
    apiVersion: object.apiVersion,
    fieldsType: "FieldsV1",
    fieldsV1,
  };
  const others = entriesOf(object)
    .filter((each) => !applied.includes(each))
    .map((each) => ({ ...each, fieldsV1: difference(fieldsOfEntry(each), MARK_OF_RESTART) }));
  const managedFields = [entry, ...others];
  if (applied.length > 0) client.patch(object, { metadata: { managedFields } }, { manager: RESTORER });
}

/** A copy with all of its marks and its managedFields. */
export function restoreElsewhere(client: Client, { metadata, status: _, ...content }: ApiObject): void {
  const { name, labels, annotations, managedFields } = metadata;
  client.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: ELSEWHERE } }, { manager: RESTORER });
  const copy = { ...content, metadata: { name, namespace: ELSEWHERE, labels, annotations } };
  client.patch(client.create(copy, { manager: RESTORER }), { metadata: { managedFields } }, { manager: RESTORER });
}
