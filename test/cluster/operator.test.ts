// Three replicas of the example operator, each a process under the generated RBAC rules, while specs change and leaders die.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { build } from "esbuild";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { Dice } from "./differential/dice.js";
import { startControlPlane, type ControlPlane } from "./support/control-plane.js";
import { sitesOn } from "./support/sites.js";

/** `KUBEPLAN_OPERATOR=full` runs it at full size. */
const SITES = process.env.KUBEPLAN_OPERATOR === "full" ? 1000 : 40;
const NAME = "site-operator";
const folder = mkdtempSync(join(tmpdir(), "kubeplan-operator-"));
const file = (name: string): string => join(folder, name);

beforeAll(async () => {
  const rules = [
    { level: "Metadata", users: [`system:serviceaccount:${NAME}:${NAME}`], omitStages: ["RequestReceived"] },
    { level: "None" },
  ];
  writeFileSync(file("audit.json"), JSON.stringify({ apiVersion: "audit.k8s.io/v1", kind: "Policy", rules }));
  // A bundle starts much faster than the sources do.
  await build({
    entryPoints: ["examples/operator/main.ts"],
    outdir: folder,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    platform: "node",
    format: "esm",
    banner: { js: 'import * as module_ from "node:module"; const require = module_.createRequire(import.meta.url);' },
  });
});
afterAll(() => rmSync(folder, { recursive: true, force: true }));

let started = 0;

/** Each has a token of its own, by whose id the audit log tells them apart. */
function startReplica(plane: ControlPlane, shard: string | undefined) {
  const identity = `replica-${++started}`;
  const token = plane.exec("kubectl", ["create", "token", NAME, "-n", NAME]).stdout.trim();
  const config = JSON.parse(readFileSync(plane.kubeconfig, "utf8"));
  config.users[0].user = { token };
  writeFileSync(file(identity), JSON.stringify(config), { mode: 0o600 });
  const flags = ["--kubeconfig", file(identity), "--identity", identity, ...(shard ? ["--shard", shard] : [])];
  const child = spawn(process.execPath, [file("main.mjs"), "run", `--namespace=${NAME}`, ...flags], {
    env: {},
    stdio: ["ignore", "ignore", "pipe"],
  });
  // It resolves to the exit code, and to what the process said if that is not 0.
  const ended = Promise.all([once(child, "exit"), text(child.stderr)]).then(([[code], said]) =>
    code === 0 ? 0 : `${code}: ${said.slice(-2000)}`,
  );
  onTestFinished(() => void child.kill("SIGKILL"));
  const credential = `JTI=${JSON.parse(Buffer.from(token.split(".")[1]!, "base64url").toString()).jti}`;
  return { identity, shard, child, ended, credential, thawedAt: 0 };
}

it.for([1, 3])(`${SITES} sites end right, with %i shards`, { timeout: 1_800_000 }, async (count) => {
  const log = file(`audit-${count}.log`);
  const plane = await startControlPlane({
    apiServerFlags: [`--audit-policy-file=${file("audit.json")}`, `--audit-log-path=${log}`],
  });
  onTestFinished(plane.stop);
  const manifests = spawnSync(process.execPath, [file("main.mjs"), "manifests", "--replicas=0"], {
    encoding: "utf8",
  }).stdout;
  expect(plane.exec("kubectl", ["apply", "-f", "-"], manifests)).toMatchObject({ status: 0, stderr: "" });
  const { api, prepare, churn, settles, breakSome, removeAll } = sitesOn(
    plane,
    SITES,
    new Dice(Number(process.env.KUBEPLAN_SEED ?? 1)),
  );
  await prepare();
  const replicas = [0, 1, 2].map((index) => startReplica(plane, count === 1 ? undefined : `${index}/3`));

  const lease = {
    apiVersion: "coordination.k8s.io/v1",
    kind: "Lease",
    namespace: NAME,
    name: count === 1 ? NAME : `${NAME}-0`,
  };
  async function nextLeader(last?: (typeof replicas)[number]) {
    for (; ; await sleep(200)) {
      await churn();
      const holder = (await api.get(lease))?.spec.holderIdentity;
      const leader = replicas.find(({ identity }) => identity === holder);
      if (leader !== undefined && leader !== last) return sleep(500).then(() => leader);
    }
  }
  const killed = await nextLeader();
  killed.child.kill("SIGKILL");
  replicas.push(startReplica(plane, killed.shard));
  const frozen = await nextLeader(killed);
  frozen.child.kill("SIGSTOP");
  if (count > 1) replicas.push(startReplica(plane, frozen.shard));
  await nextLeader(frozen);
  frozen.thawedAt = Date.now();
  frozen.child.kill("SIGCONT");
  await plane.restartApiServer();
  for (let edits = 0; edits < 10; edits++) await api.eventually(churn);
  for (const { child, ended } of replicas)
    if (child.exitCode !== null) throw new Error(`A replica ended by itself: ${await ended}`);
  await settles();
  await breakSome();
  await settles();

  const audit = () =>
    readFileSync(log, "utf8")
      .split("\n")
      // The server that was killed may have left half a line.
      .flatMap((line) => (/^\{(?!.*\{"kind":"Event").*\}$/.test(line) ? [JSON.parse(line)] : []))
      .map(({ verb, objectRef, user, responseStatus, requestReceivedTimestamp }) => ({
        verb,
        resource: objectRef?.resource,
        status: responseStatus?.code,
        at: Date.parse(requestReceivedTimestamp),
        by: replicas.find(
          ({ credential }) => user.extra["authentication.kubernetes.io/credential-id"][0] === credential,
        )!,
      }))
      .toSorted((one, other) => one.at - other.at);
  const isRoutine = ({ verb, resource }: { verb: string; resource: string }) =>
    verb === "watch" || resource === "leases";

  await api.eventually(async () => {
    const since = Date.now();
    await sleep(5000);
    expect(audit().filter((each) => each.at > since && !isRoutine(each))).toEqual([]);
  }, 500);

  const holders = new Map<string | undefined, unknown>();
  const unlawful = audit().filter((request) => {
    const { verb, resource, status, at, by } = request;
    if (resource === "leases" && verb !== "get" && status < 300) holders.set(by.shard, by);
    const isDiscovery = resource === undefined || resource === "customresourcedefinitions";
    // A request that was on its way out when its process froze leaves with the thaw. It begins no pass.
    return !isRoutine(request) && !isDiscovery && holders.get(by.shard) !== by && Math.abs(at - by.thawedAt) > 1000;
  });
  expect(unlawful.map(({ verb, resource, by }) => `${by.identity} ${verb} ${resource}`)).toEqual([]);

  await removeAll();
  await settles();
  const living = replicas.filter(({ child }) => child !== killed.child);
  for (const { child } of living) child.kill("SIGTERM");
  expect([await Promise.all(living.map(({ ended }) => ended)), (await api.get(lease)).spec.holderIdentity]).toEqual([
    living.map(() => 0),
    "",
  ]);
});
