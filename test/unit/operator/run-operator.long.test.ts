// The three subcommands, in this process and against the in-memory cluster. test/cluster/fleet.test.ts runs them for real.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { call, defineKind, hold, type Render } from "kubeplan";
import { runOperator } from "kubeplan/operator";
import { converge, createCluster } from "kubeplan/testing";
import { serve } from "kubeplan/testing/server";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { parseAllDocuments } from "yaml";
import { z } from "zod";
import {
  certificate,
  CERTIFICATE_CRD,
  deployment,
  job,
  ref,
  secret,
  service,
  statefulSet,
} from "../../support/manifests.js";
import { image } from "../../support/pods.js";

const NAMES = { apiVersion: "example.com/v1", kind: "Site" };
const Site = defineKind({
  ...NAMES,
  spec: z.object({
    mode: z.enum(["on", "stateful"]).default("on"),
    users: z.array(z.string()).default([]),
    expose: z.object({ port: z.int().min(1) }).optional(),
    name: z
      .string()
      .refine((text) => text !== "bad")
      .optional(),
  }),
});
const version =
  (tag: string): Render<typeof Site> =>
  (owner) => ({
    manager: "sites",
    owner,
    objects: [
      (owner.spec.mode === "on" ? deployment : statefulSet)(owner.metadata.name, { container: image(tag) }),
      ...(owner.spec.expose ? [service(owner.metadata.name)] : []),
    ],
    standardConditions: true,
  });
const site = (name: string, spec = {}) => ({ ...NAMES, metadata: { name }, spec });

function start(line: string, kind: object = {}, more: object = {}) {
  const printed = { stdout: "", stderr: "" };
  const spies = (["stdout", "stderr"] as const).map((name) =>
    vi.spyOn(process[name], "write").mockImplementation((text) => Boolean((printed[name] += String(text)))),
  );
  const kinds = [{ kind: Site, render: version("1"), ...kind }];
  const ended = runOperator({ name: "sites", kinds, args: line.split(" "), ...more })
    .then(() => ({ ...printed, code: process.exitCode }))
    .finally(() => {
      process.exitCode = undefined;
      for (const spy of spies) spy.mockRestore();
    });
  return Object.assign(ended, { printed });
}

async function served() {
  const cluster = createCluster({ objects: [Site.crd] });
  const [server, folder] = [await serve(cluster), mkdtempSync(join(tmpdir(), "kubeplan-operator-"))];
  onTestFinished(() => server.close().then(() => rmSync(folder, { recursive: true })));
  writeFileSync(join(folder, "config"), server.kubeconfig);
  return { cluster, flag: `--kubeconfig=${join(folder, "config")}` };
}

