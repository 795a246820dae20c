import { isTerminating, type ApiObject } from "../../../model/object.js";
import { groupOf } from "../../../model/ref.js";
import type { Server } from "../server.js";
import type { BuiltinController, Client, StoredChange, TimedController } from "../types.js";

/** Unlike a caller's controller, a built-in one may read the server's index. */
export interface Builtin extends Omit<TimedController, "react"> {
  readonly name: BuiltinController | "workload-start" | "job-ttl" | "stateful-pods";
  readonly react: (change: StoredChange, client: Client, server: Server) => void;
}

export function is(object: ApiObject, kind: string, group = ""): boolean {
  return object.kind === kind && groupOf(object.apiVersion) === group;
}

/** The object as it is now, unless it is gone or going. */
export function alive(client: Client, target: Parameters<Client["get"]>[0]): ApiObject | undefined {
  const object = client.get(target);
  return object === undefined || isTerminating(object) ? undefined : object;
}

export function dropFinalizer(client: Client, object: ApiObject, finalizer: string): void {
  const finalizers = client.get(object)?.metadata.finalizers ?? [];
  if (!finalizers.includes(finalizer)) return;
  client.patch(object, { metadata: { finalizers: finalizers.filter((each) => each !== finalizer) } });
}
