// Kubeconfigs and exec plugins in a folder that lasts for one test.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

export const EXEC_VERSION = "client.authentication.k8s.io/v1";

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "kubeplan-kubeconfig-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const write = (name: string, content: string | Buffer): string => {
    writeFileSync(join(folder, name), content, { mode: 0o700 });
    return join(folder, name);
  };
  return {
    folder,
    write,
    kubeconfig: (user: object, cluster: object = {}) =>
      write(
        "config",
        JSON.stringify({
          "current-context": "c",
          contexts: [{ name: "c", context: { cluster: "k", user: "u" } }],
          clusters: [{ name: "k", cluster: { server: "https://127.0.0.1:1", ...cluster } }],
          users: [{ name: "u", user }],
        }),
      ),
    /** Writes a plugin that prints this status, and returns the `exec` field that runs it. */
    plugin: (status: object) => {
      const reply = JSON.stringify({ apiVersion: EXEC_VERSION, kind: "ExecCredential", status });
      write("plugin", `#!/bin/sh\necho "$KUBERNETES_EXEC_INFO" >> ${folder}/runs\nprintf %s '${reply}'\n`);
      return { apiVersion: EXEC_VERSION, command: "./plugin", interactiveMode: "Never" };
    },
    /** What each run of the plugin was told. */
    runs: (): any[] =>
      readFileSync(join(folder, "runs"), "utf8")
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line)),
  };
}
