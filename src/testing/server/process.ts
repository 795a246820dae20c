// Runs a program against a kubeconfig, and against no other cluster.
import { spawn } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { printable } from "../../explain/printable.js";

const OUTPUT_KEPT = 1000;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

export function spawnWith(
  [command = "", ...args]: readonly string[],
  kubeconfig: string,
  exited: (why: string) => void,
): { stop: () => Promise<void> } {
  const home = mkdtempSync(join(tmpdir(), "kubeplan-program-"));
  const file = join(home, "kubeconfig");
  writeFileSync(file, kubeconfig);
  // A program that ignores KUBECONFIG must find neither the user's own file nor the cluster that it runs in.
  const env = { ...process.env, KUBECONFIG: file, HOME: home, USERPROFILE: home, KUBERNETES_SERVICE_HOST: undefined };
  // In a group of its own, so that the kill reaches what `npm start` or a shell has started.
  const child = spawn(command, args, { env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  let output = "";
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding("utf8").on("data", (text: string) => (output = (output + text).slice(-OUTPUT_KEPT)));
  child.on("error", ({ message }) => exited(message));
  const closed = new Promise<void>((resolve) =>
    child.on("close", (code, signal) =>
      resolve(exited(printable(`${signal ?? `code ${code}`}: ${output.trim().replaceAll(/\s+/g, " ")}`))),
    ),
  );
  const kill = (): void => {
    try {
      if (child.pid !== undefined) process.kill(-child.pid, "SIGKILL");
    } catch {
      child.kill("SIGKILL");
    }
    rmSync(home, { recursive: true, force: true });
  };
  // Its group gets no Ctrl-C from the terminal.
  const interrupted = (signal: NodeJS.Signals): void => {
    kill();
    if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
  };
  process.once("exit", kill);
  for (const signal of SIGNALS) process.once(signal, interrupted);
  return {
    stop: () => {
      process.off("exit", kill);
      for (const signal of SIGNALS) process.off(signal, interrupted);
      kill();
      return closed;
    },
  };
}
