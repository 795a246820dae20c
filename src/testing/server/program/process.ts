// Runs a command against a kubeconfig, and against no other cluster.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export interface Command {
  readonly words: readonly string[];
  readonly env: Readonly<Record<string, string>> | undefined;
  readonly cwd: string | undefined;
  readonly onOutput: (text: string) => void;
}

/** Through these, a client could find another cluster. */
export const FINDS_A_CLUSTER = /^(?:KUBECONFIG|HOME|USERPROFILE|KUBERNETES_(?:MASTER|SERVICE_\w+|PORT\w*))$/i;

/** A process that has left the group may hold the pipes open for ever. */
const LAST_OUTPUT_MS = 200;

/** It is told the running group's id. Its input ends when this process does, even by SIGKILL, which no handler sees. */
const WATCHDOG = `
  let told = "";
  process.stdin.on("data", (text) => (told = (told + text).slice(-32))).on("close", () => {
    const pid = Number(told.trim().split("\\n").pop());
    for (const target of pid > 1 ? [-pid, pid] : []) try { process.kill(target, "SIGKILL"); break; } catch {}
    require("fs").rmSync(process.argv[1], { recursive: true, force: true, maxRetries: 3 });
  });`;

/** Starts one life of the command after another. Only one runs at a time, and none outlives this process. */
export class Supervisor {
  readonly #command: Command;
  readonly #folder = mkdtempSync(join(tmpdir(), "kubeplan-program-"));
  readonly #watchdog = spawn(process.execPath, ["-e", WATCHDOG, this.#folder], {
    env: {},
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  readonly #watchdogEnded = once(this.#watchdog, "exit").catch(() => {});

  constructor(command: Command) {
    this.#command = command;
    this.#watchdog.stdin.on("error", () => {});
  }

  start(kubeconfig: string, exited: (why: string) => void): { readonly stop: () => Promise<void> } {
    const { words, cwd, onOutput } = this.#command;
    const home = mkdtempSync(join(this.#folder, "home-"));
    // A program that ignores KUBECONFIG looks here.
    const file = join(home, ".kube", "config");
    mkdirSync(join(home, ".kube"));
    writeFileSync(file, kubeconfig);
    const [program = "", ...args] = words.map((word) => word.split("{kubeconfig}").join(file));
    // In a group of its own, so that the kill reaches what `npm start` or `go run` has started.
    const env = this.#environment(home, file);
    const child = spawn(program, args, { env, cwd, detached: true, stdio: ["ignore", "pipe", "pipe"] });
    this.#watchdog.stdin.write(`${child.pid ?? 0}\n`);
    for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", onOutput);
    const closed = new Promise((resolve) => child.on("close", resolve));
    const ended = new Promise<string>((resolve) => {
      child.on("error", ({ message }) => resolve(message));
      child.on("exit", (code, signal) => resolve(signal ?? `code ${code}`));
    }).then(async (why) => {
      await Promise.race([closed, sleep(LAST_OUTPUT_MS)]);
      exited(why);
    });
    const stop = async (): Promise<void> => {
      try {
        if (child.pid !== undefined) process.kill(-child.pid, "SIGKILL");
      } catch {
        child.kill("SIGKILL");
      }
      await ended;
      this.#watchdog.stdin.write("0\n");
      for (const stream of [child.stdout, child.stderr]) stream.destroy();
      rmSync(home, { recursive: true, force: true, maxRetries: 3 });
    };
    return { stop };
  }

  async close(): Promise<void> {
    this.#watchdog.stdin.end();
    await this.#watchdogEnded;
  }

  #environment(home: string, kubeconfig: string): NodeJS.ProcessEnv {
    const inherited = Object.entries(process.env).filter(([name]) => !FINDS_A_CLUSTER.test(name));
    const env: NodeJS.ProcessEnv = { PYTHONUNBUFFERED: "1", ...Object.fromEntries(inherited), ...this.#command.env };
    const direct = [env.NO_PROXY ?? env.no_proxy ?? [], "127.0.0.1"].flat().join(",");
    return { ...env, KUBECONFIG: kubeconfig, HOME: home, USERPROFILE: home, NO_PROXY: direct, no_proxy: direct };
  }
}
