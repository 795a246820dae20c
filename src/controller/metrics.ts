// The metrics, under controller-runtime's names and labels. Each kind of owner counts as one of its controllers.
import { formatGroupKind, groupOf, type GroupKind } from "../model/ref.js";
import { scan } from "../model/sorted-map.js";
import type { Histogram, KindMeter, Meter } from "./meter.js";
import { isFromList, isRunning, type Entry } from "./queue.js";
import { mayWork, type State } from "./state.js";
import { keysOf, turnsInUse } from "./turns.js";
import type { Metric } from "./types.js";

type Value = Metric["values"][number];

/** What is known of one kind of owner. */
interface Controller {
  readonly name: string;
  readonly key: string;
  readonly meter: KindMeter;
  readonly due: readonly Entry[];
  /** How long each of its passes has been running. */
  readonly seconds: readonly number[];
}

/** controller-runtime's priorities for an event, and for an object that only a list has shown. */
const [USUAL, LOW] = ["0", "-100"];

export function metricsOf(state: State, meter: Meter, now: number): Metric[] {
  const { queue, config, election, turns } = state;
  const controllers = controllersOf(state, meter, now);
  const perKind =
    (prefix: string, labelsOf: (name: string) => Value["labels"]) =>
    (
      type: Metric["type"],
      suffix: string,
      help: string,
      read: (each: Controller, name: string) => number | Value[],
    ): Metric => {
      const values = controllers.flatMap((each) => {
        const found = read(each, prefix + suffix);
        const all = typeof found === "number" ? [{ labels: {}, value: found }] : found;
        return all.map((value) => ({ ...value, labels: { ...labelsOf(each.name), ...value.labels } }));
      });
      return family(type, prefix + suffix, help, values);
    };
  const runtime = perKind("controller_runtime_", (controller) => ({ controller }));
  const workqueue = perKind("workqueue_", (name) => ({ controller: name, name }));
  const own = perKind("kubeplan_", (controller) => ({ controller }));
  const ofLease = (value = 0): Value[] => (election ? [{ labels: { name: election.target.name }, value }] : []);
  const countIn = (keys: Iterable<string>) => (each: Controller) =>
    [...keys].filter((key) => key.startsWith(`${each.key}/`)).length;
  return [
    runtime("counter", "reconcile_total", "Passes, by result.", ({ meter: { results } }) =>
      Object.entries(results).map(([result, value]) => ({ labels: { result }, value })),
    ),
    runtime(
      "counter",
      "reconcile_errors_total",
      "Passes that ended as retry, blocked or invalid.",
      (each) => each.meter.results.error,
    ),
    runtime(
      "counter",
      "terminal_reconcile_errors_total",
      "Passes whose spec was invalid.",
      (each) => each.meter.invalid,
    ),
    runtime(
      "counter",
      "reconcile_panics_total",
      "Passes whose render threw or did not return.",
      (each) => each.meter.thrown,
    ),
    runtime("histogram", "reconcile_time_seconds", "How long a pass takes.", (each, name) =>
      seriesOf(each.meter.passTime, name),
    ),
    runtime(
      "gauge",
      "max_concurrent_reconciles",
      "Passes that may run at once, of all kinds together.",
      () => config.workers,
    ),
    runtime("gauge", "active_workers", "Passes that are running.", ({ seconds }) => seconds.length),
    workqueue("gauge", "depth", "Owners that wait for a worker.", ({ due }) =>
      [USUAL, LOW].map((priority) => ({
        labels: { priority },
        value: due.filter((each) => isFromList(each) === (priority === LOW)).length,
      })),
    ),
    workqueue("counter", "adds_total", "Times that an owner was queued.", ({ key }) => queue.adds[key] ?? 0),
    workqueue(
      "counter",
      "retries_total",
      "Times that an owner was queued for later.",
      ({ meter: { results } }) => results.error + results.requeue_after,
    ),
    workqueue("histogram", "queue_duration_seconds", "How long an owner waits for a worker.", (each, name) =>
      seriesOf(each.meter.queueTime, name),
    ),
    workqueue("histogram", "work_duration_seconds", "How long a pass takes.", (each, name) =>
      seriesOf(each.meter.workTime, name),
    ),
    workqueue("gauge", "unfinished_work_seconds", "How long the running passes have run, together.", ({ seconds }) =>
      seconds.reduce((sum, each) => sum + each, 0),
    ),
    workqueue(
      "gauge",
      "longest_running_processor_seconds",
      "How long the oldest running pass has run.",
      ({ seconds }) => Math.max(0, ...seconds),
    ),
    own("gauge", "owners_restarting", "Owners that have a turn of maxRestarting.", countIn(turnsInUse(turns))),
    own("gauge", "owners_awaiting_turn", "Owners whose restart waits for a turn.", countIn(keysOf(turns.waiting))),
    family(
      "gauge",
      "leader_election_master_status",
      "1 while this replica holds the Lease.",
      ofLease(Number(mayWork(state, now))),
    ),
    family(
      "counter",
      "leader_election_slowpath_total",
      "Renewals that needed a read first.",
      ofLease(election?.slowRenewals),
    ),
    family(
      "counter",
      "rest_client_requests_total",
      "Requests to the API server, by status and method.",
      [...meter.requests.values()].map(({ code, method, count }) => ({ labels: { code, method }, value: count })),
    ),
  ];
}

function family(type: Metric["type"], name: string, help: string, values: Value[]): Metric {
  return { name, help, type, aggregator: "sum", values };
}

function seriesOf({ buckets, sum, count }: Histogram, name: string): Value[] {
  return [
    ...buckets.map(({ bound, count: value }) => ({
      metricName: `${name}_bucket`,
      labels: { le: bound === Infinity ? "+Inf" : bound },
      value,
    })),
    { metricName: `${name}_sum`, labels: {}, value: sum },
    { metricName: `${name}_count`, labels: {}, value: count },
  ];
}

function controllersOf({ config, queue }: State, meter: Meter, now: number): Controller[] {
  const all = config.kinds.map(({ kind: { apiVersion, kind } }): GroupKind => ({ group: groupOf(apiVersion), kind }));
  const kinds = new Map(all.map((each) => [formatGroupKind(each), each]));
  const busy = Array.from(scan(queue.entries), ({ value }) => value).filter(
    (each) => each.phase === "due" || isRunning(each),
  );
  return [...kinds].map(([key, groupKind]) => {
    const isAmbiguous = [...kinds.values()].filter(({ kind }) => kind === groupKind.kind).length > 1;
    const entries = busy.filter(({ identity }) => formatGroupKind(identity) === key);
    return {
      name: (isAmbiguous ? key : groupKind.kind).toLowerCase(),
      key,
      meter: meter.ofKind(groupKind),
      due: entries.filter(({ phase }) => phase === "due"),
      seconds: entries.filter(isRunning).map(({ since }) => (now - since) / 1000),
    };
  });
}
