// `connect` and `fromKubeConfig` with each kind of credential, judged by whom the server takes us for.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import net, { type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { KubeConfig } from "@kubernetes/client-node";
import type { Send } from "kubeplan";
import { fromKubeConfig } from "kubeplan/run";
import { afterAll, expect, it, onTestFinished } from "vitest";
import { connect } from "../../src/operator/connection/connect.js";
import { scratchFolder } from "../support/kubeconfig.js";
import { startControlPlane } from "./support/control-plane.js";

const SELF_SIGNED =
  "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -days 1 -subj /CN=certified";
/** A key and its certificate, which is also the authority that the server trusts. */
const pem = execFileSync("openssl", SELF_SIGNED.split(" "), { encoding: "utf8", stdio: "pipe" });
const authority = join(mkdtempSync(join(tmpdir(), "kubeplan-authority-")), "client.pem");
writeFileSync(authority, pem);
const plane = await startControlPlane({ controllers: false, apiServerFlags: [`--client-ca-file=${authority}`] });
afterAll(() => plane.stop().then(() => rmSync(dirname(authority), { recursive: true })));
const { clusters, users } = JSON.parse(readFileSync(plane.kubeconfig, "utf8"));
const [cluster, { token }] = [clusters[0].cluster, users[0].user];
const port = Number(new URL(cluster.server).port);

const viaConnect = (kubeconfig: string): Send => connect({ kubeconfig, env: {} }).send;
function viaClientNode(file: string): Send {
  const config = new KubeConfig();
  config.loadFromFile(file);
  return fromKubeConfig(config, https);
}

async function whoAmI(send: Send) {
  const { status, body } = await send({
    method: "POST",
    path: "/apis/authentication.k8s.io/v1/selfsubjectreviews",
    headers: { "content-type": "application/json" },
    body: '{"apiVersion":"authentication.k8s.io/v1","kind":"SelfSubjectReview"}',
  });
  return status === 201 ? JSON.parse(body).status.userInfo : status;
}

it("impersonates with every field", async () => {
  const extra = { "example.test/a b": ["ü", "2"] };
  const user = { token, as: "zoë", "as-uid": "7", "as-groups": ["a", "b,c"], "as-user-extra": extra };
  expect(await whoAmI(viaConnect(scratchFolder().kubeconfig(user, cluster)))).toEqual({
    username: "zoë",
    uid: "7",
    groups: ["a", "b,c", "system:authenticated"],
    extra,
  });
});

it("shows a certificate from a file, from the kubeconfig or from a plugin", async () => {
  const { write, kubeconfig, plugin } = scratchFolder();
  write("both.pem", pem);
  for (const user of [
    { "client-certificate": "both.pem", "client-key": "both.pem" },
    { "client-certificate-data": btoa(pem), "client-key-data": btoa(pem) },
    { exec: plugin({ clientCertificateData: pem, clientKeyData: pem }) },
  ])
    expect(await whoAmI(viaConnect(kubeconfig(user, cluster)))).toMatchObject({ username: "certified" });
});

it("takes a replaced tokenFile after one refusal", async () => {
  const { write, kubeconfig } = scratchFolder();
  write("token", "expired");
  const send = viaConnect(kubeconfig({ tokenFile: "token" }, cluster));
  write("token", token);
  expect([await whoAmI(send), await whoAmI(send)]).toMatchObject([401, { username: "admin" }]);
});

it("names tokenFile when client-node has dropped it", async () => {
  const send = viaClientNode(scratchFolder().kubeconfig({ tokenFile: "token" }, cluster));
  const { status, body } = await send({ method: "GET", path: "/api/v1/pods", headers: {} });
  expect([status, JSON.parse(body).message]).toEqual([403, expect.stringContaining("tokenFile")]);
});

it.each([viaConnect, viaClientNode])("%o keeps a plugin's token until the server refuses it", async (via) => {
  const { folder, kubeconfig, plugin, runs } = scratchFolder();
  const send = via(kubeconfig({ exec: { ...plugin({ token: "revoked" }), command: join(folder, "plugin") } }, cluster));
  expect(await Promise.all([whoAmI(send), whoAmI(send)])).toEqual([401, 401]);
  plugin({ token });
  expect([await whoAmI(send), await whoAmI(send)]).toMatchObject([{ username: "admin" }, { username: "admin" }]);
  expect(runs().map(({ kind }) => kind)).toEqual(["ExecCredential", "ExecCredential"]);
});

it.each<[object, RegExp | undefined]>([
  [{ "certificate-authority": undefined }, /self.signed/],
  [{ "certificate-authority": undefined, "insecure-skip-tls-verify": true }, undefined],
  [{ "tls-server-name": "kubernetes.default" }, undefined],
  [{ "tls-server-name": "other.test" }, /other.test/],
])("checks the server's certificate with %j", async (change, refusal) => {
  const asked = whoAmI(viaConnect(scratchFolder().kubeconfig({ token }, { ...cluster, ...change })));
  expect(await asked.then(({ username }) => username, String)).toMatch(refusal ?? /^admin$/);
});

function tunnel(socket: net.Socket, greeting: string | Buffer): void {
  const upstream = net.connect(port, "127.0.0.1", () => socket.write(greeting));
  socket
    .on("error", () => {})
    .pipe(upstream.on("error", () => {}))
    .pipe(socket);
  onTestFinished(() => void (socket.destroy(), upstream.destroy()));
}

it.each<[string, () => net.Server]>([
  [
    "http",
    () => http.createServer().on("connect", (_, socket) => tunnel(socket as net.Socket, "HTTP/1.1 200 OK\r\n\r\n")),
  ],
  [
    "socks5",
    () =>
      net.createServer((socket) =>
        socket.once("data", () => {
          socket.write(Buffer.from([5, 0]));
          socket.once("data", () => tunnel(socket, Buffer.from([5, 0, 0, 1, 127, 0, 0, 1, 0, 0])));
        }),
      ),
  ],
])("keeps one connection through a %s proxy", async (scheme, create) => {
  let connections = 0;
  const proxy = create().on("connection", () => connections++);
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());
  const url = `${scheme}://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const send = viaConnect(scratchFolder().kubeconfig({ token }, { ...cluster, "proxy-url": url }));
  expect([await whoAmI(send), await whoAmI(send), connections]).toMatchObject([{ username: "admin" }, {}, 1]);
});
