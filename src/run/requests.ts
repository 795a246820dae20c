// The HTTP form of each thing that kubeplan asks of the server.
import { escapeUnit } from "../explain/printable.js";
import type { JsonObject } from "../model/json/json.js";
import type { ApiObject } from "../model/object.js";
import { formatSelector, type Ref, refOf, type Scope } from "../model/ref.js";
import type { Request } from "../model/send.js";
import type { WriteStep } from "../model/step.js";
import type { Listed } from "../snapshot/coverage.js";

const ACCEPT = { accept: "application/json" };

export function rootOf(apiVersion: string): string {
  return `${apiVersion.includes("/") ? "/apis" : "/api"}/${apiVersion}`;
}

function collectionPath({ apiVersion, namespace }: Scope, resource: string): string {
  return `${rootOf(apiVersion)}${namespace ? `/namespaces/${encodeURIComponent(namespace)}` : ""}/${encodeURIComponent(resource)}`;
}

function objectPath(target: Ref, resource: string): string {
  return `${collectionPath(target, resource)}/${encodeURIComponent(target.name)}`;
}

function query(parameters: Readonly<Record<string, string | undefined>>): string {
  const given = Object.entries(parameters).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return given.length === 0 ? "" : `?${new URLSearchParams(given).toString()}`;
}

export function getPath(path: string): Request {
  return { method: "GET", path, headers: { ...ACCEPT } };
}

export function getRequest(target: Ref, resource: string): Request {
  return getPath(objectPath(target, resource));
}

function selectors({ name, matchLabels = {}, labelKeys = [] }: Listed): Record<string, string | undefined> {
  const labelSelector = [formatSelector(matchLabels), ...labelKeys].filter(Boolean).join(",");
  return { labelSelector, fieldSelector: name && `metadata.name=${name.replaceAll(/[\\,=]/g, "\\$&")}` };
}

/** Whether a list or a watch asks for whole objects, or only for their metadata. */
export type Form = "objects" | "metadata";

/** A server that cannot leave out the content sends whole objects. */
function inForm(request: Request, form: Form, kind: string): Request {
  const accept = `application/json;as=${kind};g=meta.k8s.io;v=v1,application/json`;
  return form === "objects" ? request : { ...request, headers: { accept } };
}

export interface PageOptions {
  readonly limit?: number | undefined;
  /** From the page before. */
  readonly token?: string | undefined;
  readonly form?: Form;
}

export function listRequest(scope: Listed, resource: string, { limit, token, form = "objects" }: PageOptions): Request {
  const parameters = { ...selectors(scope), limit: limit?.toString(), continue: token };
  return inForm(getPath(collectionPath(scope, resource) + query(parameters)), form, "PartialObjectMetadataList");
}

export function watchRequest(
  scope: Listed,
  resource: string,
  resourceVersion: string,
  seconds: number,
  form: Form,
): Request {
  const parameters = { watch: "true", allowWatchBookmarks: "true", resourceVersion, timeoutSeconds: String(seconds) };
  const path = collectionPath(scope, resource) + query({ ...selectors(scope), ...parameters });
  return inForm(getPath(path), form, "PartialObjectMetadata");
}

/** For objects that are no part of a set, such as a Lease or an Event. */
export function plainRequest(method: "POST" | "PUT" | "PATCH", object: ApiObject, resource: string): Request {
  const path = (method === "POST" ? collectionPath : objectPath)(refOf(object), resource);
  return withBody(method, path, method === "PATCH" ? "application/merge-patch+json" : "application/json", object);
}

/** The server reads an apply as YAML, which refuses or folds these characters unless they are escaped. */
const NOT_YAML = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

function withBody(method: string, path: string, contentType: string, body: JsonObject): Request {
  const text = JSON.stringify(body).replaceAll(NOT_YAML, escapeUnit);
  return { method, path, headers: { ...ACCEPT, "content-type": contentType }, body: text };
}

export function writeRequest(step: WriteStep, resource: string, body: JsonObject, fieldManager: string): Request {
  const path = objectPath(step.target, resource);
  if (step.action === "delete") return withBody("DELETE", path, "application/json", body);
  const endpoint = step.action === "status" || (step.action === "patch" && step.subresource) ? `${path}/status` : path;
  // The server would drop a misspelt field from an entry, which then never looks present and is added again and again.
  const fieldValidation = step.action === "patch" && step.purpose === "contribute" ? "Strict" : undefined;
  if (step.action === "patch")
    return withBody("PATCH", endpoint + query({ fieldManager, fieldValidation }), "application/merge-patch+json", body);
  return withBody("PATCH", endpoint + query({ fieldManager, force: "true" }), "application/apply-patch+yaml", body);
}

export function dryPatchRequest(
  verb: "apply" | "patch",
  target: Ref,
  resource: string,
  body: JsonObject,
  fieldManager: string,
): Request {
  const path =
    objectPath(target, resource) + query({ dryRun: "All", fieldManager, force: verb === "apply" ? "true" : undefined });
  return withBody("PATCH", path, `application/${verb === "apply" ? "apply-patch+yaml" : "merge-patch+json"}`, body);
}

/** A create is validated before its name is checked, so while the old object exists, 409 means "valid". */
export function dryRunRequest(target: Ref, resource: string, body: JsonObject, fieldManager: string): Request {
  const parameters = { dryRun: "All", fieldManager, fieldValidation: "Strict" };
  return withBody("POST", collectionPath(target, resource) + query(parameters), "application/json", body);
}
