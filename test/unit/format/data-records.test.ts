// The records and annotations that keep data and hide Secrets. These texts are never regenerated.
import { explain, objectsOf, type Live, type Plan, type Snapshot } from "kubeplan";
import { expect, it } from "vitest";
import { annotated, claim, configMap, deployment, job, ref, secret, statefulSet } from "../../support/manifests.js";
import { clusterOf, edited, idsOf, installed, OWNER, planOf } from "../../support/planning.js";
import { claimTemplate } from "../../support/pods.js";
import { recreating, valuesOf } from "../../support/situations.js";

const named = (state: Snapshot, name: string): any => objectsOf(state).find(({ metadata }) => metadata.name === name);
const stepOf = ({ steps }: Plan, id: RegExp): any => steps.find((step) => id.test(step.id));
const recorded = (made: Plan, key: string): string => stepOf(made, /^widen:/).body.metadata.annotations[key];

const withMetadata = (state: Snapshot, name: string, { annotations, ...more }: any): Snapshot =>
  edited(state, (object) => {
    if (object.metadata.name !== name) return object;
    return annotated({ ...object, metadata: { ...object.metadata, ...more } }, annotations);
  });

const live = (object: any, metadata: object = {}): any => ({
  ...object,
  metadata: {
    ...object.metadata,
    namespace: "shop",
    uid: `${object.metadata.name}-uid`,
    resourceVersion: "5",
    ...metadata,
  },
});

const DELETED = { deletionTimestamp: "2030-01-01T00:00:00Z" };
const deletedOwner = { ...OWNER, metadata: { ...OWNER.metadata, ...DELETED } };

const CASCADE = '{"v":1,"items":["cascade"]}';

it("writes kubeplan/deletion, and by it deletes the members once the anchor is gone", () => {
  const spec = { objects: [configMap("data")], finalize: { calls: ["goodbye"] } };
  const deleting = { ...spec, owner: deletedOwner };
  const state = withMetadata(installed(spec), "owner", DELETED);
  expect(recorded(planOf(deleting, state), "kubeplan/deletion")).toBe(CASCADE);

  const later = edited(state, (object) => (object.metadata.name.startsWith("kubeplan-") ? undefined : object));
  const fate = (more: object) => {
    const annotations = { "kubeplan/finalized": '{"v":1,"items":["call:goodbye","wanted"]}', ...more };
    return stepOf(planOf(deleting, withMetadata(later, "owner", { annotations })), /\/data$/).id;
  };
  expect([fate({ "kubeplan/deletion": CASCADE }), fate({})]).toEqual([
    "delete:ConfigMap/shop/data",
    "release:ConfigMap/shop/data",
  ]);
});

const REPLACING =
  '{"v":1,"items":[{"key":"StatefulSet.apps/shop/db","pods":{"app":"db"},"stamps":[],"values":{"spec":{"replicas":3}}}]}';
const CARRIED = '{"f:spec":{"f:replicas":{}}}';
const db = (spec: object = {}) => recreating(statefulSet("db", { spec }));

it("writes kubeplan/replacing before a replacement's delete", () => {
  const scaled = edited(installed([db()]), (object) =>
    object.kind === "StatefulSet" ? { ...object, spec: { ...object.spec, replicas: 3 } } : object,
  );
  expect(recorded(planOf([db({ serviceName: "peers" })], scaled), "kubeplan/replacing")).toBe(REPLACING);
});

it("creates an object with what kubeplan/replacing holds, and lists that in kubeplan/carried", () => {
  const gone = edited(installed([db()]), (object) => (object.kind === "StatefulSet" ? undefined : object));
  const state = withMetadata(gone, "owner", { annotations: { "kubeplan/replacing": REPLACING } });
  const { body } = stepOf(planOf([db()], state), /^create:/);
  expect([body.spec.replicas, body.metadata.annotations["kubeplan/carried"]]).toEqual([3, CARRIED]);
});

it("does not remove a field that kubeplan/carried lists", () => {
  const replicasAfter = (annotations: object) =>
    named(installed([db()], withMetadata(installed([db({ replicas: 3 })]), "db", { annotations })), "db").spec.replicas;
  expect([replicasAfter({ "kubeplan/carried": CARRIED }), replicasAfter({})]).toEqual([3, 1]);
});

const CLAIMS_OF = '{"v":1,"items":["StatefulSet.apps/shop/db"]}';

