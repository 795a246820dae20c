// Asks the server what admission and feature gates make of a body, where our own tables would have us guess.
import { isRight } from "fp-ts/lib/Either.js";
import { changesBetween } from "../../../diff/changes.js";
import { redigested } from "../../../diff/digest.js";
import { droppedFields } from "../../../diff/dropped.js";
import { appliedFields, extract } from "../../../diff/field-set.js";
import { applyEntry, entriesOf, fieldsOfEntry } from "../../../diff/managers.js";
import { withValues } from "../../../model/json/edit.js";
import { equal, NONE, type JsonObject } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import type { Problem } from "../../../model/problem.js";
import { keyOf } from "../../../model/ref.js";
import type { Setback } from "../../../model/rejection.js";
import type { DryRun, DryRunAnswer } from "../../../snapshot/dry-runs.js";
import type { Context } from "../../input/context.js";
import type { Member } from "../../input/member.js";
import { stepId } from "../../tasks/step-id.js";
import type { UnorderedStep } from "../../tasks/task.js";
import type { Rendered } from "./body.js";

export type Body = Pick<Rendered, "body" | "bindings">;

/** A dry run cannot wait for bound values, and they do not decide whether the object is valid. */
export function withoutBound({ body, bindings }: Body): ApiObject {
  const paths = bindings.map(({ path }) => (path[1] === "ownerReferences" ? path.slice(0, 2) : path));
  return withValues(
    body,
    paths.map((path) => [path, undefined]),
  );
}

export function dryRun(
  verb: DryRun["verb"],
  { type: { plural: resource }, stored }: Member,
  body: Body,
  { view }: Context,
): DryRunAnswer | undefined {
  const resourceVersion = stored?.metadata.resourceVersion ?? "";
  if (resource === undefined) return undefined;
  const answer = view.dryRun({ verb, resource, body: withoutBound(body), resourceVersion });
  if (verb !== "apply" || answer === undefined || !isRight(answer) || stored === undefined) return answer;
  // The object has gone since it was read, so the server answered for a new one, which says nothing about an update.
  return answer.right.metadata.uid === stored.metadata.uid ? answer : undefined;
}

/** Why the server has refused this update in this pass, be it for real or in a dry run. */
export function refusalOf(member: Member, body: ApiObject, { failures, view }: Context): Setback | undefined {
  const tried = view.triedBefore({
    verb: "apply",
    body,
    resourceVersion: member.stored?.metadata.resourceVersion ?? "",
  });
  const refusal = failures.size === 0 ? undefined : failures.get(stepId("update", { key: keyOf(member) }));
  return refusal ?? (tried === undefined || isRight(tried) ? undefined : tried.left);
}

/** Why the server would refuse a replacement even once the old object is gone. A quota is judged at the delete. */
export function refusalOfReplacement(
  member: Member,
  steps: readonly UnorderedStep[],
  context: Context,
): Problem | undefined {
  const body = steps.find((step) => step.action === "delete")?.replacement as ApiObject | undefined;
  const answer = body && dryRun("recreate", member, { body, bindings: [] }, context);
  if (answer === undefined || isRight(answer)) return undefined;
  return answer.left.rejection?.overQuota.length ? undefined : answer.left.problem;
}

/** Whether the server says that the apply would change neither a value nor what we own. */
export function isNoOp(member: Member, live: ApiObject, body: Body, context: Context): boolean {
  const answer = dryRun("apply", member, body, context);
  if (answer === undefined || !isRight(answer)) return false;
  const ours = (object: ApiObject): JsonObject => fieldsOfEntry(applyEntry(entriesOf(object), context.manager));
  const changes = changesBetween(live, { ...answer.right, status: live.status }, member.type.schema);
  return changes.length === 0 && equal(ours(live), ours(answer.right));
}

/** The body with the values that a new object would get. A webhook may rewrite creates and leave updates alone. */
export function asCreated(member: Member, body: Body, context: Context): Body | undefined {
  const answer = body.bindings.length === 0 ? dryRun("create", member, body, context) : undefined;
  if (answer === undefined || !isRight(answer)) return undefined;
  const { apiVersion, kind, metadata } = body.body;
  const content = extract(answer.right, appliedFields(body.body, member.type), member.type.schema) as JsonObject;
  return { body: redigested({ ...content, apiVersion, kind, metadata }), bindings: [] };
}

/** Whether the server would now store a field that it dropped earlier, as after a webhook has been mended. */
export function wouldRestoreFields(member: Member, live: ApiObject, body: ApiObject, context: Context): boolean {
  const missing = live.apiVersion === body.apiVersion ? droppedFields(body, live).length : 0;
  const answer = missing === 0 ? undefined : dryRun("apply", member, { body, bindings: NONE }, context);
  return answer !== undefined && isRight(answer) && droppedFields(body, answer.right).length < missing;
}
