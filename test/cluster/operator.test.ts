// The example operator as a process of its own, under its own RBAC, killed again and again while specs change.
import { spawn, spawnSync, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { build } from "esbuild";
import { afterAll, beforeAll, expect, it } from "vitest";
import { Api } from "../support/world.js";
import { Dice } from "./differential/dice.js";
import { realBackend } from "./support/backend.js";
import { startControlPlane, type ControlPlane } from "./support/control-plane.js";

/** `KUBEPLAN_OPERATOR=full` runs it at full size. */
const [SITES, KILLS] = process.env.KUBEPLAN_OPERATOR === "full" ? [200, 20] : [40, 6];
const SEED = Number(process.env.KUBEPLAN_SEED ?? 1);
const NAMESPACES = Array.from({ length: SITES / 20 }, (_, index) => `sites-${index}`);
const USER = "system:serviceaccount:site-operator:site-operator";
const PATIENCE_MS = 240_000;

const folder = mkdtempSync(join(tmpdir(), "kubeplan-operator-"));
const file = (name: string): string => join(folder, name);
const dice = new Dice(SEED);
const specs = new Map<string, any>();
let plane: ControlPlane;
let api: Api;
let operator: Operator | undefined;

class Operator {
  readonly passes: { key: string; state: string; writes: number }[] = [];
  errors = "";
  readonly #child: ChildProcess;

  constructor() {
    this.#child = spawn(process.execPath, [file("main.mjs"), "--kubeconfig", file("kubeconfig")], { env: {} });
    this.#child.stderr!.on("data", (chunk) => (this.errors += chunk));
    createInterface(this.#child.stdout!).on("line", (line) => {
      const [, key, state, writes] = /^(\S+): (\w+), (\d+) written$/.exec(line)!;
      this.passes.push({ key: key!, state: state!, writes: Number(writes) });
    });
  }

  get isRunning(): boolean {
    return this.#child.exitCode === null && this.#child.signalCode === null;
  }

  async until(done: () => boolean): Promise<void> {
    while (!done()) {
      if (!this.isRunning) throw new Error(`the operator exited: ${this.errors}`);
      await sleep(2);
    }
  }

  async kill(): Promise<void> {
    if (this.isRunning && this.#child.kill("SIGKILL")) await once(this.#child, "exit");
  }
}

beforeAll(async () => {
  const rules = [{ level: "Metadata", users: [USER] }, { level: "None" }];
  writeFileSync(file("audit.json"), JSON.stringify({ apiVersion: "audit.k8s.io/v1", kind: "Policy", rules }));
  // A bundle starts much faster than the sources do.
  await build({
    entryPoints: ["examples/operator/main.ts", "examples/operator/install.ts"],
    outdir: folder,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    platform: "node",
    format: "esm",
    banner: { js: 'import * as module_ from "node:module"; const require = module_.createRequire(import.meta.url);' },
  });
  const apiServerFlags = [`--audit-policy-file=${file("audit.json")}`, `--audit-log-path=${file("audit.log")}`];
  plane = await startControlPlane({ apiServerFlags });
  api = new Api(realBackend(plane), "default");

  const manifests = spawnSync(process.execPath, [file("install.mjs")], { encoding: "utf8" }).stdout;
  expect(plane.exec("kubectl", ["apply", "-f", "-"], manifests)).toMatchObject({ status: 0, stderr: "" });
  const token = plane.exec("kubectl", ["create", "token", "site-operator", "-n", "site-operator"]).stdout.trim();
  const config = JSON.parse(readFileSync(plane.kubeconfig, "utf8"));
  config.users[0].user = { token };
  writeFileSync(file("kubeconfig"), JSON.stringify(config), { mode: 0o600 });

  for (const name of NAMESPACES) {
    await api.create({ apiVersion: "v1", kind: "Namespace", metadata: { name } });
    await api.eventually(() => api.patch(accountIn(name), { imagePullSecrets: [{ name: "theirs" }] }));
  }
});

afterAll(async () => {
  await operator?.kill();
  await plane?.stop();
  rmSync(folder, { recursive: true, force: true });
});

const keyOf = ({ metadata }: any): string => `${metadata.namespace}/${metadata.name}`;
const accountIn = (namespace: string): any => ({
  apiVersion: "v1",
  kind: "ServiceAccount",
  name: "default",
  namespace,
});
const objectAt = (key: string, apiVersion = "example.com/v1", kind = "Site"): any => {
  const [namespace, name] = key.split("/");
  return { apiVersion, kind, metadata: { namespace, name } };
};
const siteKey = (index: number): string => `${NAMESPACES[index % NAMESPACES.length]}/site-${index}`;
const everywhere = async (path: string): Promise<Record<string, any>> =>
  Object.fromEntries((await api.call("GET", path)).json.items.map((item: any) => [keyOf(item), item]));
const mapValues = (record: Record<string, any>, map: (value: any, key: string) => unknown): Record<string, unknown> =>
  Object.fromEntries(
    Object.entries(record).flatMap(([key, value]) => {
      const mapped = map(value, key);
      return mapped === undefined ? [] : [[key, mapped]];
    }),
  );

async function edit(key: string): Promise<void> {
  // A site that is still being torn down cannot be made anew.
  if (!specs.has(key) && (await api.get(objectAt(key))) !== undefined) return;
  const spec = {
    html: `page ${dice.below(1e9)}`,
    replicas: dice.chance(0.05) ? 1 : 0,
    port: dice.maybe(80, 8080),
    pullSecret: dice.maybe("shared", "theirs", `own-${key.split("/")[1]}`),
  };
  specs.set(key, spec);
  await api.apply({ ...objectAt(key), spec }, "user");
}

async function remove(key: string): Promise<void> {
  if (specs.delete(key)) await api.delete(objectAt(key));
}

async function churn(): Promise<void> {
  const key = siteKey(dice.below(SITES));
  await (dice.chance(0.25) ? remove(key) : edit(key));
}

/** Everything in the cluster, against what the last specs call for. */
async function expectExactlyRight(): Promise<void> {
  const wanted = Object.fromEntries(specs);
  const sites = await everywhere("/apis/example.com/v1/sites");
  const isOurs = (key: string): boolean => /^sites-\d+\/(?!kube-root-ca)/.test(key);
  const found = async (path: string, read: (object: any) => unknown): Promise<unknown> =>
    mapValues(await everywhere(path), (object, key) =>
      isOurs(key) ? [object.metadata.ownerReferences?.[0].uid, read(object)] : undefined,
    );
  const owned = (read: (spec: any) => unknown): unknown =>
    mapValues(wanted, (spec, key) => (read(spec) === undefined ? undefined : [sites[key].metadata.uid, read(spec)]));

  expect(
    mapValues(sites, ({ metadata, status }) => ({
      behind: metadata.generation - status?.observedGeneration,
      url: status?.url,
      ready: status?.conditions.find(({ type }: any) => type === "Ready").status,
      finalizers: metadata.finalizers,
    })),
  ).toEqual(
    mapValues(wanted, ({ port, pullSecret, replicas }, key) => ({
      behind: 0,
      url: port && `http://${key.split("/").toReversed().join(".")}:${port}`,
      // There is no node to run a pod on.
      ready: replicas === 0 ? "True" : "False",
      finalizers: pullSecret && ["kubeplan/teardown"],
    })),
  );
  expect(await found("/api/v1/configmaps", ({ data }) => data)).toEqual(owned(({ html }) => ({ "index.html": html })));
  expect(await found("/apis/apps/v1/deployments", ({ spec }) => spec.replicas)).toEqual(owned((each) => each.replicas));
  expect(await found("/api/v1/services", ({ spec }) => spec.ports.map(({ port }: any) => port))).toEqual(
    owned(({ port }) => port && [port]),
  );
  for (const namespace of NAMESPACES) {
    const { imagePullSecrets, metadata } = await api.get(accountIn(namespace));
    const contributors = [...specs].filter(([key, spec]) => key.startsWith(`${namespace}/`) && spec.pullSecret);
    expect(imagePullSecrets.map(({ name }: any) => name).toSorted()).toEqual(
      [...new Set<string>(["theirs", ...contributors.map(([, spec]) => spec.pullSecret)])].toSorted(),
    );
    expect(Object.keys(metadata.annotations ?? {})).toHaveLength(contributors.length);
  }
}

/** The check lists everything, so it is retried at a tenth of the usual pace. */
function settles(): Promise<void> {
  const unhurried = new Api({ ...realBackend(plane), sleep: (ms) => sleep(ms * 10) }, "default");
  return unhurried.eventually(expectExactlyRight, PATIENCE_MS / 10);
}

const audit = (): any[] =>
  readFileSync(file("audit.log"), "utf8")
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));

