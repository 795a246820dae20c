// The only way from the command to a cluster: a kubeconfig that is named on the command line.
import http from "node:http";
import https from "node:https";
import type { Send } from "../model/send.js";
import { fromKubeConfig } from "../run/from-kubeconfig.js";
import { fileError, ThrownInputError } from "./errors.js";

export interface Connection {
  readonly send: Send;
  readonly context: string;
  readonly server: string;
  readonly namespace: string | undefined;
}

export async function connect(file: string, context: string | undefined): Promise<Connection> {
  const { KubeConfig } = await import("@kubernetes/client-node").catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ERR_MODULE_NOT_FOUND") throw error;
    throw new ThrownInputError(
      "--kubeconfig needs a package that is not installed",
      "Run: npm install @kubernetes/client-node",
    );
  });
  const config = new KubeConfig();
  try {
    config.loadFromFile(file);
  } catch (error) {
    // A parser's message would quote the file, credentials and all.
    throw (error as NodeJS.ErrnoException).code
      ? fileError(error, file)
      : new ThrownInputError("this is not a valid kubeconfig", "Check it with kubectl config view.", { file });
  }
  const name = context ?? config.getCurrentContext();
  config.setCurrentContext(name);
  const server = config.getContextObject(name) && config.getCurrentCluster()?.server;
  if (!server) {
    const known = config.getContexts().map((each) => each.name);
    const remedy = known.length === 0 ? "Add a context to it." : `Pass --context with one of: ${known.join(", ")}.`;
    throw new ThrownInputError(
      name ? `it has no context ${name} with a cluster` : "it has no current context",
      remedy,
      { file },
    );
  }
  return {
    send: fromKubeConfig(config, server.startsWith("http:") ? http : https),
    context: name,
    server,
    namespace: config.getContextObject(name)?.namespace,
  };
}
