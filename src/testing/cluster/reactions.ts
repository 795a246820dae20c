import { describe, refOf } from "../../model/ref.js";
import { clientOf, RefusedError } from "./client.js";
import { BUILTIN } from "./controllers/index.js";
import type { Reaction, Server } from "./server.js";
import { erase, scan } from "./sorted-map.js";
import type { ClusterOptions, Controller } from "./types.js";

/** How often one object may set off one controller while the cluster settles, before that counts as a loop. */
const MOST_ROUNDS = 1000;

/** The built-in controllers that the options leave in, and the caller's. */
export function controllersFor(
  server: () => Server,
  { without = [], controllers = [], delaysMs }: ClusterOptions,
): Controller[] {
  const builtin = BUILTIN.filter(({ name }) => without !== "all" && !without.includes(name)).map(
    ({ name, watches, react }): Controller => ({
      name,
      watches,
      react: (change) => {
        try {
          react(change, clientOf(server(), "kube-controller-manager"), server());
        } catch (error) {
          // A real controller logs a refusal and carries on.
          if (!(error instanceof RefusedError)) throw error;
        }
      },
    }),
  );
  const all = [...builtin, ...controllers];
  const names = all.map(({ name }) => name);
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated !== undefined)
    throw new Error(`Two controllers are called "${repeated}". Rename one, or list the built-in one in \`without\`.`);
  if (delaysMs === undefined) return all;
  const stray = Object.keys(delaysMs).find((name) => !names.includes(name));
  if (stray !== undefined) throw new Error(`delaysMs names "${stray}", but the controllers are: ${names.join(", ")}.`);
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
    if (count > MOST_ROUNDS) throw new Error(`The cluster does not settle: the controller ${what}.`);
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
