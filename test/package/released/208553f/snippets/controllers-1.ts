import https from "node:https";
import { KubeConfig } from "@kubernetes/client-node";
import { fromFetch, fromKubeConfig } from "kubeplan/run";

export function connect(kubeconfig: string) {
  const config = new KubeConfig();
  config.loadFromFile(kubeconfig);
  return fromKubeConfig(config, https);
}

export const connectWithFetch = (server: string, token: string) => fromFetch(fetch, server, { token });
