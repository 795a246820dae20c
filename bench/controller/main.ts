// `npm run bench:controller`: the example operator on a real control plane.
import { spawn } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { build } from "esbuild";
import { SITE_CRD } from "../../examples/operator/crd.js";
import { SITE } from "../../examples/operator/site.js";
import { startControlPlane } from "../../test/cluster/support/control-plane.js";
import { heapOverEvents } from "./memory.js";

const OPERATOR = "examples/operator/main.ts";
const EDITS = 31;
const folder = mkdtempSync(join(tmpdir(), "kubeplan-bench-"));

async function measure(owners: number) {
  const outfile = join(folder, "main.mjs");
  const js = 'import * as module_ from "node:module"; const require = module_.createRequire(import.meta.url);';
  await build({ entryPoints: [OPERATOR], outfile, bundle: true, platform: "node", format: "esm", banner: { js } });
  const plane = await startControlPlane({ controllers: false });
  const apply = (index: number, html: string) =>
    plane.send({
      method: "PATCH",
      path: `/apis/example.com/v1/namespaces/default/sites/site-${index}?fieldManager=bench`,
      headers: { "content-type": "application/apply-patch+yaml" },
      body: JSON.stringify({ ...SITE, metadata: { name: `site-${index}` }, spec: { html, replicas: 0, port: 80 } }),
    });
  plane.exec("kubectl", ["create", "namespace", "site-operator"]);
  plane.exec("kubectl", ["apply", "-f", "-"], JSON.stringify(SITE_CRD));
  for (let index = 0; index < owners; index++) while ((await apply(index, "first")).status >= 300) await sleep(100);

  const child = spawn(process.execPath, [outfile, "--kubeconfig", plane.kubeconfig], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  const passes = createInterface(child.stdout)[Symbol.asyncIterator]();
  async function untilWritten(count: number): Promise<void> {
    for (const done = new Set<string>(); done.size < count;) {
      const { value, done: hasExited } = await passes.next();
      if (hasExited) throw new Error(`${OPERATOR} has exited`);
      const [, key] = /^(\S+): converged, [1-9]/.exec(value) ?? [];
      if (key !== undefined) done.add(key);
    }
  }
  try {
    const started = performance.now();
    await untilWritten(owners);
    const perSecond = (1000 * owners) / (performance.now() - started);
    await sleep(2000);
    const times: number[] = [];
    for (let edit = 0; edit < EDITS; edit++) {
      await apply(edit, "second");
      const since = performance.now();
      await untilWritten(1);
      times.push(performance.now() - since);
      await sleep(100);
    }
    const megabytes = Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))?.[1]) / 1024;
    return {
      "owners per s": Math.round(perSecond),
      "ms from event to last write": Math.round(times.toSorted((a, b) => a - b)[EDITS >> 1] ?? NaN),
      "RSS in MB": Math.round(megabytes),
    };
  } finally {
    child.kill("SIGKILL");
    await plane.stop();
  }
}

const rows = [];
for (const owners of [100, 1000]) rows.push({ owners, ...(await measure(owners)) });
rmSync(folder, { recursive: true });
console.table(rows);
console.table(await heapOverEvents(200_000));
