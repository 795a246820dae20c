import { withMetadata } from "../../../model/json/copy.js";
import { equal, listAt, objectAt, stringAt } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import type { Client } from "../types.js";
import { alive, is, type Builtin } from "./builtin.js";

const SERVICE_NAME = "kubernetes.io/service-name";
const SLICE_MANAGER = { "endpointslice.kubernetes.io/managed-by": "endpointslice-controller.k8s.io" };

function ensure(client: Client, current: ApiObject | undefined, wanted: ApiObject): void {
  const { labels } = wanted.metadata;
  if (current === undefined) client.create(wanted);
  else if (!equal(current.metadata.labels, labels)) client.update(withMetadata(current, { labels }));
}

/** A Service's labels are copied to its Endpoints, which have no owner, and to an EndpointSlice. */
export const endpoints: Builtin = {
  name: "endpoints",
  watches: ({ after, object }) =>
    is(object, "Service") ||
    (after === undefined && (is(object, "Endpoints") || is(object, "EndpointSlice", "discovery.k8s.io"))),
  react: ({ object }, client) => {
    const { namespace } = object.metadata;
    const name = (object.kind === "EndpointSlice" && object.metadata.labels?.[SERVICE_NAME]) || object.metadata.name;
    const service = client.get({ apiVersion: "v1", kind: "Service", namespace, name });
    const plain = { apiVersion: "v1", kind: "Endpoints", metadata: { namespace, name } };
    if (service === undefined) return object.kind === "Service" ? client.delete(plain) : undefined;
    const { selector, type, clusterIP } = objectAt(service, "spec") ?? {};
    if (selector === undefined || type === "ExternalName" || !alive(client, service)) return;

    const labels = {
      ...service.metadata.labels,
      ...(clusterIP === "None" && { "service.kubernetes.io/headless": "" }),
    };
    const managed = { ...labels, "endpoints.kubernetes.io/managed-by": "endpoint-controller" };
    ensure(client, client.get(plain), withMetadata(plain, { labels: managed }));

    const uid = service.metadata.uid ?? "";
    const slice: ApiObject = {
      apiVersion: "discovery.k8s.io/v1",
      kind: "EndpointSlice",
      metadata: {
        namespace,
        name: `${name}-${uid.slice(-5)}`,
        generateName: `${name}-`,
        labels: { ...labels, ...SLICE_MANAGER, [SERVICE_NAME]: name },
        ownerReferences: [{ apiVersion: "v1", kind: "Service", name, uid, controller: true, blockOwnerDeletion: true }],
      },
      addressType: "IPv4",
    };
    ensure(client, client.get(slice), slice);
  },
};

export const loadBalancer: Builtin = {
  name: "load-balancer",
  watches: ({ after }) =>
    after !== undefined && is(after, "Service") && stringAt(after, "spec", "type") === "LoadBalancer",
  react: ({ object }, client) => {
    const service = alive(client, object);
    if (stringAt(service, "spec", "type") !== "LoadBalancer") return;
    if (listAt(service, "status", "loadBalancer", "ingress").length > 0) return;
    const ingress = [{ hostname: `${object.metadata.name}.${object.metadata.namespace}.invalid` }];
    client.patch(object, { status: { loadBalancer: { ingress } } }, { subresource: "status" });
  },
};
