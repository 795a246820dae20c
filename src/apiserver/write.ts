import { equal, isObject, objectAt, stringAt, valueAt, words, type Json, type JsonObject } from "../model/json/json.js";
import { withValues } from "../model/json/edit.js";
import type { Kind } from "../model/kinds/kind.js";
import { isTerminating, type ApiObject } from "../model/object.js";
import { asDecoded } from "./decoded.js";
import { hasFinalizers, remove } from "./delete.js";
import { within, withKeys, withMetadata } from "../model/json/copy.js";
import { changesBetweenStored } from "./immutable.js";
import { withInferredSchema } from "./infer-schema.js";
import { entriesOf, listedEntries, requestedEntries, sameOwnership } from "./managers.js";
import { recordApply, recordScale, recordUpdate, type Writer } from "./ownership.js";
import { jsonPatch, mergePatch } from "./patch.js";
import { builtinName, prepareCreate, prepareUpdate, withNextGeneration } from "./prepare.js";
import * as refusal from "./refusal.js";
import { stored, type Cause, type Refusal, type Write, type WriteContext, type WriteResult } from "./request.js";
import { asRead } from "./service.js";
import { pruned, storedForm, withDefaults } from "./stored-form.js";
import { strategicMergePatch } from "./strategic.js";
import { applyErrors, decodingErrors } from "./typecheck.js";
import { validate, validateTransition } from "./validate.js";

type Apply = Extract<Write, { verb: "apply" }>;
/** The server records every write with a body, other than an apply, as an Update. */
type Update = Exclude<Write, { verb: "apply" | "delete" }>;

/** One write, with everything about it that does not change while it is carried out. */
interface Call extends Writer {
  readonly request: Apply | Update;
  readonly context: WriteContext;
}

/** Kinds that an update creates if they are absent. */
const CREATED_BY_UPDATE = words(`
  Service Endpoints Event Lease LimitRange Role RoleBinding ClusterRole ClusterRoleBinding`);
/** Built-in kinds that, like custom ones, refuse an update without a `resourceVersion`. */
const ALWAYS_CONDITIONAL = words(`
  CustomResourceDefinition APIService PodDisruptionBudget Lease RuntimeClass CSIDriver MutatingWebhookConfiguration
  ValidatingWebhookConfiguration`);

/** What an API server does with one write to one object. */
export function write(live: ApiObject | undefined, request: Write, served: Kind, context: WriteContext): WriteResult {
  if (request.verb === "delete")
    return live ? remove(live, request.options, served, context) : refusal.notFound(served, "");
  const name = live?.metadata.name ?? ("body" in request ? stringAt(request.body, "metadata", "name") : "") ?? "";
  const subresource = request.verb === "scale" ? "scale" : request.subresource;
  if (live === undefined && !canCreate(request, served)) return refusal.notFound(served, name);

  const kind = context.strict ? served : withInferredSchema(served, live);
  const before = request.verb === "create" ? undefined : live && (context.strict ? live : withDefaults(live, kind));
  const call: Call = { kind, manager: request.manager, subresource, now: context.now, request, context };
  const sent = request.verb === "apply" ? applied(before, request, call) : updated(before, request, call);
  if (refusal.isRefusal(sent)) return sent;
  const decoded = storedForm(sent, kind, before);
  const admitted = context.admit?.(decoded, before) ?? decoded;
  if (refusal.isRefusal(admitted)) return admitted;
  const object = storedForm(admitted, kind, decoded);
  if (before === undefined || live === undefined) return create(object, live, call);

  const accepted = update(object, before, call);
  if (refusal.isRefusal(accepted)) return accepted;
  const next = context.strict ? accepted : asRead(accepted);
  if (isTerminating(before) && !hasFinalizers(next, kind)) {
    // This reply never passes through storage, which is what turns an empty list of rules into null.
    return { outcome: "removed", object: next.rules === null ? withKeys(next, { rules: sent.rules ?? null }) : next };
  }
  // A new time in `managedFields` counts as a change, unless the request as it was sent changed nothing else.
  const asRequested = !context.strict ? next : kind.custom ? withKeys(object, { metadata: sent.metadata }) : object;
  const isUnchanged = equal(next, before) || (isSame(next, before) && isSame(asRequested, before));
  return isUnchanged ? { outcome: "stored", object: live, created: false } : stored(next, context, false);
}

/** What a lenient forced apply would store, leaving aside `generation`, versions and times. `live` if nothing changes. */
export function previewApply(
  live: ApiObject | undefined,
  body: JsonObject,
  served: Kind,
  manager: string,
  subresource?: "status",
): ApiObject {
  const kind = withInferredSchema(served, live);
  const before = live && withDefaults(live, kind);
  const unguarded = within(body, ["metadata"], (metadata) =>
    withKeys(metadata, { uid: undefined, resourceVersion: undefined, managedFields: undefined }),
  );
  const merged = recordApply(before, unguarded, true, { kind, manager, subresource, now: undefined }) as ApiObject;
  const object = storedForm(merged, kind, before);
  if (before === undefined || live === undefined)
    return kind.hasStatus ? withKeys(object, { status: undefined }) : object;
  const next = asRead(prepareUpdate(object, before, kind, subresource));
  return isSame(next, before) ? live : next;
}

function isSame(left: ApiObject, right: ApiObject): boolean {
  const values = withMetadata(left, { managedFields: right.metadata.managedFields });
  return equal(values, right) && sameOwnership(listedEntries(left), listedEntries(right));
}

