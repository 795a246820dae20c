// Reading a kubeconfig and getting its credentials. test/cluster/connection.test.ts sends with them.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, rmSync } from "node:fs";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { delimiter, join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { connect, findContext } from "../../../src/operator/connection/connect.js";
import { authorityOf, credentialsOf } from "../../../src/operator/connection/credentials.js";
import { readContext } from "../../../src/operator/connection/kubeconfig.js";
import { proxyFor } from "../../../src/operator/connection/proxy.js";
import { EXEC_VERSION, scratchFolder } from "../../support/kubeconfig.js";

const sourceOf = (file: string) => credentialsOf(readContext([file], undefined), {});

function later(ms: number): void {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + ms });
  onTestFinished(() => void vi.useRealTimers());
}

const YAML = `current-context: c
contexts: [{name: c, context: {cluster: k, user: u, namespace: shop}}]
clusters:
- name: k
  cluster: {server: "https://127.0.0.1:1", insecure-skip-tls-verify: yes, proxy-url: ""}
users:
- name: u
  user: {token: abc, as-user-extra: null}
`;

it.each<[string, string | Buffer]>([
  ["as it is", YAML],
  ["with a BOM and CRLF", `\ufeff${YAML.replaceAll("\n", "\r\n")}`],
  ["in UTF-16", Buffer.from(`\ufeff${YAML}`, "utf16le")],
])("reads a kubeconfig %s", (_, content) => {
  expect(readContext([scratchFolder().write("config", content)], undefined)).toEqual({
    name: "c",
    namespace: "shop",
    cluster: { server: "https://127.0.0.1:1", "insecure-skip-tls-verify": true },
    user: { token: "abc" },
  });
});

it("merges the files of KUBECONFIG, and takes each path from the file that gives it", () => {
  const [first, second] = [scratchFolder(), scratchFolder()];
  const files = [
    join(first.folder, "missing"),
    first.write("config", "users: [{name: u, user: {tokenFile: token}}]"),
    second.kubeconfig({ token: "loses" }, { "certificate-authority": "ca.crt" }),
  ];
  expect(findContext({ env: { KUBECONFIG: files.join(delimiter) } }, "")).toMatchObject({
    user: { tokenFile: join(first.folder, "token") },
    cluster: { "certificate-authority": join(second.folder, "ca.crt") },
  });
});

it("uses the pod's service account only when no kubeconfig is named", () => {
  const { folder, write, kubeconfig } = scratchFolder();
  const env = { KUBERNETES_SERVICE_HOST: "::1", KUBERNETES_SERVICE_PORT: "1" };
  expect(() => findContext({ env }, folder)).toThrow(/no token/);
  mkdirSync(join(folder, ".kube"));
  copyFileSync(kubeconfig({}), join(folder, ".kube", "config"));
  expect(findContext({ env: { ...env, HOME: folder } }, folder).name).toBe("c");
  rmSync(join(folder, ".kube", "config"));
  write("token", "abc");
  expect(findContext({ env }, folder)).toMatchObject({ name: "in-cluster", namespace: undefined });
  write("namespace", "shop\n");
  expect(findContext({ env }, folder)).toMatchObject({ namespace: "shop", cluster: { server: "https://[::1]:1" } });
  expect(findContext({ env: { ...env, KUBECONFIG: kubeconfig({}) } }, folder).name).toBe("c");
  expect(() => findContext({ env: { ...env, KUBECONFIG: join(folder, "typo") } }, folder)).toThrow(/KUBECONFIG/);
  expect(() => findContext({ env: { HOME: folder } }, folder)).toThrow(/no pod/);
});

