// `kubeplan check`, with small programs as processes.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { afterAll, expect, test, vi } from "vitest";
import { stringify } from "yaml";
import { encodeReplay } from "../../../src/cli/check/replay.js";
import { runCommand } from "../../../src/cli/program.js";
import { crd } from "../../support/manifests.js";

const folder = realpathSync(mkdtempSync(join(tmpdir(), "kubeplan-check-")));
afterAll(() => rmSync(folder, { recursive: true }));

const file = (name: string, text: string): string => (writeFileSync(join(folder, name), text), join(folder, name));

const properties = { size: { type: "integer" }, password: { type: "string" } };
const LAMP_CRD = crd("kubeplan.test", "Lamp", { spec: { type: "object", required: ["size"], properties } });
const lamp = (spec: object) => ({ apiVersion: "kubeplan.test/v1", kind: "Lamp", metadata: { name: "desk" }, spec });
// As Windows saves them.
const saved = (name: string, object: object): string =>
  file(name, `\uFEFF${stringify(object).replaceAll("\n", "\r\n")}`);
const CRD = ["--crd", saved("crd.yaml", LAMP_CRD)];
const SAMPLE = ["--sample", saved("lamp.yaml", lamp({ size: 4, password: "open-sesame" }))];
const QUICK = ["--silence", "80ms", "--retry", "200ms"];

/** Copies each Lamp to a Secret. With MODE=once, it never updates that. With MODE=forgetful, each start adds a new password. */
const OPERATOR = file(
  "operator.cjs",
  `const { server } = JSON.parse(require("fs").readFileSync(process.env.KUBECONFIG)).clusters[0].cluster;
  const call = (method, path, body, type = "application/json") => new Promise((resolve) =>
    require("http").request(server + path, { method, headers: { "content-type": type } }, (reply) =>
      resolve(require("stream/consumers").json(reply))).end(JSON.stringify(body)));
  const made = require("crypto").randomBytes(12).toString("hex");
  const { MODE } = process.env, SECRETS = "/api/v1/namespaces/default/secrets";
  (async () => { for (;; await new Promise((wake) => setTimeout(wake, 30)))
    for (const { apiVersion, kind, metadata: { name, uid }, spec } of (await call("GET", "/apis/kubeplan.test/v1/lamps")).items ?? []) {
      const metadata = { name, ownerReferences: [{ apiVersion, kind, name, uid }] };
      const secret = { apiVersion: "v1", kind: "Secret", metadata, stringData: { size: "" + spec.size, password: spec.password } };
      console.log("\\x1b[31m<lamp>\\x1b[0m & " + spec.password + (process.env.API_TOKEN ?? ""));
      if (MODE === "forgetful") console.log("generated", made, btoa(made), btoa("admin:" + made), process.env.GITHUB_TOKEN, secret.stringData.made = made);
      if (MODE === "exec") await call("POST", "/api/v1/namespaces/default/pods/db/exec?command=ls", {});
      else if (MODE === "once") await call("POST", SECRETS, secret);
      else if (MODE !== "idle") await call("PATCH", SECRETS + "/" + name + "?fieldManager=lamps&force=true", secret, "application/apply-patch+yaml");
    } })();`,
);

async function kubeplan(...args: string[]) {
  const output = { stdout: "", stderr: "" };
  const code = await runCommand(args, {
    stdin: () => Readable.from([]),
    stdout: { color: false, write: (text) => (output.stdout += text) },
    stderr: { color: false, write: (text) => (output.stderr += text) },
  });
  return { code, ...output };
}

const check = (...flags: string[]) =>
  kubeplan("check", ...CRD, ...SAMPLE, ...QUICK, ...flags, "--", process.execPath, OPERATOR);

