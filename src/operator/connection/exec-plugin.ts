// The protocol of client-go's credential plugins.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { createSecureContext } from "node:tls";
import { isatty } from "node:tty";
import { isSome, tryCatch } from "fp-ts/lib/Option.js";
import { parse } from "yaml";
import { stringAt, type Json } from "../../model/json/json.js";
import type { Cluster, Exec } from "./fields.js";

export interface Credentials {
  readonly authorization: string | undefined;
  readonly cert: string | undefined;
  readonly key: string | undefined;
  readonly expiresAt: number;
}

export function isPair(cert: string, key: string | undefined): boolean {
  return isSome(tryCatch(() => createSecureContext({ cert, key })));
}

/** Long enough for a person to sign in. Every request waits for the plugin, so it must not hang for good. */
const TIMEOUT_MS = 5 * 60_000;

export async function runPlugin(exec: Exec, cluster: Cluster, env: NodeJS.ProcessEnv): Promise<Credentials> {
  const { command, args = [], apiVersion, interactiveMode = "IfAvailable" } = exec;
  const failure = (why: string): Error => new Error(`the kubeconfig's exec plugin ${command} ${why}`);
  const interactive = interactiveMode !== "Never" && isatty(0);
  if (interactiveMode === "Always" && !interactive)
    throw failure("has interactiveMode Always, but there is no terminal");

  const spec = { interactive, ...(exec.provideClusterInfo && { cluster: clusterInfo(cluster) }) };
  const child = spawn(command, [...args], {
    env: {
      ...env,
      ...Object.fromEntries((exec.env ?? []).map(({ name, value = "" }) => [name, value])),
      KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: "ExecCredential", spec }),
    },
    stdio: [interactive ? "inherit" : "ignore", "pipe", "inherit"],
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const [output] = await Promise.all([text(child.stdout), once(child, "close")]).catch(
    ({ code }: NodeJS.ErrnoException) => {
      if (code === "ABORT_ERR") throw failure(`did not end within ${TIMEOUT_MS / 60_000} minutes`);
      throw failure(
        code === "ENOENT" ? `is not installed. ${exec.installHint ?? ""}`.trim() : `cannot be run (${code})`,
      );
    },
  );
  if (child.exitCode !== 0) throw failure(`ended with ${child.exitCode ?? child.signalCode}`);

  const reply = parsed(output);
  if (stringAt(reply, "apiVersion") !== apiVersion)
    throw failure(`printed no ExecCredential of apiVersion ${apiVersion}`);
  const [token, cert, key, expiry] = ["token", "clientCertificateData", "clientKeyData", "expirationTimestamp"].map(
    (field) => stringAt(reply, "status", field),
  );
  if (!cert !== !key) throw failure("gave only one of clientCertificateData and clientKeyData");
  if (cert && !isPair(cert, key)) throw failure("gave a certificate and a key that are no valid pair");
  if (!token && !cert) throw failure("gave neither a token nor a certificate");
  const expiresAt = expiry === undefined ? Infinity : Date.parse(expiry);
  if (Number.isNaN(expiresAt)) throw failure("gave an expirationTimestamp that is no time");
  return { authorization: token && `Bearer ${token.trim()}`, cert, key, expiresAt };
}

/** A parser's error would quote the credentials. */
function parsed(output: string): Json {
  try {
    return parse(output, { logLevel: "error" }) as Json;
  } catch {
    return null;
  }
}

function clusterInfo({ extensions = [], "certificate-authority": file, ...rest }: Cluster): object {
  return {
    ...rest,
    ...(file && { "certificate-authority-data": readFileSync(file, "base64") }),
    config: extensions.find(({ name }) => name === "client.authentication.k8s.io/exec")?.extension ?? null,
  };
}