it.each<[object, object, string]>([
  [{ "token-file": "x" }, {}, "token-file"],
  [{ tokenFile: "missing" }, {}, "tokenFile"],
  [{ token: "hunter2 hunter2" }, {}, "token"],
  [{ token: "hunter2", username: "a" }, {}, "username"],
  [{ "as-groups": ["a"] }, {}, "as-groups"],
  [{ "client-certificate-data": "aHVudGVyMg==" }, {}, "client-key"],
  [{ "client-certificate-data": "aHVudGVyMg==", "client-key-data": "aHVudGVyMg==" }, {}, "client-certificate-data"],
  [{ "auth-provider": { name: "gcp" } }, {}, "auth-provider"],
  [{ "auth-provider": { name: "oidc", config: { "id-token": "hunter2" } } }, {}, "id-token"],
  [{ exec: { command: "x", apiVersion: "client.authentication.k8s.io/v1alpha1" } }, {}, "exec.apiVersion"],
  [{}, { server: "127.0.0.1:1" }, "server"],
  [{}, { "proxy-url": "ftp://hunter2@127.0.0.1" }, "proxy-url"],
  [{}, { "certificate-authority": "missing" }, "certificate-authority"],
  [{}, { "certificate-authority": "x", "insecure-skip-tls-verify": true }, "insecure-skip-tls-verify"],
])("names the field, and quotes no value, for %j %j", (user, cluster, field) => {
  let said = "";
  try {
    connect({ kubeconfig: scratchFolder().kubeconfig(user, cluster), env: {} });
  } catch (error: any) {
    said = `${error.message} ${error.remedy}`;
  }
  expect(said).toContain(field);
  expect(said).not.toContain("hunter2");
});

it("reads a tokenFile again after a minute or a refusal, and keeps the last token while the file is gone", async () => {
  const { write, kubeconfig } = scratchFolder();
  write("token", "first\n");
  const source = sourceOf(kubeconfig({ tokenFile: "token" }));
  const seen = [];
  for (const change of [async () => {}, async () => later(61_000), async () => source.forget(await source.get())]) {
    write("token", `token-${seen.length}`);
    await change();
    seen.push((await source.get()).authorization);
  }
  write("token", "");
  later(61_000);
  seen.push((await source.get()).authorization);
  expect(seen).toEqual(["Bearer first", "Bearer token-1", "Bearer token-2", "Bearer token-2"]);
});

it("uses the token beside a tokenFile only while that file cannot be read", async () => {
  const { write, kubeconfig } = scratchFolder();
  const source = sourceOf(kubeconfig({ token: "given", tokenFile: "token" }));
  const first = await source.get();
  write("token", "read");
  later(61_000);
  expect([first.authorization, (await source.get()).authorization]).toEqual(["Bearer given", "Bearer read"]);
});

/** A key, and a certificate for 127.0.0.1 that it has signed. */
function selfSigned(): string {
  const args =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
  return execFileSync("openssl", args.split(" "), { encoding: "utf8", stdio: "pipe" });
}

it("keeps its certificate while only one of the two files has been replaced", async () => {
  const { write, kubeconfig } = scratchFolder();
  const [old, fresh] = [selfSigned(), selfSigned()];
  const file = kubeconfig({ "client-certificate": write("cert", old), "client-key": write("key", old) });
  const source = sourceOf(file);
  write("cert", fresh);
  later(61_000);
  expect(await source.get()).toMatchObject({ cert: old, key: old });
  expect(() => sourceOf(file)).toThrow(/client-certificate and client-key/);
  write("key", fresh);
  expect(await source.get()).toMatchObject({ cert: fresh, key: fresh });
});

