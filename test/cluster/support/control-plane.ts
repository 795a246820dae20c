import { spawn, spawnSync, type ChildProcess, type SpawnSyncReturns } from "node:child_process";
import { generateKeyPairSync, randomBytes } from "node:crypto";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { Agent, request as httpsRequest } from "node:https";
import { createServer, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { Request, Send } from "../../../src/model/send.js";
import { binaries } from "./binaries.js";

export interface ControlPlane {
  /** Sends as the administrator. */
  readonly send: Send;
  /** Sends with another bearer token, such as a ServiceAccount's. */
  readonly sendAs: (token: string) => Send;
  /** Opens a watch as the administrator. */
  readonly stream: NonNullable<Send["stream"]>;
  readonly kubeconfig: string;
  /** Runs `kubectl` or `helm` against this control plane only. */
  readonly exec: (program: "kubectl" | "helm", args: string[], input?: string) => SpawnSyncReturns<string>;
  /** Kills the API server, and resolves once another serves on the same port. */
  readonly restartApiServer: () => Promise<void>;
  readonly stop: () => Promise<void>;
}

export interface ControlPlaneOptions {
  /** Whether to run kube-controller-manager. Default: true. */
  readonly controllers?: boolean;
  /** Whether admission webhooks are called. Register only those of `startWebhook`. Default: false. */
  readonly webhooks?: boolean;
  readonly apiServerFlags?: readonly string[];
  readonly controllerFlags?: readonly string[];
  /** Runs before kube-controller-manager starts. Its garbage collector takes up to 30 s to notice a later CRD. */
  readonly beforeControllers?: (send: Send) => Promise<void>;
}

export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

/**
 * Starts etcd, kube-apiserver and kube-controller-manager on loopback. Nothing leaves the machine: Service addresses
 * are loopback addresses and admission webhooks are off by default. There are no nodes, so no Pod ever runs.
 */
export async function startControlPlane(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
  const bin = binaries();
  const folder = mkdtempSync(join(tmpdir(), "kubeplan-cluster-"));
  const file = (name: string): string => join(folder, name);
  const [port, etcdPort, peerPort] = await freePorts(3);
  const [etcd, peer] = [`http://127.0.0.1:${etcdPort}`, `http://127.0.0.1:${peerPort}`];
  const [kubeconfig, certificate, key] = [file("kubeconfig"), file("certs/apiserver.crt"), file("accounts.key")];
  const adminToken = randomBytes(16).toString("hex");
  const children: ChildProcess[] = [];
  const agent = new Agent({ keepAlive: true });

  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  writeFileSync(key, privateKey.export({ type: "pkcs1", format: "pem" }));
  writeFileSync(file("tokens.csv"), `${adminToken},admin,admin,system:masters\n`);
  const config = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": "test",
    clusters: [
      { name: "test", cluster: { server: `https://127.0.0.1:${port}`, "certificate-authority": certificate } },
    ],
    users: [{ name: "admin", user: { token: adminToken } }],
    contexts: [{ name: "test", context: { cluster: "test", user: "admin" } }],
  };
  writeFileSync(kubeconfig, JSON.stringify(config), { mode: 0o600 });

  const launch = (program: string, flags: Record<string, string>, extra: readonly string[] = []): void => {
    const log = openSync(file(`${program}.log`), "w");
    const args = [...Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`), ...extra];
    children.push(spawn(join(bin, program), args, { stdio: ["ignore", log, log] }));
    closeSync(log);
  };
  const kill = (): void => children.forEach((child) => child.kill("SIGKILL"));
  process.once("exit", kill);

  const stop = async (): Promise<void> => {
    const running = children.filter((child) => child.exitCode === null && child.signalCode === null);
    const exits = running.map((child) => once(child, "exit"));
    kill();
    process.off("exit", kill);
    agent.destroy();
    await Promise.all(exits);
    rmSync(folder, { recursive: true, force: true });
  };

  let ca: string | undefined;
  const open = (token: string, { method, path, headers, body = "", signal }: Request): Promise<IncomingMessage> =>
    new Promise((resolve, reject) => {
      ca ||= readFileSync(certificate, "utf8");
      const all = { ...headers, authorization: `Bearer ${token}`, "content-length": Buffer.byteLength(body) };
      httpsRequest({ host: "127.0.0.1", port, method, path, headers: all, ca, agent, signal }, resolve)
        .on("error", reject)
        .end(body);
    });
  const sendAs =
    (token: string): Send =>
    async (request) => {
      const reply = await open(token, request);
      return {
        status: reply.statusCode ?? 0,
        headers: reply.headers as Record<string, string>,
        body: await text(reply),
      };
    };
  const stream: ControlPlane["stream"] = async (request) => {
    const reply = await open(adminToken, request);
    return { status: reply.statusCode ?? 0, body: reply.setEncoding("utf8") };
  };
  const send = sendAs(adminToken);

  const awaitPath = async (path: string, program: string): Promise<void> => {
    for (let attempt = 0; attempt < 1200 && children.every((child) => child.exitCode === null); attempt++) {
      const reply = await send({ method: "GET", path, headers: {} }).catch(() => undefined);
      if (reply?.status === 200) return;
      await sleep(100);
    }
    const log = readFileSync(file(`${program}.log`), "utf8").slice(-3000);
    await stop();
    throw new Error(`${program} did not start:\n${log}`);
  };

  launch("etcd", {
    "data-dir": file("etcd"),
    "unsafe-no-fsync": "true",
    "listen-client-urls": etcd,
    "advertise-client-urls": etcd,
    "listen-peer-urls": peer,
    "initial-advertise-peer-urls": peer,
    "initial-cluster": `default=${peer}`,
  });
  const apiServer = {
    "etcd-servers": etcd,
    "cert-dir": file("certs"),
    "secure-port": String(port),
    "bind-address": "127.0.0.1",
    "advertise-address": "127.0.0.1",
    "endpoint-reconciler-type": "none",
    "service-cluster-ip-range": "127.77.0.0/16",
    "token-auth-file": file("tokens.csv"),
    "authorization-mode": "RBAC",
    "service-account-issuer": "https://127.0.0.1",
    "service-account-key-file": key,
    "service-account-signing-key-file": key,
    "allow-privileged": "true",
    "disable-admission-plugins": `${options.webhooks ? "" : "MutatingAdmissionWebhook,"}ValidatingAdmissionWebhook`,
  };
  launch("kube-apiserver", apiServer, options.apiServerFlags);
  await awaitPath("/readyz", "kube-apiserver");
  if (options.controllers !== false) {
    await options.beforeControllers?.(send);
    const controllerManager = {
      kubeconfig,
      "leader-elect": "false",
      "secure-port": "0",
      "service-account-private-key-file": key,
      "root-ca-file": certificate,
      "kube-api-qps": "500",
      "kube-api-burst": "1000",
    };
    launch("kube-controller-manager", controllerManager, options.controllerFlags);
    await awaitPath("/api/v1/namespaces/default/serviceaccounts/default", "kube-controller-manager");
  }

  const exec: ControlPlane["exec"] = (program, args, input) =>
    spawnSync(join(bin, program), ["--kubeconfig", kubeconfig, ...args], {
      input,
      encoding: "utf8",
      maxBuffer: 1 << 28,
      env: { PATH: process.env.PATH, HOME: folder },
    });
  const restartApiServer = async (): Promise<void> => {
    const [server] = children.splice(
      children.findIndex(({ spawnfile }) => spawnfile.endsWith("kube-apiserver")),
      1,
    );
    if (server!.kill("SIGKILL")) await once(server!, "exit");
    launch("kube-apiserver", apiServer, options.apiServerFlags);
    await awaitPath("/readyz", "kube-apiserver");
  };
  return { send, sendAs, stream, kubeconfig, exec, restartApiServer, stop };
}
