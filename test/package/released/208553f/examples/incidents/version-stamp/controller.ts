// A server whose Deployment records the version of its ConfigMap, and mounts a Secret that somebody else may delete.
import type { Desired } from "kubeplan";
import { crd, list, text, type Resource } from "../resources.js";

export type PolicyServer = Resource<{ readonly policies: readonly string[]; readonly pullSecret?: string }>;

export const definitions = [
  crd("PolicyServer", { policies: list(text), pullSecret: text }, { warnings: list(text) }, { scope: "Cluster" }),
];

export const NAMESPACE = "default";
export const VERSION = "example.test/config-version";

export function configMap({ metadata: { name }, spec }: PolicyServer) {
  return {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name, namespace: NAMESPACE },
    data: { policies: spec.policies.join() },
  };
}

export function deployment({ metadata: { name }, spec: { pullSecret } }: PolicyServer) {
  const volumes = [
    { name: "policies", configMap: { name } },
    ...(pullSecret ? [{ name: "pull", secret: { secretName: pullSecret } }] : []),
  ];
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name, namespace: NAMESPACE },
    spec: {
      selector: { matchLabels: { app: name } },
      template: {
        metadata: { labels: { app: name } },
        spec: { containers: [{ name: "server", image: "registry.invalid/policies:1" }], volumes },
      },
    },
  };
}

/** The stamp is written by the plan that writes its source. A missing Secret is reported, and stops nothing. */
export function desired(server: PolicyServer): Desired {
  const { name } = server.metadata;
  return {
    manager: "policy-servers",
    owner: server,
    namespace: NAMESPACE,
    objects: [configMap(server), deployment(server)],
    stamps: [
      {
        from: [{ apiVersion: "v1", kind: "ConfigMap", name }],
        to: { apiVersion: "apps/v1", kind: "Deployment", name },
        key: VERSION,
        value: "resourceVersion",
        at: ["annotation", "podLabel"],
      },
    ],
    status: ({ notes }) => ({
      warnings: notes.filter(({ code }) => code === "reference-absent").map(({ cause }) => cause),
    }),
  };
}