describe("manifests", () => {
  const itemsOf = async (...given: Parameters<typeof start>): Promise<any[]> => {
    const { stdout, stderr, code } = await start(...given);
    expect([stderr, code]).toEqual(["", 0]);
    return parseAllDocuments(stdout, { version: "1.1" }).map((each) => each.toJS());
  };
  const creatable = (items: any[]): string[] =>
    items
      .flatMap(({ rules = [] }): string[] =>
        rules.flatMap(({ verbs, resources }: any) => (verbs.includes("create") ? resources : [])),
      )
      .toSorted();

  it("grants what some choice in the schema leads to, and no more", async () => {
    const items = await itemsOf("manifests --image registry.invalid/sites:1");
    expect(items.map(({ kind }) => kind).join(" ")).toBe(
      "CustomResourceDefinition Namespace ServiceAccount ClusterRole ClusterRoleBinding Role RoleBinding Deployment",
    );
    expect(items[0]).toEqual(Site.crd);
    expect(creatable(items)).toEqual(["deployments", "events", "leases", "services", "statefulsets"]);
    expect(JSON.parse((await start("manifests --image registry.invalid/sites:1 -o json")).stdout).items).toEqual(items);
  });

  it("keeps to the namespaces that it is to watch, and tells its Deployment", async () => {
    const rules = [{ apiGroups: [""], resources: ["pods/exec"], verbs: ["create"] }];
    const items = await itemsOf("manifests --watch a,b --namespace default", {}, { rules });
    expect(creatable(items.filter(({ metadata }) => metadata.namespace === "b"))).toEqual(
      expect.arrayContaining(["pods/exec", "services"]),
    );
    expect(creatable(items.filter(({ kind }) => kind === "ClusterRole"))).toEqual([]);
    expect(items.map(({ kind }) => kind)).not.toContain("Namespace");
    expect(items.at(-1).spec.template.spec.containers[0].args).toEqual([
      "run",
      "--namespace=default",
      "--listen=:8080",
      "--watch=a,b",
    ]);
  });

  const withMore = (more: (owner: any) => object) => ({
    render: (owner: any) => ({ ...version("1")(owner), ...more(owner) }),
  });

  it("covers the calls of a list that is empty by default", async () => {
    const kind = withMore(({ spec }) => ({
      derive: () => spec.users.map((id: string) => call("add", { id, undo: "drop" })),
    }));
    expect(creatable(await itemsOf("manifests", kind))).toEqual(expect.arrayContaining(["configmaps", "secrets"]));
  });

  it.each([
    [
      "samples",
      withMore(({ spec }) => ({ objects: [job(/^job-(.+)/.exec(spec.name)![1]!)] })),
      { samples: [{ spec: { name: "job-a" } }] },
      {},
      "jobs",
    ],
    [
      "alsoWants",
      withMore(() => ({ derive: () => [hold(ref(job("a")), "never")] })),
      { alsoWants: [job("a")] },
      {},
      "jobs",
    ],
    [
      "definitions",
      withMore(() => ({ objects: [certificate("a")] })),
      {},
      { definitions: [CERTIFICATE_CRD] },
      "certificates",
    ],
  ])("asks for `%s` when the rights would be incomplete without", async (option, kind, forKind, forAll, resource) => {
    expect(await start("manifests", kind)).toEqual({
      code: 2,
      stdout: "",
      stderr: expect.stringContaining(`\`${option}`),
    });
    expect(creatable(await itemsOf("manifests", { ...kind, ...forKind }, forAll))).toContain(resource);
  });

  it("is not blinded by a flag that turns everything off, and warns of a choice that it could not render", async () => {
    const kind = defineKind({
      ...NAMES,
      spec: z.object({ suspended: z.boolean(), mode: z.enum(["a", "job", "odd"]) }),
    });
    const render: Render<typeof kind> = (owner) => {
      if (owner.spec.mode === "odd") throw new Error("not today");
      return { manager: "m", owner, objects: !owner.spec.suspended && owner.spec.mode === "job" ? [job("a")] : [] };
    };
    const { code, stdout, stderr } = await start("manifests -o json", { kind, render });
    expect([code, creatable(JSON.parse(stdout).items)]).toEqual([0, ["events", "jobs", "leases"]]);
    expect(stderr).toMatch(/^warning: Site cannot render 1 of 4 made-up owners[^]*not today/);
  });

  it("serves a built-in kind without a CRD", async () => {
    const render = (owner: any) => ({ manager: "m", owner, namespace: owner.metadata.name, objects: [secret("a")] });
    const items = await itemsOf("manifests", { kind: { apiVersion: "v1", kind: "Namespace" }, render });
    expect([items[0].kind, creatable(items)]).toEqual(["Namespace", ["events", "leases", "secrets"]]);
  });
});

