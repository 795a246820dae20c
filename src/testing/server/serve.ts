// The in-memory cluster behind HTTP, for clients and programs that know nothing of `Send`.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { Reply, Request, Send } from "../../model/send.js";
import { messageOf } from "../../model/thrown.js";
import { queryOf } from "../cluster/replies.js";
import { translate } from "./translate.js";

const LONGEST_TIMER_MS = 2 ** 31 - 1;

interface Served {
  readonly url: string;
  /** Its text. */
  readonly kubeconfig: string;
  readonly close: () => Promise<void>;
}

/** Listens on a free port of 127.0.0.1. It checks no credentials. */
export async function serve({ send }: { readonly send: Send }): Promise<Served> {
  return listen(send, () => {});
}

type Refused = (request: Request, reply: Reply) => void;

export async function listen(send: Send, refused: Refused): Promise<Served> {
  const server = createServer((incoming, response) => {
    answer(send, refused, incoming, response).catch((error: unknown) => response.destroy(new Error(messageOf(error))));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const closed = once(server, "close");
  const close = async (): Promise<void> => {
    server.close().closeAllConnections();
    await closed;
  };
  return { url, kubeconfig: kubeconfigFor(url), close };
}

async function answer(
  send: Send,
  refused: Refused,
  incoming: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const ended = new AbortController();
  response.on("close", () => ended.abort());
  const { method = "GET", url: path = "/" } = incoming;
  const headers = incoming.headers as Request["headers"];
  const sent: Request = { method, path, headers, body: await text(incoming), signal: ended.signal };
  const request = translate(sent);
  if ("status" in request) {
    refused(sent, request);
    return reply(response, request);
  }
  const query = queryOf(request);
  if (method !== "GET" || !/^(?:true|1)$/.test(query.get("watch") ?? "") || send.stream === undefined)
    return reply(response, await send(request));

  const { status, body } = await send.stream(request);
  // The cluster's clock may never move, but the client waits in real time.
  const timeoutMs = 1000 * Number(query.get("timeoutSeconds"));
  const timer = timeoutMs > 0 ? setTimeout(() => ended.abort(), Math.min(timeoutMs, LONGEST_TIMER_MS)) : undefined;
  try {
    response.writeHead(status, { "content-type": "application/json" }).flushHeaders();
    for await (const chunk of body) response.write(chunk);
    response.end();
  } finally {
    clearTimeout(timer);
  }
}

function reply(response: ServerResponse, { status, headers, body }: Reply): void {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(body);
}

/** client-node refuses plain HTTP unless TLS checks are skipped. */
function kubeconfigFor(server: string): string {
  const name = "kubeplan";
  return JSON.stringify({
    apiVersion: "v1",
    kind: "Config",
    "current-context": name,
    clusters: [{ name, cluster: { server, "insecure-skip-tls-verify": true } }],
    users: [{ name, user: {} }],
    contexts: [{ name, context: { cluster: name, user: name, namespace: "default" } }],
  });
}
