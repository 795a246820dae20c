// From a history to the oracles' verdict.
import { snapshot, type Desired } from "kubeplan";
import { reconcile, type Outcome } from "kubeplan/run";
import { serverCalls } from "../../../src/testing/arbitraries/stateful/outside.js";
import type { History as Drawn } from "../../property/batches.js";
import { PLAN_OPTIONS } from "../../property/plan-options.js";
import { right } from "../../property/subject.js";
import { History } from "./history.js";
import { WORLD, type Host } from "./host.js";
import type { Reconciler } from "./pass.js";
import { Site } from "./site.js";
import { Tenant } from "./tenant.js";
import { judge, type Verdict } from "./verdict.js";

/** Stands between the render and `reconcile`, where the oracles cannot see it. */
export type Bug = (desired: Desired, run: (desired: Desired) => Promise<Outcome>) => Promise<Outcome>;

export interface Played extends Verdict {
  readonly passes: number;
  /** The objects on which the test expected a controller to act, and none did. */
  readonly stuck: readonly string[];
}

/** No pod stops during a pass, so a long wait for a deletion would be in vain. */
const WAIT_MS = 300;

let tenants = 0;

export async function play(host: Host, { mode, kind, schedule }: Drawn, bug?: Bug): Promise<Played> {
  const tenant = new Tenant(++tenants);
  const reconciler: Reconciler = async (owner, send, cached) => {
    const cache = mode !== "reading" && { snapshot: right(snapshot(cached())) };
    const calls = serverCalls(send, owner, tenant.namespaces[1]);
    const run = (desired: Desired): Promise<Outcome> =>
      reconcile(desired, send, { ...PLAN_OPTIONS, ...cache, calls, waitMs: WAIT_MS });
    return bug ? bug(tenant.render(owner), run) : run(tenant.render(owner));
  };
  const site = new Site(host, tenant);
  const history = new History(site, kind === "Tenant" ? "App" : kind, reconciler);
  await history.play(schedule).finally(() => site.close());
  tenant.skippedMs = 0;
  const verdict = judge(site.journal, host.shared, { options: WORLD.cluster!, render: tenant.render });
  return { ...verdict, passes: history.passes, stuck: [...site.stuck] };
}
