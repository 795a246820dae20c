// A pod's `serviceAccount` is an old name for `serviceAccountName`, and the server fills in each from the other.
import type { FieldSet } from "../../../diff/field-set.js";
import { objectAt } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import type { Member } from "../../input/member.js";
import { podTemplatePath } from "../../input/well-known.js";

/** The one of the two fields that we did not write. Unless the apply takes it away too, it brings the old account back. */
export function leftoverAlias(member: Member, body: ApiObject, live: ApiObject, ours: FieldSet): FieldSet {
  const template = member.type.custom ? undefined : podTemplatePath(body, member);
  if (template === undefined) return {};
  const path = [...template, "spec"];
  const [wanted, actual] = [objectAt(body, ...path), objectAt(live, ...path)];
  if (wanted?.serviceAccountName !== undefined || wanted?.serviceAccount === actual?.serviceAccount) return {};

  const keys = path.map((key) => `f:${key}`);
  const owned = objectAt(ours, ...keys) ?? {};
  const other = "f:serviceAccountName" in owned ? "f:serviceAccount" : "f:serviceAccountName";
  if (!("f:serviceAccountName" in owned || "f:serviceAccount" in owned) || other in owned) return {};
  return [...keys, other].reduceRight<FieldSet>((inner, key) => ({ [key]: inner }), {});
}
