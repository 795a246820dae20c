// Serves /healthz, /readyz and /metrics.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Metric, RunningController } from "../controller/types.js";
import type { Address } from "./flags.js";

/** `running` gives nothing until the controller has started. */
export async function serveProbes(
  at: Address,
  running: () => RunningController | undefined,
): Promise<{ readonly address: string; readonly close: () => void }> {
  const server = createServer(({ url = "" }, response) => {
    const [status, body] = answer(url.replace(/\?.*/s, ""), running());
    response.writeHead(status, { "content-type": "text/plain; version=0.0.4; charset=utf-8" }).end(body);
  });
  await once(server.listen(at), "listening");
  const { address, port, family } = server.address() as AddressInfo;
  return {
    address: `${family === "IPv6" ? `[${address}]` : address}:${port}`,
    close: () => server.close().closeAllConnections(),
  };
}

/** A restart would not mend a cluster that cannot be reached, so only readiness depends on that. */
function answer(path: string, controller: RunningController | undefined): readonly [status: number, body: string] {
  if (path === "/healthz") return [200, "ok\n"];
  if (path === "/metrics") return [200, exposition(controller?.metrics() ?? [])];
  if (path !== "/readyz") return [404, "Try /healthz, /readyz or /metrics.\n"];
  return controller?.health().ready ? [200, "ok\n"] : [503, "not ready\n"];
}

/** Prometheus' text format. */
function exposition(metrics: readonly Metric[]): string {
  const escaped = (text: string): string => text.replaceAll("\\", "\\\\").replaceAll("\n", "\\n");
  const lines = metrics.flatMap(({ name, help, type, values }) => [
    `# HELP ${name} ${escaped(help)}`,
    `# TYPE ${name} ${type}`,
    ...values.map(({ metricName = name, labels, value }) => {
      const pairs = Object.entries(labels).map(
        ([key, text]) => `${key}="${escaped(String(text)).replaceAll('"', '\\"')}"`,
      );
      return `${metricName}${pairs.length === 0 ? "" : `{${pairs.join(",")}}`} ${value}`;
    }),
  ]);
  return lines.map((line) => `${line}\n`).join("");
}
