// Health and metrics, as read from the state.
import type { Outcome } from "../model/outcome.js";
import { scan } from "../model/sorted-map.js";
import { hasListedOwners } from "./informers.js";
import { mayWork } from "./machine.js";
import type { State } from "./state.js";
import type { Health, Metric } from "./types.js";

const BUCKETS_S = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, Infinity];

/** The passes so far. */
export interface Tally {
  readonly results: Readonly<Record<"success" | "error" | "requeue" | "requeue_after", number>>;
  readonly buckets: readonly number[];
  readonly seconds: number;
}

export const NO_PASSES: Tally = {
  results: { success: 0, error: 0, requeue: 0, requeue_after: 0 },
  buckets: BUCKETS_S.map(() => 0),
  seconds: 0,
};

export function withPass({ results, buckets, seconds }: Tally, { state, requeueAfterMs }: Outcome, ms: number): Tally {
  const result =
    state === "retry" || state === "invalid" ? "error" : requeueAfterMs === undefined ? "success" : "requeue_after";
  return {
    results: { ...results, [result]: results[result] + 1 },
    buckets: buckets.map((count, index) => count + Number(ms / 1000 <= (BUCKETS_S[index] ?? 0))),
    seconds: seconds + ms / 1000,
  };
}

export function healthOf(state: State, now: number): Health {
  const { election, informers, phase } = state;
  const leading = mayWork(state, now);
  const problems = [election?.failure ?? [], ...Array.from(scan(informers), ({ value }) => value.problem ?? [])].flat();
  const isStandingBy = election?.lease !== undefined && election.failure === undefined;
  return { ready: phase === "running" && (leading ? hasListedOwners(state) : isStandingBy), leading, problems };
}

export function metricsOf(state: State, { results, buckets, seconds }: Tally, now: number): Metric[] {
  const { queue, config, election } = state;
  const controller = [...new Set(config.kinds.map(({ kind }) => kind.kind.toLowerCase()))].join("-");
  const family = (type: Metric["type"], name: string, help: string, values: Metric["values"]): Metric => ({
    name,
    help,
    type,
    aggregator: "sum",
    values,
  });
  const one = (value: number, more = {}): Metric["values"] => [{ labels: { controller, ...more }, value }];
  const time = "controller_runtime_reconcile_time_seconds";
  const histogram = [
    ...BUCKETS_S.map((limit, index) => ({
      metricName: `${time}_bucket`,
      labels: { controller, le: limit === Infinity ? "+Inf" : limit },
      value: buckets[index] ?? 0,
    })),
    { metricName: `${time}_sum`, labels: { controller }, value: seconds },
    { metricName: `${time}_count`, labels: { controller }, value: buckets.at(-1) ?? 0 },
  ];
  const leader = election ? [{ labels: { name: election.target.name }, value: Number(mayWork(state, now)) }] : [];
  return [
    family(
      "counter",
      "controller_runtime_reconcile_total",
      "Passes, by result.",
      Object.entries(results).flatMap(([result, count]) => one(count, { result })),
    ),
    family(
      "counter",
      "controller_runtime_reconcile_errors_total",
      "Passes that ended as retry or invalid.",
      one(results.error),
    ),
    family("histogram", time, "How long a pass takes.", histogram),
    family(
      "gauge",
      "controller_runtime_max_concurrent_reconciles",
      "Passes that may run at once.",
      one(config.workers),
    ),
    family("gauge", "controller_runtime_active_workers", "Passes that are running.", one(queue.running)),
    family("gauge", "workqueue_depth", "Owners that wait for a worker.", one(queue.depth, { name: controller })),
    family("counter", "workqueue_adds_total", "Times that an owner was queued.", one(queue.adds, { name: controller })),
    family(
      "counter",
      "workqueue_retries_total",
      "Times that an owner was backed off.",
      one(queue.retries, { name: controller }),
    ),
    family("gauge", "leader_election_master_status", "1 while this replica holds the Lease.", leader),
  ];
}
