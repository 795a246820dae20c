import type { ApiObject, Send } from "kubeplan";
import { reconcile } from "kubeplan/run";

export function reconcileBot(bot: ApiObject, send: Send) {
  const { name } = bot.metadata;
  const annotations = { "kubernetes.io/service-account.name": name };
  const type = "kubernetes.io/service-account-token";
  const objects = [
    // In any order: the account is written before its token. What is no longer listed is pruned.
    { apiVersion: "v1", kind: "Secret", metadata: { name, annotations }, type },
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { name } },
    { apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data: { spec: JSON.stringify(bot.spec) } },
  ];
  // Resolves to { state: "converged" | "waiting" | "blocked" | "retry" | "invalid", requeueAfterMs, ... }
  return reconcile({ manager: "bot-controller", owner: bot, objects, standardConditions: true }, send);
}
