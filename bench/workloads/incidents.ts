// Shapes that have hurt real controllers. Each is installed once, and then planned in several situations.
import type { ApiObject, Contribution } from "../../src/index.js";
import { DEPENDS_ON } from "../../src/model/format.js";
import { canonical, stringAt } from "../../src/model/json/json.js";
import { DEFINITIONS, GROUP, namespaceCalled, platform } from "./definitions.js";
import { Random, times } from "./random.js";
import { beforeInstall, wantingNothing } from "./selections.js";
import { Server } from "./server.js";
import { MANAGER, paginate, writeOf, type Workload } from "./workload.js";

/** Workloads by the name of their situation. */
export type Incident = (size: number) => Readonly<Record<string, Workload>>;

const SEED = 2;
const namespace = "default";

function pagesOf(manifests: readonly ApiObject[]): string[] {
  return paginate(manifests, (manifest) => JSON.stringify(manifest));
}

function base64(random: Random, bytes: number): string {
  return Buffer.from(random.hex(bytes)).toString("base64");
}

interface Installation {
  readonly objects: readonly ApiObject[];
  readonly contributions?: readonly Contribution[];
  /** What others have made. */
  readonly existing?: (server: Server) => readonly ApiObject[];
}

function installed(
  size: number,
  { objects, contributions, existing }: Installation,
): [unchanged: Workload, newOwner: ApiObject] {
  const server = new Server(SEED);
  const desired = { manager: MANAGER, owner: server.create(platform("main")), objects, contributions };
  const fixtures = [...DEFINITIONS, namespaceCalled(namespace)].map((object) => server.create(object));
  const { owner, others } = server.install(desired, [...fixtures, ...(existing?.(server) ?? [])]);
  const header = JSON.stringify({ manager: MANAGER, owner, contributions });
  const livePages = paginate([owner, ...others], canonical);
  return [{ size, header, livePages, manifestPages: pagesOf(objects), writes: [] }, desired.owner];
}

/** Two Certificates for each node. Their Secrets are cert-manager's, and must go when the node does. */
export const certificates: Incident = (nodes) => {
  const random = new Random(SEED);
  const certificate = (service: string, hostname: string): ApiObject => ({
    apiVersion: "cert-manager.io/v1",
    kind: "Certificate",
    metadata: { name: `${service}-${hostname}`, namespace, labels: { hostname, service } },
    spec: {
      secretName: `cert-${service}-${hostname}`,
      dnsNames: [`${hostname}.internal.example.test`],
      usages: ["key encipherment", "digital signature", "server auth"],
      issuerRef: { group: "cert-manager.io", kind: "Issuer", name: "internal" },
    },
  });
  const authority = base64(random, 1100);
  const secretOf = ({ metadata, spec }: ApiObject): ApiObject => ({
    apiVersion: "v1",
    kind: "Secret",
    metadata: {
      name: stringAt(spec, "secretName") ?? "",
      namespace,
      annotations: { "cert-manager.io/certificate-name": metadata.name },
    },
    type: "kubernetes.io/tls",
    data: { "ca.crt": authority, "tls.crt": base64(random, 1100), "tls.key": base64(random, 240) },
  });
  const byNode = times(nodes, (node) => ["libvirt", "ovn"].map((service) => certificate(service, `compute-${node}`)));
  const objects = byNode.flat();
  const existing = (server: Server): ApiObject[] =>
    objects.map((each) => server.apply(secretOf(each), "cert-manager-certificates-issuing"));
  const [unchanged] = installed(nodes, { objects, existing });

  const leaving = Math.ceil(nodes / 100);
  const gone = byNode.slice(0, leaving).flat();
  const writes = [...gone, ...gone.map(secretOf)].map((each) => writeOf("delete", each));
  return { unchanged, "1% removed": { ...unchanged, manifestPages: pagesOf(byNode.slice(leaving).flat()), writes } };
};

/** A Secret in each namespace, and an entry for it in that namespace's default ServiceAccount. */
export const pullSecrets: Incident = (count) => {
  const random = new Random(SEED);
  const name = "registry";
  const namespaces = times(count, (index) => `project-${index}`);
  const secrets = (auth: string): ApiObject[] =>
    namespaces.map((each) => ({
      apiVersion: "v1",
      kind: "Secret",
      metadata: { name, namespace: each },
      type: "kubernetes.io/dockerconfigjson",
      stringData: { ".dockerconfigjson": JSON.stringify({ auths: { "registry.example.test": { auth } } }) },
    }));
  const account = { apiVersion: "v1", kind: "ServiceAccount" };
  const [unchanged] = installed(count, {
    objects: secrets(base64(random, 48)),
    contributions: namespaces.map((each) => ({
      target: { ...account, name: "default", namespace: each },
      path: ["imagePullSecrets"],
      entries: [{ name }],
    })),
    existing: (server) =>
      namespaces.flatMap((each) => [
        server.create(namespaceCalled(each)),
        server.create({ ...account, metadata: { name: "default", namespace: each } }, "kube-controller-manager"),
      ]),
  });
  const rotated = secrets(base64(random, 48));
  const writes = rotated.map((secret) => writeOf("update", secret));
  return { unchanged, rotated: { ...unchanged, manifestPages: pagesOf(rotated), writes } };
};

/** ConfigMaps that each depend on the one before. Their names are random, so that sorting cannot find the order. */
export const chain: Incident = (depth) => {
  const random = new Random(SEED);
  const names = times(depth, (index) => `link-${random.hex(4)}-${index}`);
  const links = names.map((name, index): ApiObject => {
    const annotations =
      index === 0 ? undefined : { [DEPENDS_ON]: `/namespaces/${namespace}/ConfigMap/${names[index - 1]}` };
    return { apiVersion: "v1", kind: "ConfigMap", metadata: { name, namespace, annotations }, data: { step: name } };
  });
  const [unchanged, newOwner] = installed(depth, { objects: links.toReversed() });
  const creates = links.map((link) => writeOf("create", link));
  const deletes = links.toReversed().map((link) => writeOf("delete", link));
  return {
    unchanged,
    "all to create": { ...unchanged, select: beforeInstall(newOwner), writes: creates, chained: true },
    "all to prune": { ...unchanged, select: wantingNothing, writes: deletes, chained: true },
  };
};

/** Two long keyed lists: a container's environment, and the routes of a custom resource. */
export const longLists: Incident = (length) => {
  const manifests = (keys: readonly number[], edited?: number): ApiObject[] => {
    const valueOf = (key: number): string => (key === edited ? "edited" : `backend-${key}`);
    const env = keys.map((key) => ({ name: `ROUTE_${key}`, value: valueOf(key) }));
    const routes = keys.map((key) => ({ name: `route-${key}`, backend: valueOf(key) }));
    const [metadata, labels] = [{ name: "gateway", namespace }, { app: "gateway" }];
    const template = { metadata: { labels }, spec: { containers: [{ name: "main", image: "gateway:1", env }] } };
    return [
      { apiVersion: "apps/v1", kind: "Deployment", metadata, spec: { selector: { matchLabels: labels }, template } },
      { apiVersion: `${GROUP}/v1`, kind: "RouteTable", metadata, spec: { routes } },
    ];
  };
  const keys = times(length, (key) => key);
  const objects = manifests(keys);
  const [unchanged] = installed(length * objects.length, { objects });
  const writes = objects.map((object) => writeOf("update", object));
  return {
    unchanged,
    "one item edited": { ...unchanged, manifestPages: pagesOf(manifests(keys, length >> 1)), writes },
    reversed: { ...unchanged, manifestPages: pagesOf(manifests(keys.toReversed())), writes },
  };
};