function canCreate(request: Apply | Update, kind: Kind): boolean {
  const { verb } = request;
  // Alone among the kinds, a Service can be created through its status.
  if (verb === "scale" || (request.subresource !== undefined && builtinName(kind) !== "Service")) return false;
  return verb === "apply" || verb === "create" || (verb === "update" && CREATED_BY_UPDATE.has(builtinName(kind)));
}

function applied(live: ApiObject | undefined, { body, force }: Apply, call: Call): ApiObject | Refusal {
  if (valueAt(body, ["metadata", "managedFields"])) return refusal.badRequest("metadata.managedFields must be nil");
  const errors = call.context.strict ? applyErrors(body, call.kind.schema) : [];
  if (errors.length > 0) return refusal.refuse(500, "", `failed to create typed patch object: ${errors.join("; ")}`);
  return recordApply(live, body, force, call);
}

function requestedObject(live: ApiObject | undefined, request: Update, kind: Kind): Json | Refusal | undefined {
  switch (request.verb) {
    case "create":
    case "update":
      return request.body;
    case "merge-patch":
      return mergePatch(live, request.body);
    case "strategic-merge-patch":
      return strategicMergePatch(live ?? {}, request.body, kind.schema);
    case "json-patch":
      return jsonPatch(live ?? {}, request.body);
    case "scale":
      return live && withValues(live, [[request.path, request.replicas]]);
  }
}

function updated(live: ApiObject | undefined, request: Update, call: Call): ApiObject | Refusal {
  const { kind, subresource } = call;
  const { strict } = call.context;
  const body = requestedObject(live, request, kind);
  if (request.verb === "strategic-merge-patch" && isObject(body) && refusal.isRefusal(body)) return body;
  if (!isObject(body))
    return refusal.refuse(422, "Invalid", "the server rejected our request due to an error in our request");
  const errors = strict ? decodingErrors(body, kind).join("; ") : "";
  if (errors !== "") {
    const whole = request.verb === "create" || request.verb === "update";
    if (whole) return refusal.badRequest(`the body cannot be handled as a ${kind.kind}: ${errors}`);
    return refusal.invalid(kind, live?.metadata.name ?? "", [refusal.invalidValue("patch", errors)]);
  }
  const named = { ...body, metadata: objectAt(body, "metadata") ?? {} };
  const known = pruned(named, kind.schema, strict) as ApiObject;
  const object = asDecoded(storedForm(known, kind, live), known, kind);
  if (request.verb === "scale" && live !== undefined) return recordScale(live, object, request.path, call);
  const sent = subresource === undefined ? object.metadata.managedFields : undefined;
  return recordUpdate(live, object, requestedEntries(sent, entriesOf(live), kind.custom), call);
}

function create(sent: ApiObject, existing: ApiObject | undefined, { request, kind, context }: Call): WriteResult {
  const { verb } = request;
  const { name, uid, resourceVersion } = sent.metadata;
  if (uid !== undefined && verb !== "create") {
    const why = `uid mismatch: the provided object specified UID ${uid}, and no existing object was found`;
    return refusal.conflict(kind, name, why);
  }
  const prepared = prepareCreate(sent, kind, context);
  // Nothing is allocated to a Service that is created through its status.
  const object = verb !== "scale" && request.subresource ? withKeys(prepared, { spec: sent.spec }) : prepared;
  const causes = context.strict ? problemsOf(object, undefined, kind, context) : [];
  if (causes.length > 0) return refusal.invalid(kind, name, causes);
  if (verb === "create" && resourceVersion !== undefined && resourceVersion !== "0") {
    return refusal.refuse(500, "", "resourceVersion should not be set on objects to be created");
  }
  if (existing !== undefined)
    return refusal.refuse(409, "AlreadyExists", `${refusal.resourceName(kind, name)} already exists`);
  return stored(object, context, true);
}

function update(sent: ApiObject, live: ApiObject, { request, kind, context }: Call): ApiObject | Refusal {
  const { name, uid } = live.metadata;
  if (sent.metadata.name !== name)
    return refusal.badRequest(`the name of the object does not match the name on the URL (${name})`);
  if (request.verb === "update" && (sent.metadata.uid ?? uid) !== uid) {
    return refusal.preconditionFailed(kind, name, "UID", sent.metadata.uid, uid);
  }
  const version = sent.metadata.resourceVersion ?? "0";
  if (version !== "0" && version !== live.metadata.resourceVersion) return refusal.stale(kind, name);
  if (version === "0" && context.strict && (kind.custom || ALWAYS_CONDITIONAL.has(kind.kind))) {
    return refusal.invalid(kind, name, [
      refusal.invalidValue("metadata.resourceVersion", "must be specified for an update"),
    ]);
  }
  const subresource = request.verb === "scale" ? undefined : request.subresource;
  const prepared = prepareUpdate(sent, live, kind, subresource, context.allocate);
  const body = request.verb === "apply" ? request.body : (requestedObject(live, request, kind) as Json);
  const next = subresource === "status" ? prepared : withNextGeneration(prepared, live, kind, body);
  const causes = [
    ...validateTransition(live, next),
    ...(context.strict ? problemsOf(next, live, kind, context) : []),
    ...changesBetweenStored(live, next, kind).map(({ reason, field, message }) => ({ reason, field, message })),
  ];
  return causes.length > 0 ? refusal.invalid(kind, name, causes) : next;
}

function problemsOf(object: ApiObject, live: ApiObject | undefined, kind: Kind, context: WriteContext): Cause[] {
  return [...validate(object, live, kind), ...(context.validate?.(object, live) ?? [])];
}
