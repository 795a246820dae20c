// The in-memory cluster behind HTTP, for clients and programs that know nothing of `Send`.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { Request, Send } from "../../model/send.js";
import { messageOf } from "../../model/thrown.js";

interface Served {
  readonly url: string;
  /** Its text. */
  readonly kubeconfig: string;
  readonly close: () => Promise<void>;
}

/** Listens on a free port of 127.0.0.1. It checks no credentials. */
export async function serve({ send }: { readonly send: Send }): Promise<Served> {
  const server = createServer((incoming, response) => {
    answer(send, incoming, response).catch((error: unknown) => response.destroy(new Error(messageOf(error))));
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

async function answer(send: Send, incoming: IncomingMessage, response: ServerResponse): Promise<void> {
  const gone = new AbortController();
  response.on("close", () => gone.abort());
  const { method = "GET", url: path = "/" } = incoming;
  const request: Request = {
    method,
    path,
    headers: incoming.headers as Request["headers"],
    body: await text(incoming),
    signal: gone.signal,
  };
  if (method !== "GET" || !/[?&]watch=(true|1)(&|$)/.test(path) || send.stream === undefined) {
    const { status, headers, body } = await send(request);
    return void response.writeHead(status, { "content-type": "application/json", ...headers }).end(body);
  }
  const { status, body } = await send.stream(request);
  response.writeHead(status, { "content-type": "application/json" }).flushHeaders();
  for await (const chunk of body) response.write(chunk);
  response.end();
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
