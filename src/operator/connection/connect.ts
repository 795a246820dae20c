// Finds a cluster as controller-runtime does, and connects to it as client-go does.
import { existsSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { isIPv6 } from "node:net";
import { delimiter, join } from "node:path";
import { checkServerIdentity, type PeerCertificate } from "node:tls";
import { HttpProxyAgent, HttpsProxyAgent } from "hpagent";
import { SocksProxyAgent } from "socks-proxy-agent";
import type { Send } from "../../model/send.js";
import { overHttp } from "../../run/over-http.js";
import { authorityOf, credentialsOf } from "./credentials.js";
import { ConnectionError } from "./error.js";
import type { Cluster, User } from "./fields.js";
import { readContext, readNamed, type Context } from "./kubeconfig.js";
import { hostOf, proxyFor } from "./proxy.js";

export { ConnectionError };

/** The options of `connect`. */
export interface ConnectOptions {
  /** Default: the files in `KUBECONFIG`, or else the pod's service account, or else `~/.kube/config`. */
  readonly kubeconfig?: string | undefined;
  /** Default: the kubeconfig's current context. */
  readonly context?: string | undefined;
  /** Default: `process.env`. */
  readonly env?: NodeJS.ProcessEnv | undefined;
}

export interface Connection {
  readonly send: Send;
  readonly server: string;
  /** The name of the kubeconfig's context, or `in-cluster`. */
  readonly context: string;
  /** The context's namespace, or the pod's. */
  readonly namespace: string | undefined;
}

const SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

/** Reads the configuration, and sends nothing yet. Throws an error that names the file and the field if one is wrong. */
export function connect({ kubeconfig, context, env = process.env }: ConnectOptions = {}): Connection {
  return connectTo(findContext({ kubeconfig, context, env }, SERVICE_ACCOUNT), env);
}

export function findContext({ kubeconfig, context, env = {} }: ConnectOptions, serviceAccount: string): Context {
  if (kubeconfig !== undefined) return readContext([kubeconfig], context);
  const { KUBECONFIG: listed, KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env;
  const isPod = !listed && !context && host && port;
  const token = join(serviceAccount, "token");
  if (isPod && existsSync(token)) return inCluster(isIPv6(host) ? `[${host}]` : host, port, serviceAccount);
  const home = env.HOME ?? env.USERPROFILE;
  const candidates = listed ? listed.split(delimiter) : home ? [join(home, ".kube", "config")] : [];
  const files = candidates.filter((file) => existsSync(file));
  if (files.length > 0) return readContext(files, context);
  if (isPod) throw new ConnectionError("the pod has no token", "Set its automountServiceAccountToken to true.", token);
  const reason = listed ? "no file in KUBECONFIG exists" : "this is no pod, and there is no ~/.kube/config";
  throw new ConnectionError(reason, "Pass --kubeconfig, or set KUBECONFIG to a file that exists.");
}

function inCluster(host: string, port: string, folder: string): Context {
  const namespaceFile = join(folder, "namespace");
  return {
    name: "in-cluster",
    namespace: existsSync(namespaceFile) ? readNamed(namespaceFile).toString().trim() : undefined,
    cluster: { server: `https://${host}:${port}`, "certificate-authority": join(folder, "ca.crt") },
    user: { tokenFile: join(folder, "token") },
  };
}

function connectTo(context: Context, env: NodeJS.ProcessEnv): Connection {
  const { name, namespace, cluster, user } = context;
  const { server } = cluster;
  if (!URL.canParse(server)) throw new ConnectionError("the cluster's server is not a URL", "Check the kubeconfig.");
  const isSecure = server.startsWith("https:");
  // As in kubectl, no credentials go over plain HTTP.
  const credentials = credentialsOf(isSecure ? context : { ...context, user: {} }, env);
  const proxy = proxyFor(cluster, env);
  const always = { agent: agentFor(cluster, isSecure, proxy), ...(isSecure && trustOf(cluster)) };
  const authority = isSecure ? authorityOf(cluster) : undefined;
  const impersonation = impersonationOf(user);
  const send = overHttp(isSecure ? https : http, async () => {
    const used = await credentials.get();
    const { authorization, cert, key } = used;
    return {
      server,
      options: { ...always, ca: authority?.(), cert, key },
      headers: { "user-agent": "kubeplan", ...impersonation, ...(authorization && { authorization }) },
      onUnauthorized: () => credentials.forget(used),
    };
  });
  return { send, server, context: name, namespace };
}

function agentFor(cluster: Cluster, isSecure: boolean, proxy: string | undefined): http.Agent {
  const options = { keepAlive: true };
  if (proxy === undefined) return new (isSecure ? https : http).Agent(options);
  if (!URL.canParse(proxy)) throw new ConnectionError("the proxy is not a URL", "Check proxy-url and HTTPS_PROXY.");
  if (!proxy.startsWith("socks")) return new (isSecure ? HttpsProxyAgent : HttpProxyAgent)({ ...options, proxy });
  // The SOCKS agent would check a server that has only an address against the name "localhost".
  const host = cluster["tls-server-name"] ?? hostOf(new URL(cluster.server));
  const identity = {
    checkServerIdentity: (_: string, certificate: PeerCertificate): Error | undefined =>
      checkServerIdentity(host, certificate),
  };
  // Go lets a SOCKS proxy look up the server's name.
  return new SocksProxyAgent(proxy.replace(/^socks5:/, "socks5h:"), { ...options, ...identity });
}

function trustOf(cluster: Cluster): object {
  const { "tls-server-name": servername, "insecure-skip-tls-verify": isInsecure } = cluster;
  // Go trusts any certificate that it is given, and Node by default only one that has signed itself.
  return {
    allowPartialTrustChain: true,
    rejectUnauthorized: !isInsecure,
    ...(servername && { servername }),
  };
}

function impersonationOf(user: User): Record<string, string[]> {
  const extras = Object.entries(user["as-user-extra"] ?? {});
  const headers: (readonly [string, string | readonly string[] | undefined])[] = [
    ["user", user.as],
    ["uid", user["as-uid"]],
    ["group", user["as-groups"]],
    ...extras.map(([key, values]) => [`extra-${escapedInHeader(key)}`, values] as const),
  ];
  // Node sends each character of a header as one byte.
  const asBytes = (text: string): string => Buffer.from(text).toString("latin1");
  return Object.fromEntries(
    headers.flatMap(([name, values]) =>
      values?.length ? [[`impersonate-${name}`, [values].flat().map(asBytes)]] : [],
    ),
  );
}

function escapedInHeader(key: string): string {
  return encodeURIComponent(key).replaceAll("(", "%28").replaceAll(")", "%29");
}
