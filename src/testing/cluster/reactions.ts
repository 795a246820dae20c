import { describe, refOf } from "../../model/ref.js";
import { scan } from "../../model/sorted-map.js";
import { atTime, nextDueMs, withoutReaction, withReaction, type Reaction } from "./agenda.js";
import { clientOf, unlessRefused } from "./client.js";
import type { Builtin } from "./controllers/builtin.js";
import * as builtins from "./controllers/index.js";
import { withPods } from "./controllers/pods.js";
import { kubelet } from "./node/kubelet.js";
import { volumes } from "./node/volumes.js";
import { Server, type State } from "./server.js";
import type { QueuedBuiltin } from "./sync.js";
import type { ClusterOptions, Controller, PodOptions, QueuedController } from "./types.js";
import { workloadControllers } from "./workloads/index.js";

const BUILTIN = Object.values(builtins);

/** How often one object may set off one controller while the cluster settles, before that counts as a loop. */
const MAX_ROUNDS = 1000;

export function serverFor(state: State, options: ClusterOptions): Server {
  const controllers = controllersFor(() => server, options);
  const server: Server = new Server(
    state,
    controllers,
    options.admission ?? [],
    options.pods?.model === "full",
    options.pods?.countsTerminating,
  );
  return server;
}

function checkPodOptions({ model = "simple", startMs, stopMs, expansion }: PodOptions): void {
  if (model !== "simple" && model !== "full")
    throw new Error(`pods.model is "simple" or "full", not "${String(model)}".`);
  if (model === "simple" && (stopMs ?? expansion) !== undefined)
    throw new Error('pods.stopMs and pods.expansion have an effect only with model: "full".');
  for (const [name, ms = 0] of Object.entries({ startMs, stopMs }))
    if (!(ms >= 0)) throw new RangeError(`pods.${name} must be 0 or more, not ${ms}.`);
}

function builtinsFor(pods: PodOptions | undefined): (Builtin | QueuedBuiltin)[] {
  if (pods === undefined) return BUILTIN;
  checkPodOptions(pods);
  const others = BUILTIN.filter((each) => each !== builtins.workloads);
  const succeeds = (): "succeeds" => "succeeds";
  const { model, startMs = 10_000, stopMs = Infinity, fate = succeeds, expansion = succeeds } = pods;
  if (model !== "full") return [...others, ...withPods({ startMs, fate })];
  return [
    ...others.filter((each) => each !== builtins.claimBinder),
    workloadControllers,
    kubelet({ startMs, stopMs, fate }),
    volumes({ startMs, expansion }),
  ];
}

/** Gives a built-in controller its client. Like a real one, it carries on after a write is refused. */
function connected(builtin: Builtin | QueuedBuiltin, serverOf: () => Server): Controller | QueuedController {
  if ("react" in builtin) {
    const react: Controller["react"] = (change) =>
      unlessRefused(() => builtin.react(change, clientOf(serverOf(), "kube-controller-manager"), serverOf()));
    return { ...builtin, react };
  }
  const sync: QueuedController["sync"] = (subject) => {
    const server = serverOf();
    const context = { server, client: clientOf(server, builtin.manager), nowMs: server.state.clockMs };
    const object = context.client.get(subject);
    return (object && unlessRefused(() => builtin.sync(object, context))) ?? Infinity;
  };
  return { ...builtin, sync };
}

/** The built-in controllers that the options leave in, and the caller's. */
function controllersFor(server: () => Server, options: ClusterOptions): (Controller | QueuedController)[] {
  const { without = [], controllers = [], delaysMs } = options;
  const builtin = builtinsFor(options.pods)
    .filter(({ name }) => without !== "all" && !(without as readonly string[]).includes(name))
    .map((each) => connected(each, server));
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
    if (only !== undefined && reaction.controller !== only) continue;
    server.state = { ...server.state, ...withoutReaction(server.state, key, reaction) };
    run(server, reaction);
    return reaction;
  }
  return undefined;
}

function run(server: Server, reaction: Reaction): void {
  const { change, subject } = reaction;
  const controller = server.controllers.find(({ name }) => name === reaction.controller);
  if (controller === undefined) return;
  if ("react" in controller) return controller.react(change, clientOf(server, controller.name));
  if (subject === undefined) return;
  const dueMs = Math.ceil(controller.sync(subject));
  if (dueMs === Infinity) return;
  const list = controller.recurs?.(subject) ? "alarms" : "reactions";
  server.state = {
    ...server.state,
    ...withReaction(server.state, { ...reaction, dueMs }, server.state.revision, list),
  };
}

export function settle(server: Server): void {
  if (server.state.reactions === undefined) return;
  const rounds = new Map<string, number>();
  for (let reaction = step(server); reaction !== undefined; reaction = step(server)) {
    const what = `"${reaction.controller}" keeps reacting to ${describe(reaction.subject ?? refOf(reaction.change.object))}`;
    const count = (rounds.get(what) ?? 0) + 1;
    if (count > MAX_ROUNDS) throw new Error(`The cluster does not settle: the controller ${what}.`);
    rounds.set(what, count);
  }
}

/** Moves the clock, stopping to settle wherever a reaction falls due. */
export function settleUntil(server: Server, endMs: number): void {
  do {
    const nextMs = Math.min(nextDueMs(server.state), endMs);
    server.state = atTime(server.state, Math.max(server.state.clockMs, nextMs));
    settle(server);
  } while (server.state.clockMs < endMs);
}
