import type { Reply, Request, Send } from "../../model/send.js";
import { atTime } from "./agenda.js";
import { clientOf } from "./client.js";
import { Lister } from "./listing.js";
import { dataIn } from "./node/volumes.js";
import { due, serverFor, settle, settleUntil, step } from "./reactions.js";
import { route } from "./router.js";
import { freshState, load } from "./seed.js";
import { Server } from "./server.js";
import type { Cluster, ClusterOptions, Exchange } from "./types.js";
import { openWatch } from "./watching.js";

/** A deterministic API server and its controllers, in memory. It starts with `default` and `kube-system`. */
export function createCluster(options: ClusterOptions = {}): Cluster {
  const server = serverFor(freshState(), options);
  if (options.objects !== undefined) load(server, options.objects);
  return clusterOn(server, options);
}

const asSend =
  (handle: (request: Request) => Reply): Send =>
  async (request) => {
    request.signal?.throwIfAborted();
    return handle(request);
  };

function clusterOn(server: Server, options: ClusterOptions): Cluster {
  const lister = new Lister();
  const log: Exchange[] = [];
  const automatic = options.settle !== "manual";
  const afterRequest = (): void => (automatic ? settle(server) : undefined);

  const answer = (from: Server, request: Request): Reply => {
    const routed = route(from, lister, request);
    const reply = { ...routed, headers: { ...routed.headers, date: new Date(server.state.clockMs).toUTCString() } };
    if (options.log !== false) log.push({ request, reply });
    afterRequest();
    return reply;
  };
  const handle = (request: Request): Reply => answer(server, request);

  const client = clientOf(server, "test", afterRequest);

  return {
    ...client,
    dataOf: (target) => {
      const claim = client.get(target);
      return claim && dataIn(server.storage, claim);
    },
    send: Object.assign(asSend(handle), { stream: async (request: Request) => openWatch(server, request) }),
    handle,
    log,
    advance: (ms) => {
      if (!Number.isFinite(ms) || ms < 0)
        throw new RangeError(`The clock cannot advance by ${ms} ms. To go back, use rewind.`);
      const clockMs = server.state.clockMs + Math.ceil(ms);
      if (automatic) settleUntil(server, clockMs);
      else server.state = atTime(server.state, clockMs);
      server.announce();
    },
    pending: () => [...new Set(Array.from(due(server), ({ value }) => value.controller))],
    step: (controller) => step(server, controller) !== undefined,
    settle: () => settle(server),
    checkpoint: () => server.state,
    rewind: (checkpoint) => {
      server.state = checkpoint;
      server.announce();
    },
    fork: (checkpoint = server.state) => clusterOn(serverFor(checkpoint, options), options),
    sendAt: (checkpoint) => {
      const frozen = new Server(checkpoint, [], []);
      return asSend((request) => answer(request.method === "GET" ? frozen : server, request));
    },
    compact: () => {
      lister.compact();
      server.state = { ...server.state, history: { since: server.state.revision, latest: undefined } };
    },
  };
}
