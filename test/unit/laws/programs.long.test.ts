// `checkProgram`, with operators on plain client-node. `npm run bugs` searches for all ten bugs from a seed alone.
import { LawError, type Schedule } from "kubeplan/testing";
import { checkProgram } from "kubeplan/testing/server";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { BUGS } from "../../../examples/bugs/all.js";
import { check } from "../../../examples/bugs/bug.js";

const spec = (replicas: number, storage = "1Gi") => ({ spec: { replicas, storage } });
const round = (change: any, ...faults: any[]) => ({
  change,
  passes: faults.length > 0 ? [faults] : [],
  recovers: true,
});

test.for<[string, string, Schedule<any>]>([
  [
    "648",
    "harmless",
    [round(spec(1)), round({ deletion: "Background" }), round(spec(1), { kind: "watch-rewind", behind: 16 })],
  ],
  ["782", "crash-safe", [round(spec(1)), round(spec(1, "2Gi"), { kind: "crash", on: "write", at: 1 })]],
])("bug %s breaks %s, and its corrected version does not", async ([number, law, schedule]) => {
  const bug = BUGS.find(({ source }) => source.endsWith(`#${number}`))!;
  const only = { runs: 0, examples: [schedule] };
  const found = await check(bug, false, only).catch((error: unknown) => error);
  expect(found).toBeInstanceOf(LawError);
  expect(found).toMatchObject({ law, message: expect.stringContaining("may not repeat exactly") });
  expect((await check(bug, true, only)).compared).toBeGreaterThan(0);
});

/** A program that copies its owner's data to another ConfigMap, once, when it starts. */
const COPY_ONCE = `
  const { server } = JSON.parse(require("fs").readFileSync(process.env.KUBECONFIG)).clusters[0].cluster;
  const maps = server + "/api/v1/namespaces/default/configmaps/";
  setInterval(() => {}, 1000);
  fetch(maps + "owner").then((reply) => reply.json()).then(({ data }) => fetch(maps + "copy?fieldManager=m", {
    method: "PATCH",
    headers: { "content-type": "application/apply-patch+yaml" },
    body: JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "copy" }, data }),
  }));`;

const run = (...program: string[]) =>
  checkProgram({
    specs: fc.constant("a"),
    owner: (value: string) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "owner" }, data: { value } }),
    program,
    silenceMs: 80,
    retryMs: 300,
    runs: 0,
    examples: [[round({ spec: "a" }), round({ spec: "b" })]],
  });

test("a process is started and restarted, and one that watches nothing breaks wakes", async () => {
  await expect(run(process.execPath, "-e", COPY_ONCE)).rejects.toMatchObject({ law: "wakes" });
});

test("a command that does not start is an error that shows its output", async () => {
  await expect(run("no-such-program")).rejects.toThrow(/ended before its first request.*ENOENT/);
  await expect(run(process.execPath, "-e", "console.error('no config'); process.exit(3)")).rejects.toThrow(
    /code 3[^]*no config/,
  );
});
