// A `Send` over `node:https` or `node:http`. The module is an argument, so `kubeplan/run` also loads outside Node.
import type { Reply, Request, Send, StreamedReply } from "../model/send.js";

/** The part of `node:https` that is needed. */
export interface Https {
  readonly Agent: new (options: { keepAlive: boolean }) => object;
  request(url: string, options: object, onResponse: (response: HttpResponse) => void): HttpRequest;
}

interface HttpRequest {
  on(event: "error" | "close", listener: (error: Error) => void): unknown;
  destroy(error: Error): unknown;
  end(body: Uint8Array): unknown;
}

interface HttpResponse extends AsyncIterable<unknown> {
  readonly statusCode?: number | undefined;
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
  destroy(error: Error): unknown;
  setEncoding(encoding: "utf8"): unknown;
}

/** Where one request goes, and as whom. */
export interface Access {
  readonly server: string;
  /** For `https.request`. */
  readonly options: object;
  readonly headers: object | undefined;
  readonly onUnauthorized: () => void;
}

export function overHttp(https: Https, access: () => Promise<Access>): Send {
  const stream = async ({ method, path, headers: given, body = "", signal }: Request): Promise<StreamedReply> => {
    const { server, options, headers: identity, onUnauthorized } = await access();
    const bytes = new TextEncoder().encode(body);
    // Without a length, Node sends the body of a DELETE unframed, and the server deletes without its preconditions.
    const headers = { ...given, ...identity, "content-length": String(bytes.length) };
    const response = await exchanged(https, urlOf(server, path), { ...options, method, headers }, bytes, signal);
    response.setEncoding("utf8");
    if (response.statusCode === 401) onUnauthorized();
    return {
      status: response.statusCode ?? 0,
      headers: Object.fromEntries(Object.entries(response.headers).map(([name, value]) => [name, String(value)])),
      body: response as AsyncIterable<string>,
    };
  };
  return Object.assign(async (request: Request) => whole(await stream(request)), { stream });
}

/**
 * Node's own `signal` option is not used. If that aborts a reply that has arrived whole and is still being read, Node
 * emits an error on a socket that has no listener any more, which ends the process.
 */
function exchanged(
  https: Https,
  url: string,
  options: object,
  body: Uint8Array,
  signal?: AbortSignal,
): Promise<HttpResponse> {
  return new Promise((resolve, reject) => {
    const aborted = (): Error => new Error("the request was aborted", { cause: signal?.reason });
    if (signal?.aborted) throw aborted();
    let response: HttpResponse | undefined;
    const request = https.request(url, options, (head) => resolve((response = head)));
    const abort = (): void => {
      reject(aborted());
      (response ?? request).destroy(aborted());
    };
    signal?.addEventListener("abort", abort);
    request.on("close", () => signal?.removeEventListener("abort", abort));
    request.on("error", reject);
    request.end(body);
  });
}

async function whole({ body: chunks, ...head }: StreamedReply): Promise<Reply> {
  let body = "";
  for await (const chunk of chunks) body += chunk;
  return { ...head, body };
}

export function urlOf(server: string, path: string): string {
  return (server.endsWith("/") ? server.slice(0, -1) : server) + path;
}
