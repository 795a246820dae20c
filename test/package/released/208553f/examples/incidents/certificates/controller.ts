// One certificate for each service on each node. cert-manager keeps a Secret, and its key, when the Certificate goes.
import type { Desired } from "kubeplan";
import { conditions, crd, list, struct, text, type Resource } from "../resources.js";

export type NodeSet = Resource<{
  readonly services: readonly string[];
  readonly nodes: Readonly<Record<string, { readonly hostName: string }>>;
}>;

export const definitions = [
  crd(
    "NodeSet",
    { services: list(text), nodes: { type: "object", additionalProperties: struct({ hostName: text }) } },
    {},
  ),
  // As much of cert-manager's Certificate as this example uses.
  crd(
    "Certificate",
    { secretName: text, dnsNames: list(text), issuerRef: struct({ name: text }) },
    { conditions },
    { group: "cert-manager.io" },
  ),
];

const CERTIFICATE = { apiVersion: "cert-manager.io/v1", kind: "Certificate" };

export function certificates({ metadata, spec: { services, nodes } }: NodeSet) {
  return Object.values(nodes).flatMap(({ hostName }) =>
    services.map((service) => ({
      ...CERTIFICATE,
      metadata: { name: `${service}-${hostName}`, labels: { "node-set": metadata.name } },
      spec: { secretName: `cert-${service}-${hostName}`, dnsNames: [hostName], issuerRef: { name: "internal" } },
    })),
  );
}

/** A Certificate that is not listed goes, and its Secret after it. */
export function desired(nodeSet: NodeSet): Desired {
  return {
    manager: "node-sets",
    owner: nodeSet,
    objects: certificates(nodeSet),
    // Finds what versions from before kubeplan left behind.
    sweep: [{ ...CERTIFICATE, matchLabels: { "node-set": nodeSet.metadata.name } }],
    policy: { allowEmpty: true },
  };
}
