import { within, withKeys } from "../../model/json/copy.js";
import type { Refusal, Write } from "../../apiserver/index.js";
import { badRequest } from "../../apiserver/refusal.js";
import { isObject, stringAt } from "../../model/json/json.js";
import type { Kind } from "../../model/kinds/kind.js";

/** What a URL names. */
export interface Target {
  readonly kind: Kind;
  /** Empty for a cluster-scoped kind. */
  readonly namespace: string;
  readonly name: string;
}

/** Completes a whole object from its URL, and refuses one that contradicts it. */
export function addressed(request: Write, { kind, namespace, name }: Target): Write | Refusal {
  if (request.verb !== "apply" && request.verb !== "create" && request.verb !== "update") return request;
  const { body } = request;
  const implied = request.verb !== "apply" && !kind.custom;
  for (const key of ["apiVersion", "kind"] as const) {
    if (body[key] === kind[key] || (implied && body[key] === undefined)) continue;
    return badRequest(`the ${key} in the body does not match the expected one (${kind[key]})`);
  }
  const metadata = body.metadata ?? {};
  if (!isObject(metadata)) return badRequest("metadata must be an object");
  if (request.verb === "update" && metadata.name !== name) return wrongName(name);
  if ((stringAt(metadata, "name") ?? name) !== name) return wrongName(name);
  if (kind.namespaced && (stringAt(metadata, "namespace") ?? namespace) !== namespace) {
    return badRequest("the namespace of the provided object does not match the namespace sent on the request");
  }
  const placed = withKeys(metadata, { name, namespace: namespace || undefined });
  return { ...request, body: withKeys(body, { apiVersion: kind.apiVersion, kind: kind.kind, metadata: placed }) };
}

const wrongName = (name: string): Refusal =>
  badRequest(`the name of the object does not match the name on the URL (${name})`);

export function unversioned(request: Write): Write {
  if (request.verb !== "create") return request;
  return {
    ...request,
    body: within(request.body, ["metadata"], (all) => withKeys(all, { resourceVersion: undefined })),
  };
}
