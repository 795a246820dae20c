import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { KubeConfig } from "@kubernetes/client-node";
import type { Send } from "kubeplan";
import { fromFetch, fromKubeConfig } from "kubeplan/run";
import { describe, expect, it, onTestFinished } from "vitest";

async function serve(handle: http.RequestListener): Promise<{ url: string; connections: () => number }> {
  let connections = 0;
  const server = http.createServer(handle).on("connection", () => connections++);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, connections: () => connections };
}

function viaKubeConfig(server: string): Send {
  const config = new KubeConfig();
  config.loadFromClusterAndUser({ name: "test", server, skipTLSVerify: true }, { name: "test", token: "abc" });
  return fromKubeConfig(config, http);
}

const GET = { method: "GET", path: "/api", headers: {} };

describe.for<[string, (server: string) => Send]>([
  ["fromKubeConfig", viaKubeConfig],
  ["fromFetch", (server) => fromFetch(fetch, server, { token: "abc\n" })],
])("%s", ([, connect]) => {
  it("passes a request and its reply on whole, under the server's own path", async () => {
    const { url } = await serve((request, response) => {
      const { method, url: path, headers } = request;
      void text(request).then((body) =>
        response.writeHead(429, { "Retry-After": "3" }).end(JSON.stringify({ method, path, headers, body })),
      );
    });
    const [path, body] = ["/api/v1/roles/a%3Fb?labelSelector=a%3Db", "🐢".repeat(50_000)];
    const headers = { "content-type": "application/json" };
    const reply = await connect(`${url}/clusters/a/`)({ method: "DELETE", path, headers, body });
    expect(reply).toMatchObject({ status: 429, headers: { "retry-after": "3" } });
    expect(JSON.parse(reply.body)).toMatchObject({
      method: "DELETE",
      path: `/clusters/a${path}`,
      headers: { ...headers, authorization: "Bearer abc", "content-length": "200000" },
      body,
    });
  });

  it("keeps connections alive", async () => {
    const { url, connections } = await serve((_, response) => response.end());
    const send = connect(url);
    for (let count = 0; count < 20; count++) await send(GET);
    expect(connections()).toBeLessThanOrEqual(2);
  });

  it("follows no redirect", async () => {
    const { url } = await serve((_, response) => response.writeHead(303, { location: "/elsewhere" }).end());
    expect((await connect(url)({ ...GET, method: "DELETE" })).status).toBe(303);
  });

  it("rejects when a reply is cut short, and says why when none comes", async () => {
    const cut = await serve((_, response) => response.write("{", () => response.destroy()));
    await expect(connect(cut.url)(GET)).rejects.toThrow(/aborted|terminated/);
    const rude = await serve((request) => request.socket.destroy());
    await expect(connect(rude.url)(GET)).rejects.toThrow(/hang up|other side closed/);
  });

  it("survives an abort of a watch that has arrived whole and is still being read", async () => {
    const { url } = await serve((_, response) => void (response.write("a\n"), response.end("b\n")));
    const [send, controller] = [connect(url), new AbortController()];
    const { body } = await send.stream!({ ...GET, signal: controller.signal });
    const reading = async () => {
      for await (const _ of body) controller.abort();
    };
    // Vitest fails the run if this leaves an uncaught error.
    await reading().catch(() => {});
    expect((await send(GET)).body).toBe("a\nb\n");
  });

  it("stops when the signal says so", async () => {
    const controller = new AbortController();
    const { url } = await serve(() => controller.abort());
    await expect(connect(url)({ ...GET, signal: controller.signal })).rejects.toThrow(/aborted/);
  });
});

it("fromFetch asks for the token each time, and never quotes it", async () => {
  const { url } = await serve((request, response) => response.end(request.headers.authorization));
  const tokens = ["first", "second", "hunter\n2"];
  const send = fromFetch(fetch, url, { token: async () => tokens.shift()! });
  expect([(await send(GET)).body, (await send(GET)).body]).toEqual(["Bearer first", "Bearer second"]);
  await expect(send(GET)).rejects.toThrow(/^the token is empty, or holds characters that no token has$/);
});

it("fromKubeConfig says when there is no cluster", async () => {
  await expect(fromKubeConfig(new KubeConfig(), http)(GET)).rejects.toThrow("no current cluster");
});
