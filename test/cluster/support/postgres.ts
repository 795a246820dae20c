// A real PostgreSQL on loopback, whose only way in is a password.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { vi } from "vitest";
import { postgresBinaries } from "./binaries.js";
import { freePorts } from "./control-plane.js";

/** The server refuses to run as root. */
const NOBODY = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;

export async function startPostgres(adminPassword: string) {
  const [bin, folder] = [postgresBinaries(), mkdtempSync(join(tmpdir(), "kubeplan-postgres-"))];
  const [data, passwordFile, options] = [join(folder, "data"), join(folder, "password"), { ...NOBODY, cwd: folder }];
  if (NOBODY) chownSync(folder, NOBODY.uid, NOBODY.gid);
  writeFileSync(passwordFile, adminPassword);
  execFileSync(
    join(bin, "initdb"),
    ["-D", data, "-U", "admin", "-A", "scram-sha-256", `--pwfile=${passwordFile}`, "--no-sync", "--no-locale"],
    options,
  );

  const address = { host: "127.0.0.1", port: (await freePorts(1))[0]! };
  const flags = ["-D", data, "-h", address.host, "-p", `${address.port}`, "-k", "", "-F"];
  const server = spawn(join(bin, "postgres"), flags, { ...options, stdio: "ignore" });

  async function connect(user: string, password: string): Promise<pg.Client> {
    const client = new pg.Client({ ...address, user, password, database: "postgres" }).on("error", () => {});
    await client.connect();
    return client;
  }
  async function query(user: string, password: string, sql: string): Promise<any[]> {
    const client = await connect(user, password);
    return (await client.query(sql).finally(() => client.end())).rows;
  }
  async function stop(): Promise<void> {
    server.kill("SIGINT");
    await once(server, "exit");
    rmSync(folder, { recursive: true });
  }
  await vi.waitFor(() => query("admin", adminPassword, "SELECT"), { timeout: 30_000 });
  return { address, connect, query, stop };
}
