import { isClash } from "../diff/clash.js";
import { identityOf, keyOf } from "../model/ref.js";
import type { Setback } from "../model/rejection.js";
import { stepId } from "../plan/tasks/step-id.js";
import type { Report } from "./execute.js";

/** A step that has failed is not tried again in the same pass, unless one of these writes may have removed the cause. */
export function failuresAfter(
  earlier: ReadonlyMap<string, Setback>,
  { advanced, replies, writes, failures }: Report,
): ReadonlyMap<string, Setback> {
  const owner = advanced && { key: keyOf(identityOf(advanced)) };
  // The owner's managedFields may be what its status was refused for.
  const mended = owner && replies.has(stepId("fold", owner)) ? stepId("status", owner) : undefined;
  const hasMadeRoom = writes.some(({ action }) => action === "delete");
  const standing = [...earlier].filter(([id, { rejection }]) => id !== mended && !(hasMadeRoom && isClash(rejection)));
  return new Map([...standing, ...failures]);
}