it("writes kubeplan/claims-of, and by it takes a StatefulSet's reference off a retained claim", () => {
  const policy = { persistentVolumeClaimRetentionPolicy: { whenDeleted: "Delete" } };
  expect(recorded(planOf([db({ ...claimTemplate("1Gi"), ...policy })]), "kubeplan/claims-of")).toBe(CLAIMS_OF);

  const spec = [db(claimTemplate("1Gi"))];
  const ownerReferences = [{ apiVersion: "apps/v1", kind: "StatefulSet", name: "db", uid: "db-uid" }];
  const disk = live(claim("disk-db-7"), { labels: { app: "db" }, ownerReferences });
  const state = edited(withMetadata(installed(spec, clusterOf(disk)), "db", { uid: "db-uid" }), (object) =>
    object.kind === "StatefulSet" ? { ...object, status: { observedGeneration: 1 } } : object,
  );
  const made = planOf(spec, withMetadata(state, "owner", { annotations: { "kubeplan/claims-of": CLAIMS_OF } }));
  expect(stepOf(made, /disk-db-7$/).body.metadata.ownerReferences).toBeNull();
  expect(idsOf(planOf(spec, state))).toEqual([]);
});

const SECRET_FIELDS = '{"v":1,"items":[["Deployment.apps/shop/web","spec.template.spec.containers.env.value"]]}';
const web = (value: string) => deployment("web", { container: { env: [{ name: "PIN", value }] } });
const pin = live({ ...secret("pin"), stringData: undefined, data: { pin: btoa("open-sesame") } });

it("writes kubeplan/secret-fields, and by it hides an older value", () => {
  const derive = (seen: Live) => [web(valuesOf(seen.get(ref(pin))).pin!)];
  expect(recorded(planOf({ derive }, clusterOf(pin)), "kubeplan/secret-fields")).toBe(SECRET_FIELDS);

  const isShown = (annotations: object) =>
    explain(planOf([web("none")], withMetadata(installed([web("open-sesame")]), "owner", { annotations }))).includes(
      "open-sesame",
    );
  expect([isShown({ "kubeplan/secret-fields": SECRET_FIELDS }), isShown({})]).toEqual([false, true]);
});

it("writes kubeplan/disposable, and by it removes only those generated values", () => {
  const marks = { "kubeplan/generated": '{"cookie":"","nonce":"","root":""}', "kubeplan/disposable": "cookie,nonce" };
  const derive = (seen: Live) => {
    for (const key of ["root", "nonce", "cookie"]) seen.generated({ secret: "keys", key, keep: key === "root" });
    return [configMap("base")];
  };
  const { body } = stepOf(planOf({ derive }, undefined, { entropy: "fixed" }), /^create:Secret/);
  expect(body.metadata.annotations).toMatchObject(marks);

  const state = installed([annotated(secret("keys", { cookie: "a", nonce: "b", root: "c" }), marks)]);
  expect(valuesOf(named(installed([secret("keys", { user: "me" })], state), "keys"))).toEqual({
    root: "c",
    user: "me",
  });
});

it("writes the owner's uid in kubeplan/finalizes, and replaces a Job that has another", () => {
  const spec = { objects: [configMap("data")], finalize: { objects: [job("backup")] } };
  const deleting = { ...spec, owner: deletedOwner };
  const state = installed(deleting, withMetadata(installed(spec), "owner", DELETED));
  expect(named(state, "backup").metadata.annotations["kubeplan/finalizes"]).toBe("owner-uid");
  const earlier = withMetadata(state, "backup", { annotations: { "kubeplan/finalizes": "earlier-uid" } });
  const isReplaced = (each: Snapshot) => idsOf(planOf(deleting, each)).includes("delete:Job.batch/shop/backup");
  expect([isReplaced(state), isReplaced(earlier)]).toEqual([false, true]);
});

it("salts the stamp of a Secret with its uid, and not that of a ConfigMap", () => {
  const settings = live(configMap("settings"));
  const stamps = [pin, settings].map((each) => ({
    from: [ref(each)],
    to: ref(web("")),
    key: `example.com/${each.metadata.name}`,
  }));
  const state = installed({ objects: [web("none")], stamps }, clusterOf(pin, settings));
  expect(named(state, "web").spec.template.metadata.annotations).toEqual({
    "example.com/pin": "75ce8a92188cc3ca623bfd86ac75f853",
    "example.com/settings": "89b0396950366c8d70f405dee8c22a4e",
  });
});
