// Does what docs/tutorial.md says, block by block, in one shell.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, delimiter, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { binaries } from "../cluster/support/binaries.js";
import { startControlPlane } from "../cluster/support/control-plane.js";
import { startPods } from "../cluster/support/pod-starter.js";

const PAGE = readFileSync(new URL("../../docs/tutorial.md", import.meta.url), "utf8");
const blocks = (language: string): string[] =>
  [...PAGE.matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\`$`, "gms"))].map((match) => match[1]!);

/** `source` is a tarball, or a git URL that takes its place in the command that installs it. */
export async function followTutorial(folder: string, source: string): Promise<void> {
  mkdirSync(folder);
  const isTarball = source.endsWith(".tgz");
  if (isTarball) cpSync(source, join(folder, basename(source)));
  const commands = blocks("sh").map((each) => (isTarball ? each : each.replace("./kubeplan-*.tgz", '"$SOURCE"')));
  const files = new Map(blocks("ts").map((code) => [/^\/\/ (\S+)/.exec(code)![1]!, code]));
  for (const [name, code] of files) writeFileSync(join(folder, name), code);
  const [dockerfile] = blocks("dockerfile") as [string];
  expect(`${files.get("operator.ts")}${dockerfile}`.match(/^.+$/gm)!.length).toBeLessThanOrEqual(15);

  const plane = await startControlPlane();
  onTestFinished(plane.stop);
  onTestFinished(await startPods(plane));
  // There is no Docker here, so the image's build step and its entry point run in the folder.
  const image = [
    /^RUN (.*)/m.exec(dockerfile)![1],
    [...JSON.parse(/^ENTRYPOINT (.*)/m.exec(dockerfile)![1]!), "preview"].join(" "),
  ];
  const script = [...commands, ...image, "kubectl get deployments -o wide"].join("\n");
  const env = {
    ...process.env,
    PATH: [binaries(), process.env.PATH].join(delimiter),
    SOURCE: source,
    KUBECONFIG: plane.kubeconfig,
    KUBECACHEDIR: join(folder, ".kube"),
    npm_config_prefer_offline: "true",
    npm_config_audit: "false",
  };
  const shell = spawn("bash", ["-e", "-o", "pipefail", "-c", `trap 'jobs -p | xargs -r kill' EXIT\n${script}`], {
    cwd: folder,
    env,
  });
  onTestFinished(() => void shell.kill());
  let output = "";
  for (const stream of [shell.stdout, shell.stderr]) stream.on("data", (chunk) => (output += chunk));
  expect(await once(shell, "close"), output).toEqual([0, null]);

  for (const shown of blocks("text")) expect(output).toContain(shown);
  expect(output).toMatch(/pass 1\n[^]*^pages +64 +True +Reconciled[^]*exit code 1\n[^]*No changes for 3 owners/m);
  expect(output.match(/^\w+ +1\/1 .* memcached:1\.6\.39/gm)).toHaveLength(3);
}
