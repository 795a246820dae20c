import { describe, refOf } from "../../model/ref.js";
import { erase, scan } from "../../model/sorted-map.js";
import { clientOf, unlessRefused } from "./client.js";
import * as builtins from "./controllers/index.js";
import { withPods } from "./controllers/pods.js";
import { Server, type Reaction, type State } from "./server.js";
import type { Client, ClusterOptions, Controller } from "./types.js";

const BUILTIN = Object.values(builtins);

/** How often one object may set off one controller while the cluster settles, before that counts as a loop. */
const MAX_ROUNDS = 1000;

export function serverFor(state: State, options: ClusterOptions): Server {
  const controllers = controllersFor(() => server, options);
  const server: Server = new Server(state, controllers, options.admission ?? []);
  return server;
}

/** The built-in controllers that the options leave in, and the caller's. */
function controllersFor(server: () => Server, options: ClusterOptions): Controller[] {
  const { without = [], controllers = [], delaysMs } = options;
  const client = (): Client => clientOf(server(), "kube-controller-manager");
  const simulated =
    options.pods === undefined
      ? BUILTIN
      : [...BUILTIN.filter((each) => each !== builtins.workloads), ...withPods(options.pods)];
  const builtin = simulated
    .filter(({ name }) => without !== "all" && !(without as readonly string[]).includes(name))
    // A real controller logs a refusal and carries on.
    .map((each): Controller => ({
      ...each,
      react: (change) => unlessRefused(() => each.react(change, client(), server())),
    }));
  const all = [...builtin, ...controllers];
  const names = all.map(({ name }) => name);
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated !== undefined)
    throw new Error(`Two controllers are called "${repeated}". Rename one, or list the built-in one in \`without\`.`);
  if (delaysMs === undefined) return all;
  const unknown = Object.keys(delaysMs).find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw new Error(`delaysMs names "${unknown}", but the controllers are: ${names.join(", ")}.`);
  return all.map((controller) => ({ ...controller, delayMs: delaysMs[controller.name] ?? controller.delayMs }));
}

export function* due({ state }: Server): Generator<{ key: string; value: Reaction }, undefined> {
  for (const entry of scan(state.reactions)) {
    if (entry.value.dueMs > state.clockMs) return;
    yield entry;
  }
}

/** Runs the oldest reaction that is due, and returns it. */
export function step(server: Server, only?: string): Reaction | undefined {
  for (const { key, value: reaction } of due(server)) {
    const { controller, change } = reaction;
    if (only !== undefined && controller !== only) continue;
    server.state = { ...server.state, reactions: erase(server.state.reactions, key) };
    server.controllers.find(({ name }) => name === controller)?.react(change, clientOf(server, controller));
    return reaction;
  }
  return undefined;
}

export function settle(server: Server): void {
  if (server.state.reactions === undefined) return;
  const rounds = new Map<string, number>();
  for (let reaction = step(server); reaction !== undefined; reaction = step(server)) {
    const what = `"${reaction.controller}" keeps reacting to ${describe(refOf(reaction.change.object))}`;
    const count = (rounds.get(what) ?? 0) + 1;
    if (count > MAX_ROUNDS) throw new Error(`The cluster does not settle: the controller ${what}.`);
    rounds.set(what, count);
  }
}

/** Moves the clock, stopping to settle wherever a reaction falls due. */
export function settleUntil(server: Server, endMs: number): void {
  do {
    const nextMs = scan(server.state.reactions).next().value?.value.dueMs ?? endMs;
    server.state = { ...server.state, clockMs: Math.max(server.state.clockMs, Math.min(nextMs, endMs)) };
    settle(server);
  } while (server.state.clockMs < endMs);
}
