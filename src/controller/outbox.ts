// Events are sent one at a time, apart from the passes, so a store that is slow or down holds up nothing.
import { numberAt, parseJson } from "../model/json/json.js";
import type { ApiObject } from "../model/object.js";
import type { Outcome } from "../model/outcome.js";
import { shortened } from "../model/redact.js";
import { erase, insert, lookup } from "../model/sorted-map.js";
import { exchange } from "../run/exchange.js";
import type { Machine } from "../run/machine.js";
import { failureOf, isSuccess } from "../run/replies.js";
import { plainRequest } from "../run/requests.js";
import { correlated, type Series } from "./correlator.js";
import { noticesOf } from "./notices.js";
import { inOrder, jitter, type Event, type Next, type PassReport } from "./protocol.js";
import { withEntry } from "./queue.js";
import { mayWork, type State } from "./state.js";

/** Later Events are dropped. */
const MOST_WAITING = 1000;
const TRIES = 12;
const RETRY_MS = 10_000;

type Recorded = Extract<Event, { type: "recorded" }>;

export function withNotices(
  state: State,
  key: string,
  { owner, outcome }: PassReport,
  previous: Outcome | undefined,
  now: number,
): State {
  const entry = lookup(state.queue.entries, key);
  const notices = state.config.events ? noticesOf(owner, outcome, previous) : [];
  if (entry === undefined || notices.length === 0) return state;
  let [{ told }, { line, tail }] = [entry, state.outbox];
  for (const notice of notices) {
    const { event, told: next } = correlated(told, notice, owner, now);
    told = next;
    if (event && tail - state.outbox.head < MOST_WAITING) line = insert(line, inOrder(tail++), { key, event });
  }
  return { ...state, queue: withEntry(state.queue, key, { ...entry, told }), outbox: { ...state.outbox, line, tail } };
}

function seriesOf({ queue }: State, key: string, { metadata }: ApiObject): Series | undefined {
  return lookup(queue.entries, key)?.told?.series.find(({ name }) => name === metadata.name);
}

export function sendEvents(state: State, now: number): Next<State> {
  const { outbox } = state;
  const first = outbox.isBusy || outbox.line === undefined ? undefined : lookup(outbox.line, inOrder(outbox.head));
  if (first === undefined) return [state, []];
  if (!mayWork(state, now))
    return [{ ...state, outbox: { ...outbox, line: undefined, head: outbox.tail, failures: 0 } }, []];
  const { count = first.event.count, isStored = false } = seriesOf(state, first.key, first.event) ?? {};
  return [
    { ...state, outbox: { ...outbox, isBusy: true } },
    [{ do: "record", event: { ...first.event, count }, isStored }],
  ];
}

export function onRecorded(state: State, { count, failure }: Recorded, now: number): Next<State> {
  const { line, head, tail, failures, isDropping } = state.outbox;
  // So that the replicas of many controllers do not all come back to a restarted server at once.
  const pauseMs = failures === 0 ? RETRY_MS * jitter(inOrder(head), now) : RETRY_MS;
  // An error that the server gives may concern one namespace only, and must not hold up the others.
  if (failure?.status === 0 && failures + 1 < TRIES)
    return [
      { ...state, outbox: { ...state.outbox, failures: failures + 1 } },
      [{ do: "timer", name: "events", at: now + pauseMs }],
    ];
  const sent = lookup(line, inOrder(head));
  const outbox = {
    line: erase(line, inOrder(head)),
    head: head + 1,
    tail,
    isBusy: false,
    failures: 0,
    isDropping: failure !== undefined,
  };
  if (failure && !isDropping)
    return [{ ...state, outbox }, [{ do: "log", line: `Events are being dropped: ${failure.message}` }]];
  const entry = sent && lookup(state.queue.entries, sent.key);
  if (sent === undefined || entry?.told === undefined || count === undefined) return [{ ...state, outbox }, []];
  const series = entry.told.series.map((each) =>
    each.name === sent.event.metadata.name ? { ...each, count: Math.max(count, each.count), isStored: true } : each,
  );
  return [
    { ...state, outbox, queue: withEntry(state.queue, sent.key, { ...entry, told: { ...entry.told, series } }) },
    [],
  ];
}

/** It needs no right to read Events. Where an earlier leader has made this one, the reply to a patch gives its count. */
export function* recording(event: ApiObject, isStored: boolean): Machine<Recorded> {
  const { apiVersion, kind, metadata, lastTimestamp, message } = event;
  const patch = (count?: number): ReturnType<typeof exchange> =>
    exchange(plainRequest("PATCH", { apiVersion, kind, metadata, lastTimestamp, message, count }, "events"));
  const ours = numberAt(event, "count") ?? 1;
  let answer = isStored ? yield* patch(ours) : undefined;
  if (answer === undefined || answer.status === 404) answer = yield* exchange(plainRequest("POST", event, "events"));
  if (answer.status === 409) {
    answer = yield* patch();
    if (isSuccess(answer)) answer = yield* patch((numberAt(parseJson(answer.body), "count") ?? 0) + ours);
  }
  if (isSuccess(answer)) return { type: "recorded", count: numberAt(parseJson(answer.body), "count") };
  return { type: "recorded", failure: { status: answer.status, message: shortened(failureOf(answer).message) } };
}