it(`ends right with ${SITES} sites and ${KILLS} kills (seed ${SEED})`, { timeout: 900_000 }, async () => {
  for (let index = 0; index < SITES; index++) await edit(siteKey(index));
  for (let kills = 0; kills < KILLS; kills++) {
    const doomed = (operator = new Operator());
    const lifetime = 1 + dice.below(SITES / 8);
    const isDue = (): boolean => doomed.passes.filter(({ writes }) => writes > 0).length >= lifetime;
    const death = doomed.until(isDue).then(() => sleep(dice.below(50)).then(() => doomed.kill()));
    while (doomed.isRunning) await churn().then(() => sleep(100));
    await death;
    expect(doomed.errors).toBe("");
  }
  operator = new Operator();
  for (let index = 0; index < SITES; index++) {
    const key = siteKey(index);
    if (!specs.has(key)) await api.expectGone(objectAt(key)).then(() => edit(key));
  }
  await settles();
  expect(specs.size).toBe(SITES);
  expect(operator.errors).toBe("");
  expect(audit().filter(({ responseStatus }) => responseStatus?.code === 403)).toEqual([]);
});

it("repairs what others break, unasked", async () => {
  const [first, second] = [...specs].filter(([, spec]) => spec.pullSecret).map(([key]) => key);
  const content = objectAt(first!, "v1", "ConfigMap");
  await api.patch(content, { metadata: { labels: null }, data: { "index.html": "defaced" } });
  await api.delete(objectAt(second!, "apps/v1", "Deployment"));
  for (const name of NAMESPACES) await api.patch(accountIn(name), { imagePullSecrets: [{ name: "theirs" }] });
  await settles();
});

