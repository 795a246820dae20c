// A small installed set, and the objects around it that rules may read.
import { reconcile } from "kubeplan/run";
import { createCluster } from "kubeplan/testing";
import { identityOf } from "../../../src/model/ref.js";
import { APP_CRD, configMap, crd, deployment, job, ref, secret } from "../../support/manifests.js";

const inDefault = (object: any) => ({ ...object, metadata: { ...object.metadata, namespace: "default" } });

export const WIDGET_CRD = crd("x.test", "Widget", { spec: { type: "object" } });
export const WIDGET = inDefault({ apiVersion: "x.test/v1", kind: "Widget", metadata: { name: "w" } });

const migration: any = job("migrate");
const MEMBERS = [
  configMap("a"),
  secret("b"),
  deployment("web", { container: { envFrom: [{ configMapRef: { name: "x" } }, { configMapRef: { name: "a" } }] } }),
  { ...migration, metadata: { name: "migrate", annotations: { "kubeplan/run-once": "true" } } },
  configMap("c"),
].map(inDefault);
const DROPPED = inDefault(configMap("dropped"));
const OTHERS = [configMap("x"), secret("y")].map(inDefault);

export const OBJECTS = [...MEMBERS, DROPPED, ...OTHERS];
export const IDENTITIES = OBJECTS.map(identityOf);

export async function installedWorld() {
  const cluster = createCluster({ objects: [APP_CRD, ...OTHERS] });
  const owner = cluster.apply({ apiVersion: "kubeplan.test/v1", kind: "App", metadata: { name: "a" } });
  const stamps = [{ from: [ref(MEMBERS[0]), ref(OTHERS[1])], to: ref(MEMBERS[2]), key: "config" }];
  const derive = (live: any) => (live.get(ref(OTHERS[0])), []);
  const desired = { manager: "m", owner, objects: MEMBERS, stamps, derive };
  const install = async (objects: any[]) => {
    for (let pass = 0; pass < 2; pass++, cluster.advance(60_000))
      await reconcile({ ...desired, objects }, cluster.send, { now: cluster.now, sleep: cluster.advance });
  };
  await install([...MEMBERS, DROPPED]);
  const dropped = cluster.get(DROPPED)!;
  await install(MEMBERS);
  const made = new Set([...OBJECTS, owner, APP_CRD].map(({ kind, metadata }: any) => kind + metadata.name));
  const objects = cluster.list().filter(({ kind, metadata }) => made.has(kind + metadata.name));
  return { desired, objects, dropped, owner: cluster.get(owner)!, now: cluster.now() };
}