describe("preview", () => {
  it("does not pass over a kind that is not installed", async () => {
    const { flag } = await served();
    const kinds = [Site, { ...NAMES, kind: "Other" }].map((kind) => ({ kind, render: version("1") }));
    expect(await start(`preview ${flag}`, {}, { kinds })).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/Other in .* is not served/),
    });
    expect((await start(`preview ${flag} --allow unknown`, {}, { kinds })).code).toBe(0);
  });

  it("has an exit code for CI, writes nothing, and shows no Secret", async () => {
    const { cluster, flag } = await served();
    for (const name of ["a", "b"]) await converge(site(name), version("1"), { kind: Site, cluster });
    cluster.log.length = 0;
    expect(await start(`preview ${flag}`)).toEqual({ code: 0, stderr: "", stdout: "No changes for 2 owners.\n" });
    const next = { render: version("2") };
    expect(await start(`preview ${flag} --allow changes`, next)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("2 owners: Deployment restarts"),
    });
    expect((await start(`preview ${flag} --allow restarts`, next)).code).toBe(0);
    const { stdout } = await start(`preview ${flag} -o json`, {
      render: (owner: any) => ({ ...next.render(owner), objects: [secret(owner.metadata.name)] }),
    });
    expect(JSON.parse(stdout).owners.map(({ owner }: any) => owner.name)).toEqual(["a", "b"]);
    expect(stdout).not.toMatch(new RegExp(`hunter2|${btoa("hunter2-hunter2")}`));
    expect(cluster.log.filter(({ request }) => request.method !== "GET")).toEqual([]);
  });
});

describe("run", () => {
  it("leads, reconciles, answers its probes, logs JSON, and gives up the Lease on a signal", async () => {
    const { cluster, flag } = await served();
    await converge(site("b"), version("1"), { kind: Site, cluster });
    for (const owner of [site("a"), site("b", { name: "bad" })]) cluster.apply(owner);
    const running = start(`run ${flag} --identity me`);
    const conditions = (name: string): any[] => (cluster.get(site(name)) as any).status?.conditions;
    const holder = () =>
      (cluster.get({ apiVersion: "coordination.k8s.io/v1", kind: "Lease", name: "sites" }) as any).spec.holderIdentity;
    const lines = () =>
      running.printed.stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line));
    const get = async (path: string) => fetch(`http://${lines()[0].listening}${path}`);
    try {
      await vi.waitFor(() => {
        expect(conditions("a")[0]).toMatchObject({ type: "Ready", status: "True" });
        expect(conditions("b")).toContainEqual(
          expect.objectContaining({ type: "Stalled", status: "True", message: expect.stringContaining("spec.name") }),
        );
      }, 20_000);
      expect([holder(), cluster.get(deployment("b"))?.kind]).toEqual(["me", "Deployment"]);
      expect(
        await Promise.all(["/healthz", "/readyz?verbose", "/other"].map(async (path) => (await get(path)).status)),
      ).toEqual([200, 200, 404]);
      expect(await (await get("/metrics")).text()).toMatch(
        /^# TYPE controller_runtime_reconcile_total counter\ncontroller_runtime_reconcile_total\{.*\} \d+$/m,
      );
    } finally {
      process.listeners("SIGTERM").at(-1)!("SIGTERM");
    }
    expect([(await running).code, holder()]).toEqual([0, ""]);
    expect(lines()).toContainEqual(
      expect.objectContaining({
        level: "info",
        owner: "Site default/a",
        writes: expect.arrayContaining(["create Deployment default/a"]),
      }),
    );
    await expect(get("/healthz")).rejects.toThrow("fetch failed");
  });

  it("ends with a line of JSON if its kind is not installed", async () => {
    const { flag } = await served();
    const { code, stdout } = await start(`run ${flag}`, { kind: { ...NAMES, kind: "Other" } });
    expect([code, JSON.parse(stdout.trim().split("\n").at(-1)!)]).toMatchObject([
      2,
      { level: "error", msg: expect.stringContaining("Other") },
    ]);
  });
});

it.each([
  ["rnu", /unknown command 'rnu'[^]*run/],
  ["run --max-restarting 0", /a whole number from 1 up/],
  ["run --listen 8080", /HOST:PORT/],
  ["manifests --watch A", /the name of a namespace/],
  ["preview --kubeconfig /no/such/file", /\/no\/such\/file/],
])("explains the mistake in `%s`", async (line, message) => {
  expect(await start(line)).toEqual({ code: 2, stdout: "", stderr: expect.stringMatching(message) });
});

it("rejects an option that it does not have", async () => {
  await expect(start("manifests", {}, { maxRestarts: 2 })).rejects.toThrow(/maxRestarts/);
});
