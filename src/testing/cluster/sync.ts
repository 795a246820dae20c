// What the controllers with a work queue share: their view of the cluster, and how they report status.
import { equal, listAt, stringAt, type Json, type JsonObject } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import { timestamp } from "../../model/time.js";
import { conditionOf } from "./pod-state.js";
import type { Server } from "./server.js";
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

/** Sets these fields of the status, and removes those that are undefined. Returns the object as it is then. */
export function setStatus(client: Client, object: ApiObject, fields: JsonObject): ApiObject {
  const current = client.get(object) ?? object;
  const status = { ...(current.status as JsonObject | undefined), ...fields };
  return equal(status, current.status) ? current : client.update({ ...current, status }, { subresource: "status" });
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
