// The records of run-once Jobs, generated values and `finalize`. These texts are never regenerated.
import { expect, it } from "vitest";
import { annotated, configMap, job } from "../../support/manifests.js";
import { edited, idsOf, installed, OWNER, planOf } from "../../support/planning.js";

const withRecord = (spec: any, annotations: object, metadata = {}) =>
  edited(installed(spec), (object) => {
    if (object.metadata.name === "owner")
      Object.assign(Object.assign(object.metadata, metadata).annotations, annotations);
    return object.kind === "Job" ? undefined : object;
  });

it("does not run a Job that is recorded as completed", () => {
  const spec = [annotated(job("migrate"), { "kubeplan/run-once": "true" })];
  const state = withRecord(spec, {
    "kubeplan/completed": '{"v":1,"items":[["Job.batch/shop/migrate","97dfb4ebf96ab85e122ef1d7c13cbe2f"]]}',
  });
  expect(planOf(spec, state)).toMatchObject({ steps: [], blocked: [] });
});

it("goes on with the call that is not recorded as made", () => {
  const spec = { objects: [configMap("data")], finalize: { objects: [job("backup")], calls: ["first", "second"] } };
  const deleted = { deletionTimestamp: "2030-01-01T00:00:00Z" };
  const state = withRecord(spec, { "kubeplan/finalized": '{"v":1,"items":["call:first","objects"]}' }, deleted);
  const owner = { ...OWNER, metadata: { ...OWNER.metadata, ...deleted } };
  expect(idsOf(planOf({ ...spec, owner }, state))).toEqual([
    "confirm:ConfigMap/shop/owner",
    "verify:ConfigMap/shop/kubeplan-b5e7aef36e91/as-seen",
    "widen:ConfigMap/shop/owner",
    "call:second",
    "narrow:ConfigMap/shop/owner",
  ]);
});

it("notes a generated value's rotation on its Secret, and says when it lacks entropy", () => {
  const derive = (live: any) => [
    configMap("x", { pin: live.generated({ secret: "key", key: "pin", rotate: "a", length: 6, alphabet: "01" }) }),
  ];
  const [secret, user]: any[] = planOf({ derive }, undefined, { entropy: "fixed" }).steps.filter(
    ({ action }) => action === "create",
  );
  expect([secret.body.metadata.annotations["kubeplan/generated"], user.after]).toEqual(['{"pin":"a"}', [secret.id]]);
  expect(user.body.data.pin).toMatch(/^[01]{6}$/);
  expect(() => planOf({ derive })).toThrow(/entropy/);
});