test("a bug exits with 1, and prints a story, the log and a command that replays it", { timeout: 90_000 }, async () => {
  const [junit, log] = [join(folder, "junit.xml"), join(folder, "output.log")];
  const { code, stdout, stderr } = await check(
    "-e",
    "MODE=once",
    "--env",
    "API_TOKEN=hunter2",
    "--junit",
    junit,
    "--log",
    log,
  );
  expect(readFileSync(log, "utf8")).toMatch(/^# == changing size\n# -- the program starts in a new cluster$/m);
  expect([code, stderr]).toEqual([1, expect.stringContaining("[0 s] starting the program")]);
  expect(stdout).toMatch(
    /^Broken: converges\nSecret default\/desk has \(secret\) at data.size[^]*the spec changes: size from/,
  );
  expect(stdout).toContain("  <lamp> & ******\n");
  expect(stdout).toContain("The value of API_TOKEN is withheld. Supply it");
  const xml = readFileSync(junit, "utf8");
  expect(xml).toMatch(/failures="1" errors="0"[^]*name="converges"><failure message="Secret[^]*&#60;lamp&#62; &#38;/);
  expect(stdout + xml).not.toMatch(/open-sesame|hunter2/);

  vi.stubEnv("API_TOKEN", "hunter2");
  const words = spawnSync("sh", ["-c", `printf '%s\\n' ${stdout.trim().split("\n").at(-1)}`], { encoding: "utf8" });
  const [, ...args] = words.stdout.trim().split("\n");
  expect(await kubeplan(...args)).toMatchObject({ code: 1, stdout: expect.stringContaining("Broken: converges") });
  expect((await kubeplan(...args.map((each) => each.replace("MODE=once", "MODE=right")))).code).toBe(0);
  vi.unstubAllEnvs();
});

test("a report shows no password of any run, and no inherited token", { timeout: 90_000 }, async () => {
  vi.stubEnv("GITHUB_TOKEN", "inherited-token");
  const junit = join(folder, "forgetful.xml");
  const { stdout } = await check("-e", "MODE=forgetful", "--junit", junit);
  vi.unstubAllEnvs();
  expect(stdout).toMatch(/^Broken: keeps-data/);
  for (const report of [stdout, readFileSync(junit, "utf8")])
    expect(new Set(report.match(/ {2}generated .*/g))).toEqual(new Set(["  generated *** *** *** *** ***"]));
});

test("the budget ends a replay too, and a suspicion that is left open is no pass", { timeout: 90_000 }, async () => {
  // The replay of this bug would wait for two minutes, longer than this test may take.
  const flags = ["-e", "MODE=forgetful", "--retry", "1m", "--budget", "15s"];
  const { code, stderr } = await check(...flags);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/suspicion of keeps-data[^]*--silence[^]*--replay/)]);
});

const crash = { kind: "crash", on: "write", at: 0, to: "POST default/configmaps" };
test.concurrent.for<[string, any, RegExp]>([
  ["field is gone", { field: "colour" }, /about the field colour/],
  [
    "fault is never met",
    { schedule: [{ change: { spec: { size: 1 } }, passes: [[crash]], recovers: true }] },
    /did not send/,
  ],
])("a replay whose %s is no pass", { timeout: 90_000 }, async ([, replay, message], { expect }) => {
  const { code, stderr } = await check("--replay", encodeReplay(replay, {}));
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
});

test("a pass says what was covered", { timeout: 180_000 }, async () => {
  const junit = join(folder, "pass.xml");
  const { code, stdout } = await check("--immutable", "spec", "--seed", "1", "--junit", junit);
  expect(stdout).toMatch(/Laws .*crash-safe, harmless.*idempotent, keeps-data, keeps-running\n +not tried: stale-safe/);
  expect(readFileSync(junit, "utf8")).toMatch(/skipped="1"[^]*"stale-safe"><skipped [^]*"keeps-data"><\/testcase>/);
  expect([code, stdout]).toEqual([
    0,
    expect.stringMatching(/^No bug found[^]*changed: size[^]*1 of 1 distinct writes[^]*crash/),
  ]);
});

test.for([
  ["idle", "never acted on its owner"],
  ["exec", "POST default/pods/db/exec: the in-memory cluster does not model the exec subresource"],
])("a program that is %s cannot be checked", async ([mode, reason]) => {
  const junit = join(folder, `${mode}.xml`);
  expect(await check("-e", `MODE=${mode}`, "--junit", junit)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(reason!),
  });
  expect(readFileSync(junit, "utf8")).toContain('failures="0" errors="1"');
});

test("a program that never reads its owner does not pass", async () => {
  const result = await kubeplan(
    "check",
    ...CRD,
    "--budget",
    "1s",
    "--",
    process.execPath,
    "-e",
    "setInterval(() => {}, 1000)",
  );
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining("never read its owner") });
});

