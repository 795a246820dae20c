// A `Send` from the `KubeConfig` of @kubernetes/client-node, which is an argument and so no dependency.
import { isObject, parseJson, stringAt } from "../model/json/json.js";
import type { Reply, Request, Send } from "../model/send.js";
import { overHttp, type Access, type Https } from "./over-http.js";

/** The part of client-node's `KubeConfig` that is needed. */
interface KubeConfig {
  getCurrentCluster(): {
    readonly server: string;
    readonly proxyUrl?: string | undefined;
    readonly skipTLSVerify?: boolean | undefined;
  } | null;
  getCurrentUser?(): { readonly name: string; readonly exec?: Plugin | null } | null;
  applyToHTTPSOptions(options: object): Promise<void>;
}

interface Plugin {
  readonly apiVersion?: string;
  env?: readonly { readonly name: string; readonly value: string }[] | null;
}

/** Where client-node keeps what each user's plugin has printed. It offers no other way to keep or drop that. */
type PluginCache = Record<string, { status?: { expirationTimestamp?: string } } | null>;

const EXEC_INFO = "KUBERNETES_EXEC_INFO";
const NEVER = "9999-01-01T00:00:00Z";

/**
 * Sends as the current context of a client-node `KubeConfig`, over `node:https` (or `node:http`, for a server without
 * TLS). Credentials are taken anew for each request, so they can rotate.
 */
export function fromKubeConfig(config: KubeConfig, https: Https): Send {
  // client-node makes an agent for each request, and so a TLS handshake. This one pools connections by credentials.
  const pool = new https.Agent({ keepAlive: true });
  // Requests at the same time would each run the plugin.
  let pending: Promise<Access> | undefined;
  const send = overHttp(https, () => (pending ??= accessOf(config, pool).finally(() => (pending = undefined))));
  return Object.assign(async (request: Request) => explained(await send(request), config), { stream: send.stream });
}

/** client-node drops the fields that it does not know as it loads a file, so all that shows is a user without credentials. */
function explained(reply: Reply, config: KubeConfig): Reply {
  const user = reply.status === 401 || reply.status === 403 ? config.getCurrentUser?.() : undefined;
  const status =
    user && Object.entries(user).every(([field, value]) => field === "name" || !value) && parseJson(reply.body);
  if (!isObject(status)) return reply;
  const hint = "The kubeconfig's user has no credentials. If it has a tokenFile, use connect from kubeplan/operator";
  return { ...reply, body: JSON.stringify({ ...status, message: `${stringAt(status, "message")}. ${hint}` }) };
}

async function accessOf(config: KubeConfig, pool: object): Promise<Access> {
  const cluster = config.getCurrentCluster();
  if (cluster === null) throw new Error("the kubeconfig has no current cluster");
  const { name = "", exec } = config.getCurrentUser?.() ?? {};
  if (exec) addExecInfo(exec);
  const options: { headers?: object } = { headers: {} };
  // client-node refuses plain HTTP here. Like kubectl, we send no credentials over it unless the kubeconfig insists.
  if (!cluster.server.startsWith("http:") || cluster.skipTLSVerify) await config.applyToHTTPSOptions(options);
  // As in client-go, a plugin's credentials last until they expire or the server refuses them.
  const cache = pluginCacheOf(config);
  const printed = cache[name];
  if (printed?.status) printed.status.expirationTimestamp ??= NEVER;
  return {
    server: cluster.server,
    options: cluster.proxyUrl ? options : { ...options, agent: pool },
    headers: options.headers,
    onUnauthorized: () => {
      if (printed && cache[name] === printed) cache[name] = null;
    },
  };
}

/** Plugins such as `aws eks get-token` learn from this variable which version of the protocol to answer in. */
function addExecInfo(plugin: Plugin): void {
  if (plugin.env?.some(({ name }) => name === EXEC_INFO)) return;
  const value = JSON.stringify({ apiVersion: plugin.apiVersion, kind: "ExecCredential", spec: { interactive: false } });
  plugin.env = [...(plugin.env ?? []), { name: EXEC_INFO, value }];
}

function pluginCacheOf(config: object): PluginCache {
  const { authenticators = [] } = config as { authenticators?: { tokenCache?: PluginCache }[] };
  return authenticators.find((each) => each.tokenCache)?.tokenCache ?? {};
}
