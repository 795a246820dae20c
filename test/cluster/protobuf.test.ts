// The protobuf codec of `serve` against the real server's, in both directions.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:https";
import { buffer } from "node:stream/consumers";
import { afterAll, beforeAll, expect, test } from "vitest";
import { decodeObject, encodeObject } from "../../src/testing/server/protobuf/codec.js";
import { MESSAGE_OF_KIND } from "../../src/testing/server/protobuf/messages.generated.js";
import { KINDS } from "../../src/model/kinds/table.generated.js";
import { APP_CRD, claim, deployment, job, secret, service, statefulSet } from "../support/manifests.js";
import { startControlPlane, type ControlPlane } from "./support/control-plane.js";

const [PROTOBUF, JSON_TYPE] = ["application/vnd.kubernetes.protobuf", "application/json"];

let plane: ControlPlane;
beforeAll(async () => void (plane = await startControlPlane({ controllers: false })));
afterAll(() => plane.stop());

async function call(method: string, path: string, type: string, body?: Buffer | string): Promise<Buffer> {
  const { clusters, users } = JSON.parse(readFileSync(plane.kubeconfig, "utf8"));
  const headers = { authorization: `Bearer ${users[0].user.token}`, accept: type, "content-type": type };
  const ca = readFileSync(clusters[0].cluster["certificate-authority"]);
  const [reply] = await once(request(clusters[0].cluster.server + path, { method, headers, ca }).end(body), "response");
  return buffer(reply);
}

const prefixOf = (apiVersion: string): string => (apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`);
/** To Go, an empty list, a null and no field are the same. */
const plain = (value: unknown): any =>
  JSON.parse(JSON.stringify(value), (_, each) => (each === null || each?.length === 0 ? undefined : each));

const web = deployment("web");
web.spec.replicas = 0;
web.spec.strategy = { rollingUpdate: { maxSurge: "50%", maxUnavailable: 0 } };
web.spec.template.spec.volumes = [{ name: "settings", configMap: { name: "settings", optional: false } }];
Object.assign(web.spec.template.spec.containers[0], {
  resources: { limits: { memory: "1Gi" } },
  readinessProbe: { httpGet: { port: "http" } },
  securityContext: { runAsUser: 0, privileged: false },
});
const lease = {
  apiVersion: "coordination.k8s.io/v1",
  kind: "Lease",
  metadata: { name: "lease" },
  spec: { holderIdentity: "", renewTime: "2026-01-01T00:00:00.000120Z" },
};
const revision = {
  apiVersion: "apps/v1",
  kind: "ControllerRevision",
  metadata: { name: "revision" },
  revision: 0,
  data: { any: ["thing"] },
};

test.for([web, lease, revision, APP_CRD, statefulSet("db"), job("job"), claim("data"), secret("s"), service("web")])(
  "the server reads a $kind as it reads its JSON",
  async (object) => {
    const [, plural, scope] = KINDS[object.kind]!.find(([apiVersion]) => apiVersion === object.apiVersion)!;
    const path = `${prefixOf(object.apiVersion)}/${scope === "Cluster" ? "" : "namespaces/default/"}${plural}`;
    const stored = JSON.parse(String(await call("POST", path, JSON_TYPE, JSON.stringify(object))));
    expect(stored.kind).toBe(object.kind);
    const at = `${path}/${object.metadata.name}`;
    // The server's own controllers write a CRD's status at once.
    if (object === APP_CRD) plane.exec("kubectl", ["wait", "--for=condition=Established", "crd", "--all"]);
    const { metadata } = JSON.parse(String(await call("GET", at, JSON_TYPE)));
    const again = await call("PUT", `${at}?dryRun=All`, PROTOBUF, encodeObject({ ...stored, metadata }));
    const content = ({ metadata: _, status: __, ...rest }: any) => plain(rest);
    expect(content(decodeObject(again))).toEqual(content(stored));
  },
);

test("every list that the server writes decodes to its JSON", async () => {
  let objects = 0;
  for (const [kind, rows] of Object.entries(KINDS))
    for (const [apiVersion, plural] of rows) {
      if (!MESSAGE_OF_KIND[`${apiVersion} ${kind}List`] || kind === "ComponentStatus") continue;
      const path = `${prefixOf(apiVersion)}/${plural}`;
      const expected = JSON.parse(String(await call("GET", path, JSON_TYPE)));
      const exactly = `${path}?resourceVersionMatch=Exact&resourceVersion=${expected.metadata.resourceVersion}`;
      expect(plain(decodeObject(await call("GET", exactly, PROTOBUF))), path).toEqual(plain(expected));
      objects += expected.items.length;
    }
  expect(objects).toBeGreaterThan(100);
});
