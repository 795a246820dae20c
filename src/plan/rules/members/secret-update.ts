// Hot loop: the update of a Secret in which only values change, as when one credential is rotated in every namespace.
// If it returns nothing, the full comparison runs. test/property/at-rest.long.test.ts holds the two to the same plan.
import { compare, sameBytes } from "../../../diff/compare.js";
import { applyEntry, entriesOf, fieldsOfEntry } from "../../../diff/managers.js";
import { DIGEST, IGNORE } from "../../../model/format.js";
import { mapValues, withKeys } from "../../../model/json/copy.js";
import { childPath, equal, isObject, NONE, stringAt } from "../../../model/json/json.js";
import { isSecret, type ApiObject } from "../../../model/object.js";
import type { Change } from "../../../model/step.js";
import type { Context } from "../../input/context.js";
import type { Member } from "../../input/member.js";
import { addressOf, applyStep } from "../../tasks/steps.js";
import { isNoOp, refusalOf, type Body } from "./admission.js";
import type { Update } from "./update.js";

export function updateOfValues(member: Member, live: ApiObject, rendered: Body, context: Context): Update | undefined {
  const { body, bindings } = rendered;
  const [{ data }, { data: stored }] = [body, live];
  if (!isSecret(body) || !isObject(data) || !isObject(stored) || bindings.length > 0) return undefined;
  if (member.isOwner || live.immutable !== undefined || !live.type || !isOursAlone(live, body, context))
    return undefined;

  if (Object.keys(data).every((key) => sameBytes(data[key], stored[key]))) return undefined;
  const entries = entriesOf(live);
  const ours = fieldsOfEntry(applyEntry(entries, context.manager));
  const asItWas = withKeys(body, { data: mapValues(data, (_, key) => stringAt(stored, key) ?? null) });
  const { intact, rewritten } = compare(asItWas, live, ours, member.type.schema);
  if (!intact || rewritten.length > 0) return undefined;
  if (isNoOp(member, live, rendered, context) || refusalOf(member, body, context) !== undefined) return undefined;

  const changes = Object.keys(data)
    .filter((key) => data[key] !== stored[key])
    .toSorted()
    .map((key): Change => ({ op: "replace", path: childPath("data", key), secret: true }));
  const step = applyStep("update", addressOf(member, member.type), live, { body, changes, reason: "its data differs" });
  return { entries, steps: [step], expected: () => withKeys(live, { data: withKeys(stored, data) }), notes: NONE };
}

/** Whether we have applied this very manifest, and no field has to change hands. */
function isOursAlone(live: ApiObject, { metadata }: ApiObject, { desired }: Context): boolean {
  const { annotations, ownerReferences } = metadata;
  return (
    annotations?.[DIGEST] === live.metadata.annotations?.[DIGEST] &&
    annotations?.[IGNORE] === undefined &&
    equal(ownerReferences, live.metadata.ownerReferences) &&
    entriesOf(live).length === 1 &&
    entriesOf(live)[0]?.apiVersion === live.apiVersion &&
    desired.retire === undefined
  );
}