test("the program gets its folder, its words as they are, and no other cluster", async () => {
  vi.stubEnv("KUBERNETES_SERVICE_HOST", "127.0.0.1");
  const script = `const { env, argv } = process, home = require("os").homedir();
    console.log(process.cwd(), argv[1], env.KUBERNETES_SERVICE_HOST, argv[2] === env.KUBECONFIG, env.KUBECONFIG === home + "/.kube/config")`;
  const { code, stderr } = await kubeplan(
    "check",
    ...CRD,
    "--cwd",
    folder,
    "--",
    process.execPath,
    "-e",
    script,
    "$HOME;*",
    "{kubeconfig}",
  );
  vi.unstubAllEnvs();
  expect([code, stderr]).toEqual([2, expect.stringContaining(`${folder} $HOME;* undefined true true`)]);
});

test("a check that is killed leaves a JUnit file that says so, and none of the program's processes", async () => {
  const [pidFile, junit] = [join(folder, "pid"), join(folder, "killed.xml")];
  const script = `const { pid } = require("child_process").spawn(process.execPath, ["-e", "setTimeout(() => {}, 60000)"]);
    require("fs").writeFileSync(process.argv[1], "" + pid)`;
  const main = join(import.meta.dirname, "../../../src/cli/main.ts");
  const args = [
    "--import",
    "tsx",
    main,
    "check",
    ...CRD,
    "--junit",
    junit,
    "--",
    process.execPath,
    "-e",
    script,
    pidFile,
  ];
  const command = spawn(process.execPath, args, { stdio: "ignore" });
  await vi.waitFor(() => expect(existsSync(pidFile) && readFileSync(pidFile, "utf8")).toBeTruthy(), 25_000);
  // A process that is dead, and that nobody has waited for, has the state Z.
  const state = (): string =>
    spawnSync("ps", ["-o", "stat=", "-p", readFileSync(pidFile, "utf8")], { encoding: "utf8" }).stdout;
  expect(state()).toMatch(/^\s*[RS]/);
  command.kill("SIGKILL");
  await once(command, "exit");
  await vi.waitFor(() => expect(state()).toMatch(/^\s*(?:Z|$)/), 5000);
  expect(readFileSync(junit, "utf8")).toMatch(/errors="1"[^]*stopped before it had a verdict[^]*<\/testsuites>/);
});

test.for<[string[], RegExp]>([
  [["--crd", join(folder, "absent.yaml")], /absent.yaml[^]*no such file/],
  [["--crd", SAMPLE[1]!], /holds no CustomResourceDefinition/],
  [
    ["--crd", saved("old.yaml", { ...LAMP_CRD, apiVersion: "apiextensions.k8s.io/v1beta1" })],
    /old.yaml[^]*k8s.io\/v1\./,
  ],
  [[...CRD, "--sample", CRD[1]!], /no object that --crd defines[^]*Lamp/],
  [[...CRD, "--sample", saved("bad.yaml", lamp({ size: "large" }))], /bad.yaml[^]*spec.size: must be of type integer/],
  [[...CRD, "-f", saved("odd.yaml", { ...lamp({}), kind: "Torch" })], /odd.yaml[^]*Torch is not served/],
  [[...CRD, "--budget", "2"], /with a unit/],
  [[...CRD, "--env", "KUBECONFIG=x"], /another cluster/],
  [[...CRD, "--cwd", CRD[1]!], /not a folder/],
  [[...CRD, "--log", OPERATOR], /no check wrote/],
  [[...CRD, "--junit", OPERATOR], /no check wrote/],
  [[...CRD, "--log"], /--log has no file/],
  [[...CRD, "--replay", "hello"], /not a history/],
  [[...CRD, "--junit", join(folder, "absent", "junit.xml")], /junit.xml[^]*no such file/],
  [[...CRD, "--junit", `${folder}/./crd.yaml`], /--junit would overwrite/],
  [[...CRD, ...SAMPLE, "--log", SAMPLE[1]!], /--log would overwrite/],
  [[...CRD, "-e", `SCRIPT=${OPERATOR}`, "--log", OPERATOR], /--log would overwrite/],
  [[...CRD, "--junit", join(folder, "both"), "--log", join(folder, "both")], /--log would overwrite/],
])("%j is refused before the program starts", async ([flags, message]) => {
  expect(await kubeplan("check", ...flags, "--", "no-such-program")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(message),
  });
});
