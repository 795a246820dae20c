// The in-memory cluster behind HTTP, for clients and programs that know nothing of `Send`.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer, text } from "node:stream/consumers";
import type { Refusal } from "../../apiserver/index.js";
import { isRefusal } from "../../apiserver/refusal.js";
import type { Reply, Request, Send } from "../../model/send.js";
import { messageOf } from "../../model/thrown.js";
import { failure, queryOf } from "../cluster/replies.js";
import { encoderFor, withJsonBody } from "./encodings.js";
import { asWatch, outsideTheApi } from "./other-paths.js";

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
  // Closing an idle connection can cross with its next request, which the client would take for a fault.
  server.keepAliveTimeout = 0;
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
  const sent: Request = { method, path, headers: incoming.headers as Request["headers"], signal: ended.signal };
  const reply = ({ status, headers }: Reply, type: string | undefined, body: string | Buffer): void =>
    void response
      .writeHead(status, { "content-type": "application/json", ...headers, ...(type && { "content-type": type }) })
      .end(body);
  const refuse = (refusal: Refusal): void => {
    const answered = failure(refusal);
    refused(sent, answered);
    reply(answered, undefined, answered.body);
  };

  const request = await withJsonBody(sent, await buffer(incoming));
  if (isRefusal(request)) return refuse(request);
  const outside = await outsideTheApi(request, (each) => send({ method: "GET", path: each, headers: {} }));
  if (outside !== undefined) return reply(outside, undefined, outside.body);
  const encoder = await encoderFor(request);
  if (isRefusal(encoder)) return refuse(encoder);
  const encoded = (answered: Reply): void => {
    const { type, body } = encoder.reply(answered);
    reply(answered, type, body);
  };
  const watch = asWatch(request);
  if (watch === undefined || send.stream === undefined) return encoded(await send(request));

  const { status, body } = await send.stream(watch);
  if (status !== 200) return encoded({ status, body: await text(body) });
  // The cluster's clock may never move, but the client waits in real time.
  const timeoutMs = 1000 * Number(queryOf(watch).get("timeoutSeconds"));
  const timer = timeoutMs > 0 ? setTimeout(() => ended.abort(), Math.min(timeoutMs, LONGEST_TIMER_MS)) : undefined;
  try {
    response.writeHead(status, { "content-type": encoder.streamType }).flushHeaders();
    for await (const line of body) response.write(encoder.event(line));
    response.end();
  } finally {
    clearTimeout(timer);
  }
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
