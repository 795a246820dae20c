// Builds each kind of write with its guard, so that no rule can forget one.
import { fingerprint } from "../../diff/digest.js";
import { extensible } from "../../model/json/copy.js";
import type { JsonObject } from "../../model/json/json.js";
import type { Kind } from "../../model/kinds/kind.js";
import type { ApiObject, Labels, ManagedFieldsEntry } from "../../model/object.js";
import { identityOfRef, keyOf, makeRef, type Identity, type Ref, type Scope } from "../../model/ref.js";
import type { Binding, Change, DeleteStep, PatchStep, VerifyStep, WaitStep } from "../../model/step.js";
import { stepId, type StepVerb } from "./step-id.js";
import type { UnorderedStep } from "./task.js";

/** An object as steps address it. */
export interface Address {
  readonly key: string;
  readonly target: Ref;
  readonly kind: Kind;
}

export function addressOf(identity: Identity, kind: Kind): Address {
  return { key: keyOf(identity), target: makeRef(kind.apiVersion, kind.kind, identity.namespace, identity.name), kind };
}

export function addressOfRef(target: Ref): Omit<Address, "kind"> {
  return { key: keyOf(identityOfRef(target)), target };
}

type StepBase = Pick<UnorderedStep, "id" | "target" | "resource" | "reason">;

export function stepBase(verb: StepVerb, { key, target, kind }: Address, reason: string): StepBase {
  const id = stepId(verb, { key });
  return kind.plural === undefined ? { id, target, reason } : { id, target, resource: kind.plural, reason };
}

/** Stands in a body for a value that a binding fills in. */
export function placeholder(what: string): string {
  return `(${what}, known after apply)`;
}

function preconditions({ metadata: { uid, resourceVersion } }: ApiObject): JsonObject {
  return uid && resourceVersion
    ? { uid, resourceVersion }
    : { ...(uid && { uid }), ...(resourceVersion && { resourceVersion }) };
}

function guarded(body: JsonObject, live: ApiObject): JsonObject {
  const metadata = Object.assign(extensible(body.metadata as JsonObject | undefined), preconditions(live));
  return Object.assign(extensible(body), { metadata });
}

/** A write is sent again only if just the status changed. So other kinds need no fingerprint, and no Secret is hashed. */
function seen(live: ApiObject, { kind }: Address): { readonly seen: string } | undefined {
  return kind.hasStatus ? { seen: fingerprint(live) } : undefined;
}

function bound(bindings: readonly Binding[]): { readonly bindings: readonly Binding[] } | undefined {
  return bindings.length === 0 ? undefined : { bindings };
}

/** No stored object has resourceVersion 1, so this apply fails if the object exists. */
export function createStep(
  address: Address,
  body: ApiObject,
  bindings: readonly Binding[],
  reason: string,
): UnorderedStep & { readonly body: JsonObject } {
  const createOnly = extensible(body);
  (createOnly.metadata = extensible(body.metadata)).resourceVersion = "1";
  const base = stepBase("create", address, reason);
  return { action: "create", ...base, body: createOnly, ...bound(bindings), changes: [] };
}

interface Write {
  readonly body: JsonObject;
  readonly changes: readonly Change[];
  readonly reason: string;
  readonly bindings?: readonly Binding[];
}

export function applyStep(
  action: "update" | "status",
  address: Address,
  live: ApiObject,
  { body, changes, reason, bindings = [] }: Write,
): UnorderedStep {
  return {
    action,
    ...stepBase(action, address, reason),
    body: guarded(body, live),
    ...bound(bindings),
    ...seen(live, address),
    changes,
  };
}

export function patchStep(
  purpose: PatchStep["purpose"],
  address: Address,
  live: ApiObject,
  edit: Write,
  subresource?: "status",
): UnorderedStep {
  const base = stepBase(subresource ? `${purpose}-${subresource}` : purpose, address, edit.reason);
  const body = guarded(edit.body, live);
  return {
    action: "patch",
    purpose,
    ...base,
    ...(subresource && { subresource }),
    body,
    ...seen(live, address),
    changes: edit.changes,
  };
}

/** It has no `seen`: it restates every manager's entry, so it is outdated even when only the status moved. */
export function foldStep(
  address: Address,
  live: ApiObject,
  managedFields: readonly ManagedFieldsEntry[],
  reason: string,
): UnorderedStep {
  const body = guarded({ metadata: { managedFields } }, live);
  return { action: "patch", purpose: "fold", ...stepBase("fold", address, reason), body, changes: [] };
}

/** The policy is always stated, because by default a Job leaves its Pods behind. In the foreground, they go first. */
export function deleteStep(
  address: Address,
  live: ApiObject,
  reason: string,
  {
    propagationPolicy = "Background",
    replacement,
    afterPods,
  }: Pick<DeleteStep, "replacement" | "afterPods"> & {
    readonly propagationPolicy?: "Background" | "Foreground" | "Orphan";
  } = {},
): UnorderedStep {
  const body = { apiVersion: "v1", kind: "DeleteOptions", propagationPolicy, preconditions: preconditions(live) };
  return {
    action: "delete",
    ...stepBase("delete", address, reason),
    body,
    ...seen(live, address),
    ...(replacement && { replacement }),
    ...(afterPods && { afterPods }),
  };
}

export function waitStep(address: Address, until: WaitStep["until"], reason: string, uid?: string): UnorderedStep {
  return { action: "wait", ...stepBase(`wait-${until}`, address, reason), until, ...(uid && { uid }) };
}

export function waitForPodsStep(
  address: Address,

  pods: Labels,
  reason: string,
): UnorderedStep {
  return { action: "wait", ...stepBase("wait-stopped", address, reason), until: "stopped", pods };
}

export function verifyStep(
  subject: Address,
  scope: Scope,
  accounted: VerifyStep["accounted"],
  reason: string,
): UnorderedStep {
  return { action: "verify", ...stepBase("verify", subject, reason), scope, accounted };
}

/** Confirms from the server that one object is as the snapshot showed it, or absent. */
export function verifyObject(address: Address, live: ApiObject | undefined, reason: string): UnorderedStep {
  const accounted =
    live === undefined ? [] : [{ name: live.metadata.name, resourceVersion: live.metadata.resourceVersion ?? "" }];
  return verifyStep(address, address.target, accounted, reason);
}
