import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import https from "node:https";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { KubeConfig } from "@kubernetes/client-node";
import type { Send } from "kubeplan";
import { fromKubeConfig } from "kubeplan/run";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { configMap, role } from "../support/manifests.js";
import { World } from "../support/world.js";
import { realBackend } from "./support/backend.js";
import { startControlPlane, type ControlPlane } from "./support/control-plane.js";

let plane: ControlPlane;
const config = new KubeConfig();

beforeAll(async () => {
  plane = await startControlPlane({ controllers: false });
  config.loadFromFile(plane.kubeconfig);
});
afterAll(() => plane.stop());

/** Node's own `fetch` learns of a private CA only when the process starts. */
const viaFetch: Send = async ({ signal: _, ...request }) => {
  const { server, caFile } = config.getCurrentCluster()!;
  const script = `
    import { fromFetch } from "./src/run/from-fetch.ts";
    const send = fromFetch(fetch, process.env.SERVER, { token: process.env.TOKEN });
    console.log(JSON.stringify(await send(JSON.parse(process.env.REQUEST))));`;
  const TOKEN = config.getCurrentUser()!.token;
  const env = { SERVER: server, TOKEN, REQUEST: JSON.stringify(request), NODE_EXTRA_CA_CERTS: caFile };
  const args = ["--import", "tsx", "--input-type=module", "--eval", script];
  return JSON.parse((await promisify(execFile)(process.execPath, args, { env })).stdout);
};

async function guardedDelete(send: Send, guard: "right" | "wrong"): Promise<{ status: number; survives: boolean }> {
  const world = await World.start(realBackend(plane));
  const victim = await world.create(configMap("victim"));
  const { status } = await send({
    method: "DELETE",
    path: await world.path(victim),
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ preconditions: { uid: guard === "right" ? victim.metadata.uid : "another-uid" } }),
  });
  return { status, survives: (await world.get(victim)) !== undefined };
}

describe("the preconditions of a DELETE", () => {
  it.for<[string, Send]>([
    ["fromKubeConfig", fromKubeConfig(config, https)],
    ["fromFetch", viaFetch],
  ])("hold through %s", async ([, send]) => {
    expect(await guardedDelete(send, "wrong")).toEqual({ status: 409, survives: true });
    expect(await guardedDelete(send, "right")).toEqual({ status: 200, survives: false });
  });

  it("are lost through node:https without a content-length", async () => {
    const { server, caFile } = config.getCurrentCluster()!;
    const naive: Send = ({ method, path, headers, body }) =>
      new Promise((resolve, reject) => {
        const authorization = `Bearer ${config.getCurrentUser()!.token}`;
        const options = { method, headers: { ...headers, authorization }, ca: readFileSync(caFile!), agent: false };
        https
          .request(server + path, options, (reply) => {
            text(reply).then((content) => resolve({ status: reply.statusCode!, body: content }), reject);
          })
          .on("error", reject)
          .end(body);
      });
    expect(await guardedDelete(naive, "wrong")).toEqual({ status: 200, survives: false });
  });
});

describe("fromKubeConfig", () => {
  it("installs and prunes over one connection, whatever the names and the text", async () => {
    const sockets = new Set<unknown>();
    const request = (...args: Parameters<typeof https.request>): ReturnType<typeof https.request> =>
      https.request(...args).on("socket", (socket) => sockets.add(socket));
    const world = await World.start(realBackend(plane));
    const send = fromKubeConfig(config, { Agent: https.Agent, request });
    const page = configMap("page", { text: "żółć 🐢".repeat(20_000) });
    const odd = ["a?b=c#d", `"it's"`, "a b+c&d", "\u001b[31mred", "__proto__", "a\\b", "żółć"].map((name) =>
      role(name),
    );

    expect(await world.reconcile([page, ...odd], { concurrency: 1 }, send)).toMatchObject({ state: "converged" });
    expect((await world.get(page)).data).toEqual(page.data);
    const names = async (): Promise<string[]> => (await world.list(odd[0])).map(({ metadata }) => metadata.name);
    expect(new Set(await names())).toEqual(new Set(odd.map(({ metadata }) => metadata.name)));
    expect((await world.reconcile([page, ...odd], { concurrency: 1 }, send)).writes).toEqual([]);
    expect(await world.reconcile([page], { concurrency: 1 }, send)).toMatchObject({ state: "converged" });
    expect(await names()).toEqual([]);
    expect(sockets.size).toBe(1);
  });

  it("takes up new credentials, and refuses a server that the kubeconfig does not trust", async () => {
    const changing = new KubeConfig();
    changing.loadFromFile(plane.kubeconfig);
    const send = fromKubeConfig(changing, https);
    const request = { method: "GET", path: "/api/v1/namespaces", headers: {} };
    expect((await send(request)).status).toBe(200);
    changing.users = [{ ...changing.users[0]!, token: "expired" }];
    expect((await send(request)).status).toBe(401);
    changing.clusters = [{ ...changing.clusters[0]!, caFile: undefined }];
    await expect(send(request)).rejects.toThrow(/certificate/);
  });
});
