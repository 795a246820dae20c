// What a controller goes by when it hands out the turns of `maxRestarting`.
import { RESTART_TURN } from "../model/format.js";
import type { ApiObject } from "../model/object.js";
import type { Outcome } from "../model/outcome.js";

/** Whether the owner counts towards the limit. One that is being deleted does, since its pods may still be down. */
export function hasTurn(owner: ApiObject): boolean {
  return owner.metadata.annotations?.[RESTART_TURN] !== undefined;
}

/** Whether a pass with the turn `granted` would restart pods. */
export function awaitsTurn({ problems }: Outcome): boolean {
  return problems.some(({ code }) => code === "awaiting-turn");
}

/** Whether the running code has done all it wants for the owner. Any later restart then has another cause than new code. */
export function isUpToDate({ state, unready }: Outcome): boolean {
  return state === "converged" && unready?.length === 0;
}
