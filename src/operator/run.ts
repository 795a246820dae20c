import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { startController, type RunningController } from "../controller/index.js";
import { messageOf } from "../model/thrown.js";
import { connect, ConnectionError, type Connection } from "./connection/connect.js";
import type { RunFlags } from "./flags.js";
import { log, logOutcome } from "./log.js";
import { ownerKinds, type OperatorOptions } from "./options.js";
import { serveProbes } from "./probes.js";

const SIGNALS = ["SIGTERM", "SIGINT"] as const;

export async function runCommand(operator: OperatorOptions, flags: RunFlags): Promise<number> {
  let controller: RunningController | undefined;
  let onSignal = (_: string): void => {};
  const signalled = new Promise<string>((resolve) => (onSignal = resolve));
  const stopListening = (): void => SIGNALS.forEach((signal) => process.off(signal, onSignal));
  SIGNALS.forEach((signal) => process.on(signal, onSignal));
  // A second signal then ends the process at once.
  void signalled.then(stopListening);
  let closeProbes = (): void => {};
  try {
    const connection = connect(flags);
    const probes = await serveProbes(flags.listen, () => controller);
    closeProbes = probes.close;
    controller = await start(operator, flags, connection, probes.address);
    log("info", "stopping", { signal: await signalled });
    await controller.stop();
    return 0;
  } catch (error) {
    log("error", messageOf(error), error instanceof ConnectionError ? { remedy: error.remedy } : {});
    return 2;
  } finally {
    stopListening();
    closeProbes();
  }
}

async function start(
  operator: OperatorOptions,
  flags: RunFlags,
  connection: Connection,
  listening: string,
): Promise<RunningController> {
  const { name, options, workers, events, onOutcome } = operator;
  const { identity = `${hostname()}_${randomBytes(4).toString("hex")}`, shard, watch } = flags;
  const maxRestarting = flags.maxRestarting ?? operator.maxRestarting ?? 1;
  const lease = { namespace: flags.namespace ?? (await homeOf(name, connection)), name, identity };
  log("info", "starting", { server: connection.server, lease, listening, maxRestarting });
  let controller: RunningController | undefined = undefined;
  const logLine = (line: string): void => log(controller?.health().problems.includes(line) ? "error" : "info", line);
  controller = await startController({
    kinds: ownerKinds(operator),
    send: connection.send,
    lease,
    shard,
    namespaces: watch,
    maxRestarting,
    options,
    workers,
    events,
    log: (line) => logLine(line.replace(/^kubeplan: /, "")),
    onOutcome: (outcome, owner) => (logOutcome(outcome, owner), onOutcome?.(outcome, owner)),
  });
  return controller;
}

/** A process outside the cluster has to compete for the same Lease as the replicas that `manifests` has installed. */
async function homeOf(name: string, { send, context, namespace = "default" }: Connection): Promise<string> {
  if (context === "in-cluster") return namespace;
  const signal = AbortSignal.timeout(10_000);
  const { status } = await send({ method: "GET", path: `/api/v1/namespaces/${name}`, headers: {}, signal });
  return status === 404 ? namespace : name;
}
