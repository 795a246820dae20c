// A `Send` from the clients that callers already have. The client is an argument, so kubeplan depends on none.
import type { Reply, Request, Send, StreamedReply } from "../model/send.js";

interface FetchInit {
  readonly method: string;
  readonly headers: Record<string, string>;
  readonly body?: string;
  readonly signal?: AbortSignal;
  readonly redirect: "manual";
}

interface FetchResponse {
  readonly status: number;
  readonly headers: { forEach(visit: (value: string, name: string) => void): void };
  text(): Promise<string>;
  /** For watches: an async iterable of bytes. */
  readonly body?: unknown;
}

/** The options of `fromFetch`. */
export interface FetchOptions {
  /** A bearer token. A function is asked for each request, so that the token can rotate. Default: none. */
  readonly token?: string | (() => string | Promise<string>);
}

/** Sends with `fetch`, which keeps connections alive by itself. For a private CA, pass a `fetch` that trusts it. */
export function fromFetch(
  fetch: (url: string, init: FetchInit) => Promise<FetchResponse>,
  server: string,
  { token }: FetchOptions = {},
): Send {
  const open = async ({ method, path, headers: given, body, signal }: Request): Promise<FetchResponse> => {
    const bearer = typeof token === "function" ? await token() : token;
    const headers = bearer === undefined ? given : { ...given, authorization: authorization(bearer) };
    // Following a redirect could turn a write into a GET, whose success would pass for the write's.
    const init: FetchInit = { method, headers, body, signal, redirect: "manual" };
    return fetch(urlOf(server, path), init).catch(withCause);
  };
  const stream = async (request: Request): Promise<StreamedReply> => {
    const { status, body } = await open(request);
    return { status, body: asText((body ?? []) as AsyncIterable<Uint8Array>) };
  };
  const send: Send = async (request) => {
    const response = await open(request);
    const received: Record<string, string> = {};
    response.headers.forEach((value, name) => (received[name] = value));
    return { status: response.status, headers: received, body: await response.text() };
  };
  return Object.assign(send, { stream });
}

async function* asText(chunks: AsyncIterable<Uint8Array>): AsyncIterable<string> {
  const decoder = new TextDecoder();
  for await (const chunk of chunks) yield decoder.decode(chunk, { stream: true });
}

/** `fetch` would refuse a malformed token with an error that quotes it. */
function authorization(token: string): string {
  if (!/^\s*[!-~]+\s*$/.test(token)) throw new Error("the token is empty, or holds characters that no token has");
  return `Bearer ${token.trim()}`;
}

/** Node says only "fetch failed", and puts the reason in `cause`. */
function withCause(error: unknown): never {
  if (!(error instanceof Error && error.cause instanceof Error)) throw error;
  throw new Error(`${error.message}: ${error.cause.message}`, { cause: error });
}

function urlOf(server: string, path: string): string {
  return (server.endsWith("/") ? server.slice(0, -1) : server) + path;
}

/** The part of client-node's `KubeConfig` that is needed. */
interface KubeConfig {
  getCurrentCluster(): {
    readonly server: string;
    readonly proxyUrl?: string | undefined;
    readonly skipTLSVerify?: boolean | undefined;
  } | null;
  applyToHTTPSOptions(options: object): Promise<void>;
}

/** The part of `node:https` that is needed. */
interface Https {
  readonly Agent: new (options: { keepAlive: boolean }) => object;
  request(url: string, options: object, onResponse: (response: HttpResponse) => void): HttpRequest;
}

interface HttpRequest {
  on(event: "error", listener: (error: Error) => void): unknown;
  end(body: Uint8Array): unknown;
}

interface HttpResponse extends AsyncIterable<unknown> {
  readonly statusCode?: number | undefined;
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
  setEncoding(encoding: "utf8"): unknown;
}

/**
 * Sends as the current context of a client-node `KubeConfig`, over `node:https` (or `node:http`, for a server without
 * TLS). Credentials are taken anew for each request, so they can rotate.
 */
export function fromKubeConfig(config: KubeConfig, https: Https): Send {
  // client-node makes an agent for each request, and so a TLS handshake. This one pools connections by credentials.
  const pool = new https.Agent({ keepAlive: true });
  const open = async ({ method, path, headers, body = "", signal }: Request): Promise<HttpResponse> => {
    const cluster = config.getCurrentCluster();
    if (cluster === null) throw new Error("the kubeconfig has no current cluster");
    const bytes = new TextEncoder().encode(body);
    // Without a length, Node sends the body of a DELETE unframed, and the server deletes without its preconditions.
    const options = { method, signal, headers: { ...headers, "content-length": String(bytes.length) } };
    // client-node refuses plain HTTP here. Like kubectl, we send no credentials over it unless the kubeconfig insists.
    if (!cluster.server.startsWith("http:") || cluster.skipTLSVerify) await config.applyToHTTPSOptions(options);
    const pooled = cluster.proxyUrl ? options : { ...options, agent: pool };
    const response = await new Promise<HttpResponse>((resolve, reject) => {
      const request = https.request(urlOf(cluster.server, path), pooled, resolve);
      request.on("error", reject);
      request.end(bytes);
    });
    response.setEncoding("utf8");
    return response;
  };
  const stream = async (request: Request): Promise<StreamedReply> => {
    const response = await open(request);
    return { status: response.statusCode ?? 0, body: response as AsyncIterable<string> };
  };
  return Object.assign(async (request: Request) => replyOf(await open(request)), { stream });
}

async function replyOf(response: HttpResponse): Promise<Reply> {
  let body = "";
  for await (const chunk of response) body += String(chunk);
  const headers = Object.entries(response.headers).map(([name, value]) => [name, String(value)] as const);
  return { status: response.statusCode ?? 0, headers: Object.fromEntries(headers), body };
}
