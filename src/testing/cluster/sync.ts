// What the controllers with a work queue share: their view of the cluster, and how they report status.
import { withMetadata } from "../../model/json/copy.js";
import { equal, listAt, objectAt, stringAt, type Json, type JsonObject } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import { identityOf } from "../../model/ref.js";
import { lookup } from "../../model/sorted-map.js";
import { timestamp } from "../../model/time.js";
import { wireForm } from "./client.js";
import { conditionOf } from "./pod-state.js";
import type { Server } from "./server.js";
import { storageKey } from "./storage.js";
import type { BuiltinController, Client, QueuedController } from "./types.js";

export interface SyncContext {
  readonly client: Client;
  readonly server: Server;
  readonly nowMs: number;
}

/** Acts on one object as it is now. Returns when to look again if nothing changes before, or Infinity. */
export type Sync = (object: ApiObject, context: SyncContext) => number;

export interface QueuedBuiltin extends Omit<QueuedController, "sync"> {
  readonly name: BuiltinController;
  /** The field manager that it writes as. */
  readonly manager: string;
  readonly sync: Sync;
}

/**
 * Sets these fields of the status, and removes those that are undefined. Most writes of a rollout are of this kind, so
 * they go straight to storage: they are not validated, and get no entry in `managedFields`.
 */
export function setStatus(server: Server, target: ApiObject, fields: JsonObject): void {
  const object = lookup(server.storage.objects, storageKey(identityOf(target)));
  if (object === undefined) return;
  const status = wireForm({ ...objectAt(object, "status"), ...fields });
  if (equal(status, object.status)) return;
  server.commit(withMetadata({ ...object, status }, { resourceVersion: server.nextVersion() }), "stored");
}

/** A server leaves most counts out when they are zero. */
export const countOf = (items: readonly unknown[]): number | undefined => items.length || undefined;

/** A condition. Its transition time stays as it is on the object for as long as its status does. */
export function condition(
  object: ApiObject,
  nowMs: number,
  type: string,
  holds: boolean,
  details?: JsonObject,
): JsonObject {
  const [known, status] = [conditionOf(object, type), holds ? "True" : "False"];
  const since = known?.status === status ? known.lastTransitionTime : undefined;
  return { type, status, lastTransitionTime: since ?? timestamp(nowMs), ...details };
}

/** The object's conditions, with those of the given types replaced, added or, if undefined, removed. */
export function conditionsWith(
  object: ApiObject,
  changes: Readonly<Record<string, JsonObject | undefined>>,
): readonly Json[] | undefined {
  const byType = new Map(listAt(object, "status", "conditions").map((each) => [stringAt(each, "type"), each]));
  for (const [type, changed] of Object.entries(changes)) {
    if (changed === undefined) byType.delete(type);
    else byType.set(type, changed);
  }
  return byType.size === 0 ? undefined : [...byType.values()];
}
