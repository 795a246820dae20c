// The owners of the controller's bench. Each has a ConfigMap, an account, a Service and a Deployment, which is stamped
// with the ConfigMap and names a Secret that the user has made.
import type { ApiObject, Desired } from "kubeplan";

export const SHOP = { apiVersion: "bench.test/v1", kind: "Shop" };

const anything = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
const schema = { openAPIV3Schema: { type: "object", properties: { spec: anything, status: anything } } };
export const SHOP_CRD = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "shops.bench.test" },
  spec: {
    group: "bench.test",
    scope: "Namespaced",
    names: { kind: "Shop", plural: "shops" },
    versions: [{ name: "v1", served: true, storage: true, subresources: { status: {} }, schema }],
  },
};

export const shop = (serial: number, image = "shop:1") => ({
  ...SHOP,
  metadata: { name: `shop-${serial}` },
  spec: { image },
});
export const secretOf = (serial: number) => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name: `shop-${serial}` },
  stringData: { password: `password-${serial}` },
});

/** With `stampsSecret`, a change to the Secret restarts the pods too, so its content has to be read. */
export const rendering =
  (stampsSecret = false) =>
  (owner: ApiObject): Desired => {
    const { name } = owner.metadata;
    const [metadata, labels] = [{ name }, { app: name }];
    const ref = (apiVersion: string, kind: string) => ({ apiVersion, kind, name });
    const envFrom = [{ configMapRef: metadata }, { secretRef: metadata }];
    const containers = [{ name: "shop", image: (owner.spec as { image: string }).image, envFrom }];
    const template = { metadata: { labels }, spec: { serviceAccountName: name, containers } };
    const from = [ref("v1", "ConfigMap"), ...(stampsSecret ? [ref("v1", "Secret")] : [])];
    return {
      manager: "bench",
      owner,
      objects: [
        { apiVersion: "v1", kind: "ConfigMap", metadata, data: { greeting: name } },
        { apiVersion: "v1", kind: "ServiceAccount", metadata },
        { apiVersion: "v1", kind: "Service", metadata, spec: { selector: labels, ports: [{ port: 80 }] } },
        { apiVersion: "apps/v1", kind: "Deployment", metadata, spec: { selector: { matchLabels: labels }, template } },
      ],
      stamps: [{ from, to: ref("apps/v1", "Deployment"), key: "bench.test/content" }],
      standardConditions: true,
    };
  };

export async function heapInBytes(): Promise<number> {
  // A weak reference keeps its target until the present job is over.
  await new Promise((resolve) => setTimeout(resolve, 10));
  gc!();
  gc!();
  return process.memoryUsage().heapUsed;
}

export const median = (values: readonly number[]): number =>
  values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;
