// The custom resource, and what one of them wants. This is the part that your own operator replaces.
import type { V1ConfigMap, V1Deployment, V1Service } from "@kubernetes/client-node";
import { defineKind, type Ref, type Render } from "kubeplan";
import { z } from "zod";

export const Site = defineKind({
  apiVersion: "example.com/v1",
  kind: "Site",
  spec: z.object({
    html: z.string().describe("The front page."),
    replicas: z.int().min(0).max(100).default(1),
    port: z.int().min(1).max(65535).optional().describe("Without one, the site has no Service."),
    pullSecret: z.string().optional().describe("Added to the namespace's default ServiceAccount."),
  }),
  status: z.object({ url: z.string() }),
  columns: { URL: "status.url" },
});

export const render: Render<typeof Site> = (site) => {
  const { name } = site.metadata;
  const { html, replicas, port, pullSecret } = site.spec;
  const ref = (apiVersion: string, kind: string): Ref => ({ apiVersion, kind, name });
  const labels = { "example.com/site": name };

  const content: V1ConfigMap = {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name },
    data: { "index.html": html },
  };
  const volumeMounts = [{ name: "content", mountPath: "/usr/share/nginx/html" }];
  const server: V1Deployment = {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name },
    spec: {
      replicas,
      selector: { matchLabels: labels },
      template: {
        metadata: { labels },
        spec: {
          containers: [{ name: "nginx", image: "nginx:1.27", volumeMounts }],
          volumes: [{ name: "content", configMap: { name } }],
        },
      },
    },
  };
  const service = (from: number): V1Service => ({
    apiVersion: "v1",
    kind: "Service",
    metadata: { name },
    spec: { selector: labels, ports: [{ port: from, targetPort: 80 }] },
  });
  const account = { apiVersion: "v1", kind: "ServiceAccount", name: "default" };

  return {
    manager: "site-operator",
    owner: site,
    objects: port === undefined ? [content, server] : [content, server, service(port)],
    stamps: [{ from: [ref("v1", "ConfigMap")], to: ref("apps/v1", "Deployment"), key: "example.com/content" }],
    contributions: pullSecret ? [{ target: account, path: ["imagePullSecrets"], entries: [{ name: pullSecret }] }] : [],
    status: port === undefined ? {} : { url: `http://${name}.${site.metadata.namespace}:${port}` },
    standardConditions: true,
  };
};
