import { expect, test } from "vitest";
import { immutableChanges, mergePatch, previewApply, write, type WriteContext } from "../../../src/apiserver/index.js";
import { objectAt, valueAt, type JsonObject } from "../../../src/model/json/json.js";
import { builtinKind } from "../../../src/model/kinds/builtin.js";
import { observedKind } from "../../../src/model/kinds/custom.js";
import type { Kind } from "../../../src/model/kinds/kind.js";
import type { ApiObject } from "../../../src/model/object.js";
import { createCluster } from "../../../src/testing/index.js";

const object = (apiVersion: string, kind: string, content: JsonObject): ApiObject => ({
  apiVersion,
  kind,
  metadata: { name: "a", namespace: "default" },
  ...content,
});
const kindOf = ({ apiVersion, kind }: ApiObject): Kind => builtinKind(apiVersion, kind) as Kind;
const changed = (base: ApiObject, patch: JsonObject): ApiObject => mergePatch(base, patch) as ApiObject;

function frozen<T>(value: T): T {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

function installed(manifest: ApiObject): ApiObject {
  const cluster = createCluster({ objects: [manifest] });
  return frozen(cluster.get(manifest) as ApiObject);
}

const containers = [
  {
    name: "c",
    image: "i:1",
    env: [{ name: "N", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } }],
    resources: { limits: { cpu: 0.5 } },
  },
];
const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1024Mi" } } };
const statefulSet = object("apps/v1", "StatefulSet", {
  spec: {
    selector: { matchLabels: { a: "1" } },
    template: { metadata: { labels: { a: "1" } }, spec: { containers } },
    volumeClaimTemplates: [{ metadata: { name: "d" }, spec: claim }],
  },
});
const service = object("v1", "Service", { spec: { type: "NodePort", ports: [{ name: "web", port: 80 }] } });

test.for([
  statefulSet,
  service,
  object("batch/v1", "Job", { spec: { template: { spec: { containers, restartPolicy: "Never" } } } }),
  object("v1", "Pod", { spec: { containers, tolerations: [{ key: "k", operator: "Exists" }] } }),
  object("v1", "PersistentVolumeClaim", { spec: claim }),
  object("v1", "Secret", { stringData: { a: "é" } }),
  object("rbac.authorization.k8s.io/v1", "RoleBinding", { roleRef: { kind: "Role", name: "r" } }),
])("what the server added to a $kind is no change", (manifest) => {
  const live = installed(manifest);
  expect(previewApply(live, frozen(manifest), kindOf(manifest), "test")).toBe(live);
  const labelled = changed(manifest, { metadata: { annotations: { a: "1" } } });
  const after = previewApply(live, labelled, kindOf(manifest), "test");
  expect(after.metadata.annotations).toEqual({ a: "1" });
  expect(after.spec).toEqual(live.spec);
  expect(immutableChanges(live, after, kindOf(manifest))).toEqual([]);
});

test("a hand-written object that lacks defaults differs only where it was changed", () => {
  const kind = kindOf(statefulSet);
  expect(immutableChanges(statefulSet, previewApply(statefulSet, statefulSet, kind, "m"), kind)).toEqual([]);
  const after = previewApply(statefulSet, changed(statefulSet, { spec: { serviceName: "s" } }), kind, "m");
  expect(immutableChanges(statefulSet, after, kind)).toMatchObject([{ field: "spec", path: ["spec", "serviceName"] }]);
});

test("a renumbered port keeps its node port, and a ClusterIP Service frees it", () => {
  const live = installed(service);
  const nodePort = (patch: JsonObject): unknown =>
    valueAt(previewApply(live, changed(service, { spec: patch }), kindOf(service), "test"), [
      "spec",
      "ports",
      0,
      "nodePort",
    ]);
  expect(nodePort({ ports: [{ name: "web", port: 81 }] })).toBe(30_001);
  expect(nodePort({ type: "ClusterIP" })).toBeUndefined();
});

test("without a schema, managedFields show which lists merge", () => {
  const manifest = object("example.test/v1", "Thing", { spec: { items: [{ id: "ours", size: 1 }] } });
  const entry = (manager: string): JsonObject => ({
    manager,
    operation: "Apply",
    apiVersion: "example.test/v1",
    fieldsType: "FieldsV1",
    fieldsV1: { "f:spec": { "f:items": { [`k:{"id":"${manager}"}`]: { ".": {}, "f:id": {}, "f:size": {} } } } },
  });
  const theirs = { id: "theirs", size: 2 };
  const live = changed(manifest, {
    metadata: { managedFields: [entry("ours"), entry("theirs")] },
    spec: { items: [{ id: "ours", size: 1 }, theirs] },
  });
  expect(previewApply(live, manifest, observedKind(live), "ours")).toBe(live);
  const after = previewApply(live, changed(manifest, { spec: { items: [{ id: "new" }] } }), observedKind(live), "ours");
  expect(after.spec).toEqual({ items: [theirs, { id: "new" }] });
});

test("only a strict write refuses a field newer than the schema", () => {
  const body = object("v1", "ConfigMap", { newer: { a: 1 } });
  const context = (strict: boolean): WriteContext => ({
    now: "2026-01-01T00:00:00Z",
    uid: () => "u",
    resourceVersion: () => "2",
    strict,
  });
  const apply = (strict: boolean): unknown =>
    write(undefined, { verb: "apply", body, manager: "m", force: true }, kindOf(body), context(strict));
  expect(apply(true)).toMatchObject({ outcome: "refused", status: 500 });
  expect(apply(false)).toMatchObject({ outcome: "stored", object: { newer: { a: 1 } } });
});

test("__proto__ is a key like any other", () => {
  const withData = (json: string): ApiObject => object("v1", "ConfigMap", { data: JSON.parse(json) as JsonObject });
  const live = installed(withData('{"a":"1"}'));
  const added = previewApply(live, withData('{"a":"1","__proto__":"2"}'), kindOf(live), "test");
  expect(JSON.stringify(added.data)).toBe('{"a":"1","__proto__":"2"}');
  expect(Object.keys(objectAt(previewApply(added, withData('{"a":"1"}'), kindOf(live), "test"), "data") ?? {})).toEqual(
    ["a"],
  );
});
