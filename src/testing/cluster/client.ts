import type { Refusal, Write } from "../../apiserver/index.js";
import { isRefusal, refuse } from "../../apiserver/refusal.js";
import { asRead } from "../../apiserver/service.js";
import { stringAt, type JsonObject } from "../../model/json/json.js";
import { hasLabels, type ApiObject, type KubeObject } from "../../model/object.js";
import { groupOf, type Ref, type Scope } from "../../model/ref.js";
import type { Target } from "./addressing.js";
import { kindNamed } from "./catalog.js";
import { served, type Server } from "./server.js";
import { find, indexKey, prefixOf, select } from "./storage.js";
import type { Client, WriteOptions } from "./types.js";

/** What a `Client` throws when the server refuses a write. */
export class RefusedError extends Error {
  override readonly name = "RefusedError";
  readonly status: number;
  readonly reason: string;

  constructor({ status, reason, message }: Refusal) {
    super(`${status} ${message}`);
    this.status = status;
    this.reason = reason;
  }
}

export function unlessRefused<T>(write: () => T): T | undefined {
  try {
    return write();
  } catch (error) {
    if (error instanceof RefusedError) return undefined;
    throw error;
  }
}

/** A copy in wire form, so that the caller may go on changing what it passed. */
export const wireForm = (value: object): JsonObject => JSON.parse(JSON.stringify(value)) as JsonObject;

function refTo(target: Ref | KubeObject): Required<Ref> {
  const object = target as JsonObject;
  const named = object.metadata ?? object;
  return {
    apiVersion: stringAt(object, "apiVersion") ?? "",
    kind: stringAt(object, "kind") ?? "",
    namespace: stringAt(named, "namespace") ?? "default",
    name: stringAt(named, "name") ?? "",
  };
}

/** `afterWrite` runs after each write that the server accepts. */
export function clientOf(server: Server, defaultManager: string, afterWrite?: () => void): Client {
  const locate = (target: Ref | KubeObject): Target | undefined => {
    const { apiVersion, kind: kindName, namespace, name } = refTo(target);
    const kind = kindNamed(server.storage, apiVersion, kindName);
    return kind && { kind, namespace: kind.namespaced ? namespace : "", name };
  };

  const send = (target: Ref | KubeObject, request: Write): ApiObject => {
    const located = locate(target);
    const unknown = (): Refusal => refuse(404, "NotFound", `${target.kind} is not served in ${target.apiVersion}`);
    const result = located === undefined ? unknown() : server.write(located, request);
    if (result.outcome === "refused") throw new RefusedError(result);
    afterWrite?.();
    return asRead(result.object);
  };

  const as = (options: WriteOptions | undefined): { manager: string; subresource?: "status" } => ({
    manager: options?.manager ?? defaultManager,
    subresource: options?.subresource,
  });

  /** Where the version asked for cannot be served, a test still sees what is stored. */
  const shown = (object: ApiObject, apiVersion: string): ApiObject => {
    const kind = kindNamed(server.storage, apiVersion, object.kind);
    const converted = kind && served(object, kind);
    return converted === undefined || isRefusal(converted) ? object : asRead(converted);
  };

  const get: Client["get"] = (target) => {
    const { apiVersion, kind, namespace, name } = refTo(target);
    const groupKind = { group: groupOf(apiVersion), kind };
    const object = find(server.storage, groupKind, name, namespace) ?? find(server.storage, groupKind, name);
    return object && shown(object, apiVersion);
  };

  const list = ({ apiVersion, kind, namespace, name, matchLabels = {} }: Scope): ApiObject[] => {
    const [label] = Object.entries(matchLabels);
    const prefix = prefixOf({ group: groupOf(apiVersion), kind }, namespace);
    return [...select(server.storage, prefix, label && indexKey.label(...label))]
      .filter(({ metadata }) => (name ?? metadata.name) === metadata.name && hasLabels(metadata.labels, matchLabels))
      .map((object) => shown(object, apiVersion));
  };

  return {
    now: () => server.now(),
    get,
    list: (scope) => (scope === undefined ? [...select(server.storage, "")] : list(scope)),
    create: (object, options) => send(object, { verb: "create", body: wireForm(object), ...as(options) }),
    update: (object, options) => send(object, { verb: "update", body: wireForm(object), ...as(options) }),
    apply: (object, options) =>
      send(object, { verb: "apply", body: wireForm(object), force: options?.force ?? true, ...as(options) }),
    patch: (target, patch, options) => send(target, { verb: "merge-patch", body: wireForm(patch), ...as(options) }),
    delete: (target, options = {}) => {
      if (get(target) !== undefined) send(target, { verb: "delete", options });
    },
  };
}
