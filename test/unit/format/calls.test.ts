// What is stored of calls, rotations and assumed stamps. These texts are never regenerated.
import { call, objectsOf, type Live } from "kubeplan";
import { expect, it } from "vitest";
import { annotated, configMap, deployment, ref, secret } from "../../support/manifests.js";
import { edited, installed, planOf } from "../../support/planning.js";

const SETTINGS = { apiVersion: "v1", kind: "ConfigMap", name: "settings" };
const user = call("make", { id: "ann", input: { role: "reader" }, after: [SETTINGS], undo: "drop", everyMs: 60_000 });

const RECORD =
  '{"v":1,"items":[{"id":"ann","name":"make","undo":{"after":[{"apiVersion":"v1","kind":"ConfigMap","name":"settings","namespace":"shop"}],"name":"drop","order":1}}]}';
const DATA = {
  "98cd4cc7ed0051dfa72bfd340ec5e14e.started": '{"input":{"role":"reader"},"v":1}',
  "98cd4cc7ed0051dfa72bfd340ec5e14e.returned": '{"v":1,"value":{"port":5432}}',
  "98cd4cc7ed0051dfa72bfd340ec5e14e.ended": '{"at":1000,"inputHash":"7c65e9f0d8285b5960ecb256b1073f81","v":1}',
};

it("reads a call from the owner's record and its Secret, at rest and for its undo", () => {
  const results: unknown[] = [];
  const spec = { objects: [configMap("settings")], derive: (live: Live) => (results.push(live.result(user)), [user]) };
  const state = edited(installed({ ...spec, derive: () => [{ ...user, everyMs: undefined }] }), (object) => {
    if (object.metadata.name === "owner") return annotated(object, { "kubeplan/calls": RECORD });
    const data = Object.fromEntries(Object.entries(DATA).map(([key, text]) => [key, btoa(text)]));
    return object.kind === "Secret" ? { ...object, data } : object;
  });
  expect([planOf(spec, state, { now: 21_000 }), results.at(0)]).toMatchObject([
    { steps: [], requeueAfterMs: 40_000 },
    { value: { port: 5432 } },
  ]);
  expect(planOf(spec.objects, state).steps).toContainEqual(
    expect.objectContaining({
      name: "drop",
      argument: { id: "ann", input: { role: "reader" }, value: { port: 5432 } },
    }),
  );
});

it("reads the texts of an earlier input", () => {
  const started = '{"earlier":["old-password"],"input":{"role":"reader"},"v":1}';
  const spec = { objects: [configMap("settings")], derive: () => [{ ...user, everyMs: undefined }] };
  const data = { "98cd4cc7ed0051dfa72bfd340ec5e14e.started": btoa(started) };
  const state = edited(installed(spec), (object) => (object.kind === "Secret" ? { ...object, data } : object));
  expect(planOf(spec, state).steps).toContainEqual(expect.objectContaining({ secretTexts: ["old-password"] }));
});

it("keeps a template without a stamp while the assumed one is true", () => {
  const objects = [configMap("settings"), deployment("web")];
  const stamps = [{ from: [SETTINGS], to: ref(objects[1]), key: "checksum", keys: ["key"], assumeCurrent: true }];
  const web = objectsOf(installed({ objects, stamps }, installed(objects))).find(({ kind }) => kind === "Deployment");
  expect(web?.metadata.annotations).toMatchObject({
    "kubeplan/assumed.96fa8f226d38": "89b0396950366c8d70f405dee8c22a4e",
  });
});

it("reads the previous value from its key", () => {
  const seen: unknown[] = [];
  const state = installed([secret("admin", { password: "new", "kubeplan.previous.password": "old" })]);
  planOf({ derive: (live: Live) => (seen.push(live.previous({ secret: "admin", key: "password" })), []) }, state);
  expect(seen[0]).toBe("old");
});