it("sends nothing at rest, whatever wakes it", async () => {
  await operator?.kill();
  const rested = (operator = new Operator());
  const hasSeenAll = (): boolean => new Set(rested.passes.map(({ key }) => key)).size === SITES;
  const since = audit().length;
  await rested.until(hasSeenAll);
  rested.passes.length = 0;
  for (const key of specs.keys()) await api.patch(objectAt(key, "v1", "ConfigMap"), { data: { theirs: "too" } });
  await rested.until(hasSeenAll);

  const requests = audit()
    .slice(since)
    .filter(({ stage, objectRef }) => stage === "RequestReceived" && objectRef !== undefined);
  expect(requests.map(({ verb, objectRef }) => `${verb} ${objectRef.resource}`).toSorted()).toEqual(
    ["list", "watch"].flatMap((verb) =>
      ["configmaps", "deployments", "serviceaccounts", "services", "sites"].map((resource) => `${verb} ${resource}`),
    ),
  );
  // Before it lists, each informer asks where its kind is served.
  const discovery = audit()
    .slice(since)
    .filter(({ stage, objectRef }) => stage === "RequestReceived" && objectRef === undefined);
  expect(discovery).toHaveLength(5);
});

it("leaves nothing behind", async () => {
  for (const key of specs.keys()) await remove(key);
  await settles();
});
