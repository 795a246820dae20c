// What a restore from a backup leaves.
import type { ApiObject } from "../../model/object.js";
import type { Client } from "../cluster/types.js";
import { union } from "../../diff/field-set.js";
import { entriesOf, fieldsOfEntry } from "../../diff/managers.js";

export const RESTORER = "restorer";
const ELSEWHERE = "restored";

/** The restorer owns all that was applied. The uid stays, so that nothing else reacts. */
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
  const managedFields = [entry, ...entriesOf(object).filter((each) => !applied.includes(each))];
  if (applied.length > 0) client.patch(object, { metadata: { managedFields } }, { manager: RESTORER });
}

/** A copy with all of its marks and its managedFields. */
export function restoreElsewhere(client: Client, { metadata, status: _, ...content }: ApiObject): void {
  const { name, labels, annotations, managedFields } = metadata;
  client.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: ELSEWHERE } }, { manager: RESTORER });
  const copy = { ...content, metadata: { name, namespace: ELSEWHERE, labels, annotations } };
  client.patch(client.create(copy, { manager: RESTORER }), { metadata: { managedFields } }, { manager: RESTORER });
}
