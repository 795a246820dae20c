// `plan --kubeconfig` and `apply`, against the in-memory cluster over HTTP.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { Readable } from "node:stream";
import type { Send } from "kubeplan";
import { createCluster } from "kubeplan/testing";
import { serve } from "kubeplan/testing/server";
import { expect, it, onTestFinished } from "vitest";
import { runCommand } from "../../../src/cli/program.js";
import { configMap, deployment, secret } from "../../support/manifests.js";

async function live(options: any = {}, wrap = (send: Send) => send) {
  const cluster = createCluster(options);
  const server = await serve({ send: wrap(cluster.send) });
  const folder = mkdtempSync(join(tmpdir(), "kubeplan-"));
  onTestFinished(async () => (rmSync(folder, { recursive: true }), server.close()));
  const file = (name: string, text: string) => {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    return (writeFileSync(join(folder, name), text), join(folder, name));
  };
  const config = file(
    "config",
    JSON.stringify({
      apiVersion: "v1",
      kind: "Config",
      "current-context": "c",
      clusters: [{ name: "c", cluster: { server: server.url } }],
      users: [{ name: "u", user: {} }],
      contexts: [{ name: "c", context: { cluster: "c", user: "u" } }],
    }),
  );
  const kubeplan = async (args: string[], input = "") => {
    let output = "";
    const out = { color: false, write: (text: string) => void (output += text) };
    const code = await runCommand([...args, "--owner", "shop", "--kubeconfig", config], {
      stdin: () => Readable.from([Buffer.from(input)]),
      stdout: out,
      stderr: out,
    });
    return { code, output };
  };
  return { cluster, file, folder, kubeplan };
}
const yaml = (name: string) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n`;

it.each<[string, string]>([
  ["CR", `${yaml("b")}---\n${yaml("c")}`.replaceAll("\n", "\r")],
  ["CR after a comment", `# b\n${yaml("b")}---\n${yaml("c")}`.replaceAll("\n", "\r")],
  ["CR after a separator with a comment", `--- # b\n${yaml("b")}---\n${yaml("c")}`.replaceAll("\n", "\r")],
  ["CR after a separator with a comment, within", `${yaml("b")}--- # c\r${yaml("c").replaceAll("\n", "\r")}`],
  ["dots", `${yaml("b")}...\n${yaml("c")}`],
])("apply prunes nothing for %s", async (_, text) => {
  const { cluster, file, kubeplan } = await live();
  const files = [file("a.yaml", yaml("a")), file("b.yaml", `${yaml("b")}---\n${yaml("c")}`)];
  await kubeplan(["apply", ...files, "--yes"]);
  file("b.yaml", text);
  const { output } = await kubeplan(["apply", ...files, "--yes"]);
  expect(
    ["b", "c"].filter((name) => cluster.get(configMap(name))),
    output,
  ).toEqual(["b", "c"]);
});

it("apply's exit code is the same for the same state", async () => {
  const { file, kubeplan } = await live({ without: ["workloads"] });
  const path = file("d.json", JSON.stringify(deployment("web")));
  const [first, second] = [await kubeplan(["apply", path, "--yes"]), await kubeplan(["apply", path, "--yes"])];
  expect(second.code, first.output + second.output).toBe(first.code);
});

it("asks, and applies", async () => {
  const { file, kubeplan } = await live();
  const path = file("d.json", JSON.stringify([deployment("web"), secret("s")]));
  expect([
    (await kubeplan(["plan", path])).code,
    (await kubeplan(["apply", path], "n\n")).code,
    (await kubeplan(["apply", path], "y\ny\n")).code,
    (await kubeplan(["plan", path])).code,
  ]).toEqual([1, 1, 0, 0]);
});

it.each([401, 403])("plan is an error when every read gets %i", async (status) => {
  const { file, kubeplan } = await live({}, () => async () => ({
    status,
    body: JSON.stringify({ kind: "Status", code: status, message: "no" }),
  }));
  const { code, output } = await kubeplan(["plan", file("a.yaml", yaml("a"))]);
  expect(code, output).toBe(2);
});

it("plan does not call a Secret that it may not read absent", async () => {
  let mayRead = true;
  const { file, kubeplan } = await live(
    {},
    (send) => async (request) =>
      !mayRead && request.path.includes("/secrets")
        ? {
            status: 403,
            body: JSON.stringify({
              kind: "Status",
              code: 403,
              reason: "Forbidden",
              message: "User cannot get resource secrets",
            }),
          }
        : send(request),
  );
  const path = file("s.json", JSON.stringify(secret("s")));
  await kubeplan(["apply", path, "--yes"]);
  mayRead = false;
  expect((await kubeplan(["plan", path])).output).not.toContain("it does not exist");
});

it("warns of a subfolder that is not read, and of a file that is empty", async () => {
  const { file, folder, kubeplan } = await live();
  file("m/a.yaml", yaml("a"));
  file("m/db/b.yaml", yaml("b"));
  file("m/c.yaml", "");
  const { output } = await kubeplan(["plan", join(folder, "m")]);
  expect(output).toMatch(/--recursive[^]*This file is empty/);
});
