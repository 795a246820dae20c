import https from "node:https";
import type { KubeConfig } from "@kubernetes/client-node";
import type { Either } from "fp-ts/lib/Either.js";
import { explainErrors, explainOutcome, ownersFor, withEvent, withInterests, withList } from "kubeplan";
import type { InputErrors, Outcome, Snapshot } from "kubeplan";
import { fromKubeConfig, reconcile } from "kubeplan/run";
import { startInformer, type Handlers } from "./informer.js";
import { BLANK_CACHE, WATCHES } from "./needs.js";
import { WorkQueue } from "./queue.js";
import { render, SITE, type Site } from "../../../examples/operator/site.js";

export async function startController(config: KubeConfig): Promise<void> {
  const send = fromKubeConfig(config, https);
  const queue = new WorkQueue();
  const outcomes = new Map<string, Outcome>();
  let cache = BLANK_CACHE;
  const update = (next: Either<InputErrors, Snapshot>): void => {
    if (next._tag === "Right") cache = next.right;
    else console.error(explainErrors(next.left));
  };

  const handlers: Handlers = {
    onList: (list, watch) => update(withList(cache, watch, list)),
    onEvent: (event, watch) => {
      for (const owner of ownersFor(cache, SITE, event, watch)) queue.add(owner);
      update(withEvent(cache, event, watch));
    },
  };
  const informers = await Promise.all(WATCHES.map((watch) => startInformer<Site>(config, watch, handlers)));
  const sites = informers[WATCHES.findIndex(({ kind }) => kind === SITE.kind)];

  queue.start(4, async ({ name, namespace }, key) => {
    const site = sites?.get(name, namespace);
    if (site === undefined) {
      outcomes.delete(key);
      return undefined;
    }
    // A site that is being deleted takes the same path: the plan is then its teardown.
    const desired = render(site);
    update(withInterests(cache, desired));
    const outcome = await reconcile(desired, send, { snapshot: cache, previous: outcomes.get(key) });
    outcomes.set(key, outcome);
    console.log(`${key}: ${outcome.state}, ${outcome.writes.length} written`);
    if (outcome.state === "blocked" || outcome.state === "invalid") console.error(explainOutcome(outcome));
    return outcome.requeueAfterMs;
  });
}