it("trusts a rotated authority after a minute", async () => {
  const { write, kubeconfig } = scratchFolder();
  const fresh = selfSigned();
  const server = createServer({ key: fresh, cert: fresh }, (_, reply) => reply.end("hello"));
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const cluster = {
    server: `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
    "certificate-authority": write("ca", selfSigned()),
  };
  const { send } = connect({ kubeconfig: kubeconfig({}, cluster), env: {} });
  const get = () => send({ method: "GET", path: "/", headers: {} });
  await expect(get()).rejects.toThrow(/certificate/);
  write("ca", fresh);
  later(61_000);
  expect((await get()).body).toBe("hello");
});

it("keeps its authority while the file is half written", () => {
  const [{ write }, pem] = [scratchFolder(), selfSigned()];
  const authority = authorityOf({ server: "https://127.0.0.1:1", "certificate-authority": write("ca", pem) });
  write("ca", pem + pem.slice(0, 100));
  later(61_000);
  expect(authority()).toBe(pem);
});

it.each([
  [undefined, 1],
  [new Date(Date.now() + 3_600_000).toISOString(), 2],
])("runs a plugin once until its expiry %s, or until a refusal", async (expirationTimestamp, runsByThen) => {
  const { kubeconfig, plugin, runs } = scratchFolder();
  const source = sourceOf(kubeconfig({ exec: plugin({ token: "abc", expirationTimestamp }) }));
  const [first] = await Promise.all([source.get(), source.get(), source.get()]);
  await source.get();
  expect([first.authorization, runs().length]).toEqual(["Bearer abc", 1]);
  later(7_200_000);
  const second = await source.get();
  expect(runs()).toHaveLength(runsByThen);
  source.forget(second);
  await source.get();
  expect(runs()).toHaveLength(runsByThen + 1);
});

it("tells a plugin of the cluster if it asks", async () => {
  const { kubeconfig, plugin, runs } = scratchFolder();
  const extensions = [{ name: "client.authentication.k8s.io/exec", extension: { audience: "" } }];
  await sourceOf(kubeconfig({ exec: { ...plugin({ token: "a" }), provideClusterInfo: true } }, { extensions })).get();
  const spec = { interactive: false, cluster: { server: "https://127.0.0.1:1", config: { audience: "" } } };
  expect(runs()).toEqual([{ apiVersion: EXEC_VERSION, kind: "ExecCredential", spec }]);
});

it.each<[object, object, RegExp]>([
  [{}, {}, /neither a token nor a certificate/],
  [{ clientKeyData: "a" }, {}, /only one of/],
  [{ clientKeyData: "a", clientCertificateData: "b" }, {}, /no valid pair/],
  [{ token: "a", expirationTimestamp: "soon" }, {}, /expirationTimestamp/],
  [{ token: "a" }, { apiVersion: `${EXEC_VERSION}beta1` }, /of apiVersion .*v1beta1/],
  [{ token: "a" }, { interactiveMode: "Always" }, /no terminal/],
  [{ token: "a" }, { command: "./missing", installHint: "Ask for it." }, /not installed. Ask for it/],
  [{ token: "a" }, { command: "/bin/sh", args: ["-c", "exit $CODE"], env: [{ name: "CODE", value: "3" }] }, /with 3/],
])("says what is wrong with a plugin that prints %j and has %j", async (status, exec, message) => {
  const { kubeconfig, plugin } = scratchFolder();
  await expect(sourceOf(kubeconfig({ exec: { ...plugin(status), ...exec } })).get()).rejects.toThrow(message);
});

it.each([
  ["api.example.test", "", true],
  ["127.0.0.1:6443", "", false],
  ["localhost", "", false],
  ["[::1]", "", false],
  ["api.example.test", "*", false],
  ["api.example.test", "a.test, Example.test", false],
  ["example.test", ".example.test", true],
  ["api.example.test", "*.example.test", false],
  ["myexample.test", "example.test", true],
  ["example.test", "example.test:443", false],
  ["example.test:6443", "example.test:443", true],
  ["192.0.2.1", "192.0.2.0/24", false],
  ["192.0.2.1", "192.0.2.2,2001:db8::/32", true],
  ["[2001:db8::1]", "2001:db8::1", false],
])("decides whether %s with NO_PROXY=%s goes through HTTPS_PROXY", (host, NO_PROXY, isProxied) => {
  const proxy = proxyFor({ server: `https://${host}` }, { https_proxy: "127.0.0.1:1", NO_PROXY });
  expect(proxy).toBe(isProxied ? "http://127.0.0.1:1" : undefined);
});
