import { expect, test } from "vitest";
import type { ApiObject } from "../../../src/model/object.js";
import { createCluster, type Mutator } from "../../../src/testing/index.js";
import { call, manifest } from "./manifests.js";

const settings = (mode: string, metadata = {}): ApiObject =>
  manifest("v1 ConfigMap", "settings", { data: { mode }, immutable: true }, metadata);

const lowerCase: Mutator = (object) => {
  const { mode } = object.data as { mode: string };
  if (mode === "denied") throw new Error("no");
  return { ...object, data: { mode: mode.toLowerCase() } };
};

test.for([
  ["a create is admitted", [], settings("FAST", { resourceVersion: "1" }), 201],
  ["a create is denied", [], settings("denied"), 403],
  ["a create is validated", [], settings("fast", { labels: { a: "not valid" } }), 422],
  ["an update is admitted before it is validated", [settings("fast")], settings("FAST", { labels: { a: "1" } }), 200],
  ["an update of an immutable field is refused", [settings("fast")], settings("safe"), 422],
  ["an update checks its precondition", [settings("fast")], settings("fast", { resourceVersion: "1" }), 409],
] as const)("in the dry run of an apply, %s and nothing is stored", ([, objects, body, status]) => {
  const cluster = createCluster({ objects, admission: [lowerCase] });
  const before = cluster.checkpoint();
  const path = "/api/v1/namespaces/default/configmaps/settings?fieldManager=m&force=true&dryRun=All";
  const reply = call(cluster, "PATCH", path, body, "application/apply-patch+yaml");
  expect(reply).toMatchObject({ status, json: status < 300 ? { data: { mode: "fast" } } : { kind: "Status" } });
  expect(cluster.checkpoint()).toBe(before);
});
