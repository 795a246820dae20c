// The controller as one pure function. It decides everything, and its driver only carries out the commands.
import { lookup } from "../model/sorted-map.js";
import { compareVersions } from "../snapshot/snapshot.js";
import { onConnection, onInformerTimer } from "./connections.js";
import { answered, attempt, release, type Election } from "./election.js";
import { enqueue } from "./enqueue.js";
import { startAfresh, startWatching, stopWatching } from "./informers.js";
import { onRecorded, sendEvents } from "./outbox.js";
import { onPassed, startPasses } from "./passes.js";
import type { Event, Next, Timer } from "./protocol.js";
import { andThen, mayWork, type State } from "./state.js";
import { grantTurns, tellWaiting } from "./turns.js";

/** How long `stop` lets passes run before it aborts them, and then how long it lets Events be sent. */
const DRAIN_MS = 30_000;
const FLUSH_MS = 1000;

/** What follows every event. A grant queues an owner, and forgetting an owner frees its turn. */
const STAGES = [followLease, startPasses, grantTurns, startPasses, sendEvents, finishStopping];

export function step(state: State, event: Event, now: number): Next<State> {
  if (state.phase === "stopped") return [state, []];
  return STAGES.reduce((last, stage) => andThen(last, (each) => stage(each, now)), handle(state, event, now));
}

function handle(state: State, event: Event, now: number): Next<State> {
  switch (event.type) {
    case "start":
      return inElection(state, (election) => attempt(election, now));
    case "stop":
      return state.phase === "running"
        ? [{ ...state, phase: "draining" }, [{ do: "timer", name: "drain", at: now + DRAIN_MS }]]
        : [state, []];
    case "timer":
      return onTimer(state, event.name, now);
    case "lease":
      return onLease(state, event, now);
    case "passed":
      return onPassed(state, event.key, event.report, now);
    case "stalled":
      return [{ ...state, queue: { ...state.queue, stalled: new Set([...state.queue.stalled, event.key]) } }, []];
    case "recorded":
      return onRecorded(state, event, now);
    default:
      return andThen(onConnection(state, event, now), (each) => tellWaiting(state, each, now));
  }
}

function inElection(state: State, act: (election: Election) => Next<Election>): Next<State> {
  if (state.election === undefined) return [state, []];
  const [election, commands] = act(state.election);
  return [{ ...state, election }, commands];
}

/** The Lease is written every few seconds, so its resourceVersion tells at no cost how far the store has come. */
function onLease(state: State, event: Extract<Event, { type: "lease" }>, now: number): Next<State> {
  const before = state.election?.lease;
  return andThen(
    inElection(state, (election) => answered(election, event, now)),
    (each) => {
      const { lease, isFresh } = each.election as Election;
      if (before && lease && compareVersions(lease, before) < 0) return startAfresh(each, "the Lease", now);
      const resourceVersion = isFresh ? lease?.metadata.resourceVersion : undefined;
      return [resourceVersion ? { ...each, revision: { resourceVersion, at: now } } : each, []];
    },
  );
}

function onTimer(state: State, name: Timer, now: number): Next<State> {
  const key = name.slice(name.indexOf(" ") + 1);
  if (name.startsWith("informer ")) return onInformerTimer(state, key, now);
  if (name === "drain") return state.phase === "flushing" ? giveUpLease(state, now) : [state, [{ do: "abort-passes" }]];
  if (name === "lease") return inElection(state, (election) => attempt(election, now));
  if (name === "events") return [{ ...state, outbox: { ...state.outbox, isBusy: false } }, []];
  const entry = name.startsWith("owner ") ? lookup(state.queue.entries, key) : undefined;
  return enqueue(state, entry ? [entry.identity] : [], "timer", now);
}

/** A replica that does not lead holds no cache, so the next term starts from a fresh list. */
function followLease(state: State, now: number): Next<State> {
  const shouldWatch = state.phase === "running" && mayWork(state, now);
  if (shouldWatch === state.isWatching)
    return [state, state.queue.running > 0 && !mayWork(state, now) ? [{ do: "abort-passes" }] : []];
  const [next, commands] = shouldWatch ? startWatching(state, now) : stopWatching(state);
  if (state.election === undefined || mayWork(state, now) !== shouldWatch) return [next, commands];
  const line = `${state.election.identity} has ${shouldWatch ? "acquired" : "lost"} the Lease ${state.election.target.name}`;
  return [next, [...(shouldWatch ? [] : [{ do: "abort-passes" } as const]), { do: "log", line }, ...commands]];
}

function finishStopping(state: State, now: number): Next<State> {
  const { phase, queue, outbox, election } = state;
  if (phase === "releasing" && !election?.isBusy) return [{ ...state, phase: "stopped" }, [{ do: "finish" }]];
  if ((phase !== "draining" && phase !== "flushing") || queue.running > 0) return [state, []];
  if (outbox.line === undefined || outbox.failures > 0)
    return andThen(giveUpLease(state, now), (each) => finishStopping(each, now));
  return phase === "draining"
    ? [{ ...state, phase: "flushing" }, [{ do: "timer", name: "drain", at: now + FLUSH_MS }]]
    : [state, []];
}

function giveUpLease(state: State, now: number): Next<State> {
  return inElection({ ...state, phase: "releasing" }, (election) => release(election, now));
}
