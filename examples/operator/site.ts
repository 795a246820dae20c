// The custom resource, and what one of them wants. This is the part that your own operator replaces.
import type { V1ConfigMap, V1Deployment, V1Service } from "@kubernetes/client-node";
import type { Desired, Ref } from "kubeplan";

export const SITE = { apiVersion: "example.com/v1", kind: "Site" };

export interface Site {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: { readonly name: string; readonly namespace: string; readonly uid: string };
  readonly spec: {
    readonly html: string;
    readonly replicas: number;
    /** Without one, the site has no Service. */
    readonly port?: number;
    /** Added to the namespace's default ServiceAccount, which is somebody else's. */
    readonly pullSecret?: string;
  };
}

export function render(site: Site): Desired {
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
}

/** A site that uses every feature. What the operator may do is derived from it. */
export const FULLEST_SITE: Site = {
  ...SITE,
  metadata: { name: "any", namespace: "any", uid: "any" },
  spec: { html: "", replicas: 1, port: 80, pullSecret: "any" },
};
