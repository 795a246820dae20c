// Somebody else's finalizer, and the controller that takes its time over it.
import { isTerminating, type ApiObject } from "../../model/object.js";
import { dropFinalizer } from "../cluster/controllers/builtin.js";
import type { Client, Controller } from "../cluster/types.js";
import { OTHER_MANAGER } from "./drift.js";

const FINALIZER = "somebody-else.example/clean-up";

export function hasForeignFinalizer({ metadata }: ApiObject): boolean {
  return metadata.finalizers?.includes(FINALIZER) === true;
}

export function addFinalizer(client: Client, object: ApiObject): void {
  const finalizers = [...new Set([...(object.metadata.finalizers ?? []), FINALIZER])];
  client.patch(object, { metadata: { finalizers } }, { manager: OTHER_MANAGER });
}

export const slowFinalizer: Controller = {
  name: OTHER_MANAGER,
  delayMs: 45_000,
  watches: ({ after }) => after !== undefined && isTerminating(after) && hasForeignFinalizer(after),
  react: ({ object }, client) => {
    if (client.get(object)?.metadata.uid === object.metadata.uid) dropFinalizer(client, object, FINALIZER);
  },
};
