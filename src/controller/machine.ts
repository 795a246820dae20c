// The controller as one pure function. It decides everything, and its driver only carries out the commands.
import { isLoss } from "../model/problem.js";
import { lookup } from "../model/sorted-map.js";
import { sentenceAbout } from "../plan/owner/conditions.js";
import { knowledgeOf, wrap, type Snapshot } from "../snapshot/snapshot.js";
import { answered, attempt, release, type Election } from "./election.js";
import { onConnection, onInformerTimer, startWatching, stopWatching, withNeeds } from "./informers.js";
import type { Command, Event, Next, Timer } from "./protocol.js";
import * as queues from "./queue.js";
import { andThen, enqueue, ownerIn, servedBy, type State } from "./state.js";

/** How long `stop` lets passes run before it aborts them. */
const DRAIN_MS = 30_000;

export function step(state: State, event: Event, now: number): Next<State> {
  if (state.phase === "stopped") return [state, []];
  const stages = [followLease, startPasses, finishStopping];
  return stages.reduce((last, stage) => andThen(last, (each) => stage(each, now)), handle(state, event, now));
}

export function mayWork({ election, phase }: State, now: number): boolean {
  return (phase === "running" || phase === "draining") && (election === undefined || now < election.leadsUntil);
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
      return state.phase === "releasing"
        ? [{ ...state, phase: "stopped" }, [{ do: "finish" }]]
        : inElection(state, (election) => answered(election, event, now));
    case "passed":
      return onPassed(state, event, now);
    default:
      return onConnection(state, event, now);
  }
}

function inElection(state: State, act: (election: Election) => Next<Election>): Next<State> {
  if (state.election === undefined) return [state, []];
  const [election, commands] = act(state.election);
  return [{ ...state, election }, commands];
}

function onTimer(state: State, name: Timer, now: number): Next<State> {
  const key = name.slice(name.indexOf(" ") + 1);
  if (name.startsWith("informer ")) return onInformerTimer(state, key, now);
  if (name === "drain") return [state, [{ do: "abort-passes" }]];
  if (name === "lease") return inElection(state, (election) => attempt(election, now));
  const entry = name.startsWith("owner ") ? lookup(state.queue.entries, key) : undefined;
  return entry === undefined ? [state, []] : enqueue(state, [entry.identity], now, true);
}

function onPassed(state: State, { key, report }: Extract<Event, { type: "passed" }>, now: number): Next<State> {
  const entry = lookup(state.queue.entries, key);
  if (entry === undefined || (entry.phase !== "running" && entry.phase !== "stale")) return [state, []];
  const informed: Next<State> =
    state.isWatching && report.needs ? withNeeds(state, key, report.needs, now) : [state, []];
  return andThen(informed, (each) => {
    const latest = lookup(each.queue.entries, key) ?? entry;
    const watchesMore = latest.informers.some((name) => !entry.informers.includes(name));
    const [queue, commands] = queues.end(each.queue, key, latest, report, watchesMore, now);
    const again = latest.phase === "stale" ? [entry.identity] : [];
    const losses = report.outcome.notes
      .filter(isLoss)
      .map(({ target, cause, remedy }): Command => ({ do: "log", line: `${sentenceAbout(target, cause)} ${remedy}` }));
    return andThen([{ ...each, queue }, [...commands, ...losses]], (ended) => enqueue(ended, again, now));
  });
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

function startPasses(state: State, now: number): Next<State> {
  let result: Next<State> = [state, []];
  for (
    let taken;
    result[0].isWatching && result[0].queue.running < state.config.workers && (taken = queues.next(result[0].queue));
  ) {
    const { queue, key, entry } = taken;
    result = andThen(result, (each) => startPass({ ...each, queue }, key, entry, now));
  }
  return result;
}

function startPass(state: State, key: string, entry: queues.Entry, now: number): Next<State> {
  const owner = ownerIn(state, entry.identity);
  const kindIndex = owner ? servedBy(state.config, owner) : -1;
  if (owner === undefined || kindIndex < 0) {
    const [next, commands] = withNeeds(state, key, undefined, now);
    return [{ ...next, queue: queues.withEntry(next.queue, key, undefined) }, commands];
  }
  const { previous, rendered } = entry;
  const prepared = rendered?.resourceVersion === owner.metadata.resourceVersion ? rendered?.prepared : undefined;
  // A schema that has changed since its discovery may be why the last pass failed.
  const snapshot =
    previous?.state === "blocked" || previous?.state === "invalid" ? withoutKinds(state.cache) : state.cache;
  return [
    { ...state, queue: queues.begin(state.queue, key, entry, queues.versionOf(owner)) },
    [{ do: "pass", key, owner, kindIndex, snapshot, previous, prepared }],
  ];
}

function withoutKinds(cache: Snapshot): Snapshot {
  return wrap({ ...knowledgeOf(cache), kinds: [] });
}

function finishStopping(state: State, now: number): Next<State> {
  if (state.phase !== "draining" || state.queue.running > 0 || state.election?.isBusy) return [state, []];
  const [next, commands] = inElection(state, (election) => release(election, now));
  return commands.length > 0
    ? [{ ...next, phase: "releasing" }, commands]
    : [{ ...next, phase: "stopped" }, [{ do: "finish" }]];
}
