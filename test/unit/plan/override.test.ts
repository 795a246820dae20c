import { V1StatefulSet } from "@kubernetes/client-node";
import { override } from "kubeplan";
import { expect, it } from "vitest";
import { certificate, statefulSet } from "../../support/manifests.js";

const db = statefulSet("db", { container: { env: [{ name: "A", value: "1" }] } });
const inPod = (spec: object) => ({ spec: { template: { spec } } });

it("merges by the keys of the kind, and changes neither argument", () => {
  const patch = inPod({
    containers: [
      {
        name: "main",
        env: [
          { name: "A", $patch: "delete" },
          { name: "B", value: "2" },
        ],
      },
    ],
  });
  const before = structuredClone([db, patch]);
  const [main] = override(db, patch).spec.template.spec.containers;
  expect([main, [db, patch]]).toEqual([
    { name: "main", image: "registry.invalid/app:1", env: [{ name: "B", value: "2" }] },
    before,
  ]);
});

it("replaces the lists of a custom resource, and takes a client's model", () => {
  expect(override(certificate("tls"), { spec: { dnsNames: ["b"] } }).spec).toEqual({
    ...certificate("tls").spec,
    dnsNames: ["b"],
  });
  expect(override(Object.assign(new V1StatefulSet(), db), { spec: { replicas: 2 } })).toEqual({
    ...db,
    spec: { ...db.spec, replicas: 2 },
  });
});

it("keeps a key named __proto__ as data", () => {
  const patched = override(db, JSON.parse('{"metadata":{"labels":{"a":"1"},"__proto__":{"polluted":true}}}'));
  expect([patched.metadata.polluted, Object.keys(patched.metadata)]).toEqual([
    undefined,
    ["name", "labels", "__proto__"],
  ]);
});

it.for<[any, string]>([
  [
    inPod({ containers: [{ image: "x" }] }),
    "patch.spec.template.spec.containers[0]: an item of the list does not contain its merge key: name",
  ],
  [
    inPod({ containers: [{ name: "main", env: [{ value: "x" }] }] }),
    "patch.spec.template.spec.containers[0].env[0]: an item",
  ],
  [inPod({ containers: { name: "main" } }), "patch.spec.template.spec.containers: expected list"],
  [inPod({ affinity: { $patch: "merge" } }), "patch.spec.template.spec.affinity.$patch: there is no such directive"],
  [{ spec: { replicas: "3" } }, "patch.spec.replicas: expected integer, in the patch for StatefulSet db. Give it"],
  [{ metadata: { name: "other" } }, "patch.metadata.name: it would become another object"],
  [[{ op: "add" }], "patch: expected an object, found a list"],
])("names the field of a bad patch: %j", ([patch, message]) => {
  expect(() => override(db, patch)).toThrow(message);
});
