// An operator is installed from its own manifests, and upgraded: to a good version, to a bad one, and back.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { build } from "esbuild";
import { expect, it, onTestFinished } from "vitest";
import { Api } from "../support/world.js";
import { realBackend } from "./support/backend.js";
import { startControlPlane } from "./support/control-plane.js";
import { startPods, watch } from "./support/pod-starter.js";

/** `KUBEPLAN_OPERATOR=full` runs it at full size. */
const OWNERS = process.env.KUBEPLAN_OPERATOR === "full" ? 200 : 30;
const [NAME, LIMIT] = ["shard-operator", 3];
const SHARD = { apiVersion: "example.com/v1", kind: "Shard" };
const PATIENCE_MS = OWNERS * 2000;

it(`upgrades ${OWNERS} owners, ${LIMIT} at a time`, { timeout: 1_800_000 }, async () => {
  const folder = mkdtempSync(join(tmpdir(), "kubeplan-fleet-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [program, audit] = [join(folder, "operator.mjs"), join(folder, "audit.log")];
  const js = 'import * as module_ from "node:module"; const require = module_.createRequire(import.meta.url);';
  await build({
    entryPoints: ["test/cluster/fleet/operator.ts"],
    outfile: program,
    bundle: true,
    platform: "node",
    format: "esm",
    banner: { js },
  });
  const rules = [
    { level: "Metadata", userGroups: [`system:serviceaccounts:${NAME}`], omitStages: ["RequestReceived"] },
  ];
  writeFileSync(`${audit}.json`, JSON.stringify({ apiVersion: "audit.k8s.io/v1", kind: "Policy", rules }));
  const plane = await startControlPlane({
    apiServerFlags: [`--audit-policy-file=${audit}.json`, `--audit-log-path=${audit}`],
  });
  onTestFinished(plane.stop);
  const api = new Api(realBackend(plane), "default");
  const kubectl = (line: string, input?: string): string => {
    const { status, stdout, stderr } = plane.exec("kubectl", line.split(" "), input);
    expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
    return stdout;
  };
  const configFor = (account: string): string => {
    const config = JSON.parse(readFileSync(plane.kubeconfig, "utf8"));
    config.users[0].user = { token: kubectl(`create token ${account} -n ${NAME}`).trim() };
    writeFileSync(join(folder, account), JSON.stringify(config), { mode: 0o600 });
    return join(folder, account);
  };
  const start = (tag: string, kubeconfig: string, ...args: string[]) => {
    const child = spawn(process.execPath, [program, ...args], {
      env: { DEFAULT_TAG: tag, KUBECONFIG: kubeconfig },
      stdio: ["ignore", "pipe", "inherit"],
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    const lines: string[] = [];
    createInterface(child.stdout).on("line", (line) => lines.push(line));
    return { child, lines, ended: once(child, "close").then(([code]) => ({ code, text: lines.join("\n") })) };
  };

  // The server warns of a Deployment that breaks the standard, and `kubectl` above allows no warning.
  const labels = {
    "pod-security.kubernetes.io/enforce": "restricted",
    "pod-security.kubernetes.io/warn": "restricted",
  };
  await api.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: NAME, labels } });
  kubectl("apply --server-side -f -", (await start("1", "", "manifests", `--max-restarting=${LIMIT}`).ended).text);
  const ownPods = () => api.list({ apiVersion: "v1", kind: "Pod", namespace: NAME });
  await api.eventually(async () => expect(await ownPods()).toHaveLength(2));
  const [{ args }] = (await ownPods())[0].spec.containers;
  kubectl(`create serviceaccount reader -n ${NAME}`);
  await api.eventually(() => api.list(SHARD));
  kubectl("create clusterrole reader --verb=get,list --resource=shards.example.com,statefulsets,configmaps,pods");
  kubectl(`create clusterrolebinding reader --clusterrole=reader --serviceaccount=${NAME}:reader`);
  const [operator, reader] = [configFor(NAME), configFor("reader")];
  const replica = (tag: string, identity: string) =>
    start(tag, operator, ...args, "--listen=127.0.0.1:0", `--identity=${identity}`);
  const stop = async ({ child, ended }: ReturnType<typeof replica>) =>
    expect((child.kill("SIGTERM"), await ended).code).toBe(0);

  // An owner is down from the change of its template until its StatefulSet has rolled out.
  const [down, restarted] = [new Set<string>(), new Set<string>()];
  const owners = new Map<string, any>();
  let mostDown = 0;
  onTestFinished(await startPods(plane));
  onTestFinished(
    await watch(plane, "/apis/example.com/v1/shards", (_, owner) => owners.set(owner.metadata.name, owner)),
  );
  onTestFinished(
    await watch(
      plane,
      "/api/v1/namespaces/default/pods",
      (type, pod) => type === "DELETED" && restarted.add(pod.metadata.labels.app),
    ),
  );
  onTestFinished(
    await watch(plane, "/apis/apps/v1/statefulsets", (_, { metadata: { name, generation }, status }) => {
      const isUp =
        status.observedGeneration === generation && status.readyReplicas === 1 && status.updatedReplicas === 1;
      if (generation > 1 && !isUp) down.add(name);
      else down.delete(name);
      mostDown = Math.max(mostDown, down.size);
    }),
  );
  const withReason = (reason: string): string[] =>
    [...owners].flatMap(([name, { status }]) => (status?.conditions?.[0].reason === reason ? name : []));
  const until = (check: () => void) => api.eventually(async () => check(), PATIENCE_MS);
  const allReady = () => until(() => expect([withReason("Reconciled").length, down.size]).toEqual([OWNERS, 0]));

  for (let index = 0; index < OWNERS; index++) {
    const spec = index % 10 === 0 ? { image: "registry.invalid/own:1" } : {};
    await api.create({ ...SHARD, metadata: { name: `shard-${index}` }, spec }, "user");
  }
  const first = replica("1", "first");
  await allReady();
  await stop(first);
  expect(await start("1", reader, "preview").ended).toEqual({ code: 0, text: `No changes for ${OWNERS} owners.` });

  const previewed = await start("2", reader, "preview", "--output=json").ended;
  const named: string[] = JSON.parse(previewed.text).owners.flatMap(({ owner, plan }: any) =>
    plan.steps.some(({ restarts }: any) => restarts) ? owner.name : [],
  );
  expect([previewed.code, named.length]).toEqual([1, OWNERS * 0.9]);

  const leader = replica("2", "leader");
  await until(() => expect(restarted.size).toBeGreaterThan(0));
  const successor = replica("2", "successor");
  await until(() => expect(restarted.size).toBeGreaterThan(OWNERS / 3));
  leader.child.kill("SIGKILL");
  const atKill = restarted.size;
  await until(() => expect(restarted.size).toBe(named.length));
  await allReady();
  await stop(successor);
  expect(atKill).toBeLessThan(named.length);
  expect([...restarted].toSorted()).toEqual(named.toSorted());
  expect(mostDown).toBeLessThanOrEqual(LIMIT);

  restarted.clear();
  const stopsAtLimit = async (): Promise<void> => {
    await until(() => expect(withReason("AwaitingTurn")).toHaveLength(named.length - LIMIT));
    await sleep(5000);
    expect([restarted.size, down.size, mostDown]).toEqual([LIMIT, LIMIT, LIMIT]);
  };
  const bad = replica("broken", "bad");
  await stopsAtLimit();
  await stop(bad);
  const again = replica("broken", "bad-again");
  const metrics = async () => (await fetch(`http://${JSON.parse(again.lines[0]!).listening}/metrics`)).text();
  await api.eventually(async () =>
    expect(await metrics()).toMatch(new RegExp(`^kubeplan_owners_awaiting_turn\\S* ${named.length - LIMIT}$`, "m")),
  );
  await stopsAtLimit();
  await stop(again);

  const hurt = [...restarted].toSorted();
  const back = replica("2", "back");
  await allReady();
  await stop(back);
  expect([[...restarted].toSorted(), mostDown]).toEqual([hurt, LIMIT]);

  const requests = readFileSync(audit, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  // Without the right to read a CRD, its schema comes from OpenAPI.
  const refused = requests.filter(
    ({ responseStatus, requestURI }) =>
      responseStatus?.code === 403 && !requestURI.includes("customresourcedefinitions"),
  );
  expect(refused.map(({ verb, requestURI }) => `${verb} ${requestURI}`)).toEqual([]);
  console.log({ owners: OWNERS, named: named.length, atKill, mostDown, hurt, requests: requests.length });
});
