// What the measures of `reconcile` share, on either cluster.
import type { ApiObject } from "../../src/index.js";
import type { ReconcileOptions, Send } from "../../src/run/index.js";
import { explainOutcome, reconcile } from "./library.js";
import { GROUP } from "../workloads/definitions.js";
import { MANAGER } from "../workloads/workload.js";

export const OWNER_NAME = "main";

export interface Traffic {
  readonly requests: number;
  readonly creates: number;
  readonly writes: number;
}

/** Reads the owner and reconciles it, as a controller would. Throws unless that converges. */
export async function converge(
  objects: readonly ApiObject[],
  send: Send,
  options?: ReconcileOptions,
): Promise<Traffic> {
  let requests = 0;
  const counting: Send = (request) => {
    requests++;
    return send(request);
  };
  const reply = await counting({ method: "GET", path: `/apis/${GROUP}/v1/platforms/${OWNER_NAME}`, headers: {} });
  const outcome = await reconcile(
    { manager: MANAGER, owner: JSON.parse(reply.body) as ApiObject, objects },
    counting,
    options,
  );
  if (outcome.state !== "converged") throw new Error(explainOutcome(outcome).slice(-2000));
  const creates = outcome.writes.filter(({ action }) => action === "create").length;
  return { requests, creates, writes: outcome.writes.length };
}

export function expectInstalled({ creates }: Traffic, size: number): void {
  if (creates !== size) throw new Error(`The first reconcile created ${creates} objects of ${size}`);
}

export function expectQuiet({ writes }: Traffic): void {
  if (writes > 0) throw new Error(`A reconcile with nothing to do made ${writes} writes`);
}
