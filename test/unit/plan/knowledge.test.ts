import { applyPlan, objectsOf, snapshot } from "kubeplan";
import { describe, expect, it } from "vitest";
import {
  account,
  certificate,
  CERTIFICATE_CRD,
  configMap,
  deployment,
  inNamespace,
  ref,
  secret,
} from "../../support/manifests.js";
import { clusterOf, codesOf, edited, idsOf, installed, OWNER, planOf, rightOf } from "../../support/planning.js";

const CONFIG_MAPS = { apiVersion: "v1", kind: "ConfigMap", namespace: "shop" };
const names = (state: any) => objectsOf(state).map(({ metadata }) => metadata.name);

describe("a partial snapshot", () => {
  it("creates nothing of a kind that was not listed, and names the read", () => {
    const partial = planOf([configMap("a"), secret("b")], rightOf(snapshot([OWNER], { listed: [CONFIG_MAPS] })));
    const read = { verb: "read", apiVersion: "v1", kind: "Secret", namespace: "shop", name: "b" };
    expect(partial).toMatchObject({ blocked: [{ code: "unread", read }], reads: [read] });
    expect(idsOf(partial).at(-1)).toBe("create:ConfigMap/shop/a");
  });

  it.each([
    ["unread", { listed: [CONFIG_MAPS] }],
    ["forbidden", { forbidden: [{ apiVersion: "v1", kind: "Secret" }] }],
  ])("keeps a kind that is %s in the inventory", (code, options) => {
    const visible = objectsOf(installed([configMap("a"), secret("b")])).filter(({ kind }) => kind !== "Secret");
    const partial = planOf([configMap("a")], rightOf(snapshot(visible, options)));
    expect([idsOf(partial), codesOf(partial)]).toEqual([[], [`${code} owner`]]);
  });

  it("does not take a list by label for proof that a name is free", () => {
    const listed = [{ ...CONFIG_MAPS, matchLabels: { app: "x" } }];
    expect(codesOf(planOf([configMap("a")], rightOf(snapshot([OWNER], { listed }))))).toEqual(["unread a"]);
  });
});

describe("custom kinds", () => {
  const resourceOf = (state: any) => planOf([certificate("c")], state).steps.at(-1);

  it("are never guessed", () => {
    expect(codesOf(planOf([certificate("c")]))).toEqual(["unknown-kind c"]);
  });

  it("come from a CRD or from discovery", () => {
    const discovery = [
      { groupVersion: "cert-manager.io/v1", resources: [{ name: "certz", kind: "Certificate", namespaced: false }] },
    ];
    expect(resourceOf(clusterOf(CERTIFICATE_CRD))).toMatchObject({
      resource: "certificates",
      target: { namespace: "shop" },
    });
    expect(resourceOf(rightOf(snapshot([OWNER], { discovery })))).toMatchObject({
      resource: "certz",
      id: "create:Certificate.cert-manager.io/c",
    });
  });

  it("take their scope from a live object, and leave the plural to the runner", () => {
    const step = resourceOf(clusterOf(inNamespace("elsewhere", certificate("seen"))));
    expect([step?.id, step?.resource]).toEqual(["create:Certificate.cert-manager.io/shop/c", undefined]);
  });
});

describe("stripped managedFields", () => {
  const strip = (only: RegExp) =>
    edited(installed([secret("a"), secret("b"), account("stale")]), (object) => {
      if (only.test(object.metadata.name)) delete object.metadata.managedFields;
      return object;
    });

  it("get a message instead of writes", () => {
    const stripped = planOf([secret("a"), secret("b")], strip(/./));
    expect([idsOf(stripped), codesOf(stripped)]).toEqual([
      [],
      ["stale", "a", "b"].map((name) => `managed-fields-missing ${name}`),
    ]);
  });

  it("are drift when only one object of a kind lacks them", () => {
    expect(idsOf(planOf([secret("a"), secret("b"), account("stale")], strip(/^a$/))).slice(1)).toEqual([
      "fold:Secret/shop/a",
      "update:Secret/shop/a",
    ]);
  });
});

describe("applyPlan", () => {
  const before = installed([configMap("a"), configMap("stale")]);
  const update = planOf([configMap("a", { key: "new" }), configMap("b")], before);
  const touch = (name: string, metadata: any) =>
    edited(before, (object) =>
      object.metadata.name === name ? { ...object, metadata: { ...object.metadata, ...metadata } } : object,
    );

  it("leaves the snapshot that it was given as it was", () => {
    expect([names(applyPlan(before, update)), names(before)]).toEqual([
      ["a", "b", "owner"],
      ["a", "owner", "stale"],
    ]);
  });

  it("writes nothing once the owner has moved", () => {
    const moved = touch("owner", { resourceVersion: "999" });
    expect(objectsOf(applyPlan(moved, update))).toEqual(objectsOf(moved));
  });

  it("honours each step's preconditions, and goes on with the others", () => {
    expect(objectsOf(applyPlan(touch("a", { resourceVersion: "999" }), update))).toMatchObject([
      { data: { key: "value" } },
      { metadata: { name: "b" } },
      {},
    ]);
    expect(names(applyPlan(touch("stale", { uid: "another" }), update))).toContain("stale");
    const taken = rightOf(
      snapshot([
        ...objectsOf(before),
        inNamespace("shop", configMap("b", { key: "theirs" }, { uid: "u", resourceVersion: "50" })),
      ]),
    );
    expect(objectsOf(applyPlan(taken, update))[1]).toMatchObject({ data: { key: "theirs" } });
  });

  it("takes the caller's word for an owner that the snapshot lacks", () => {
    expect(idsOf(planOf([configMap("a")], installed([configMap("a")], rightOf(snapshot([])))))).toEqual([]);
  });

  it("ends a teardown, after which nothing is left to plan", () => {
    const objects = [inNamespace("far", configMap("a"))];
    const deleting = edited(installed(objects), (object) =>
      object.metadata.finalizers
        ? { ...object, metadata: { ...object.metadata, deletionTimestamp: "2030-01-01T00:00:00Z" } }
        : object,
    );
    const spec = { owner: objectsOf(deleting).at(-1), objects };
    const after = installed(spec, deleting);
    expect([names(after), idsOf(planOf(spec, after))]).toEqual([[], []]);
  });

  it("works on a plan that went through JSON", () => {
    expect(objectsOf(applyPlan(before, JSON.parse(JSON.stringify(update))))).toEqual(
      objectsOf(applyPlan(before, update)),
    );
    expect(JSON.parse(JSON.stringify(update))).toStrictEqual(update);
  });
});

describe("a Secret's values", () => {
  const stamps = [{ from: [ref(secret("s"))], to: ref(deployment("web")), key: "a.test/v" }];
  const spec = (password: string, owner = OWNER) => ({
    owner,
    objects: [secret("s", { password }), deployment("web")],
    stamps,
  });

  it("are in request bodies only", () => {
    const { steps, ...rest } = planOf(spec("second-password"), installed(spec("first-password")));
    const withoutBodies = JSON.stringify([rest, steps.map((step) => ({ ...step, body: undefined }))]);
    expect(withoutBodies).toContain('{"op":"replace","path":"data.password","secret":true}');
    for (const value of ["first-password", "second-password"])
      expect(withoutBodies).not.toMatch(new RegExp(`${value}|${btoa(value).slice(0, 12)}`));
  });

  it("stay out of the digest, and are salted in a stamp", () => {
    const stored = (password: string, owner?: any): any[] =>
      objectsOf(installed(spec(password, owner))).filter(({ kind }) => kind !== "ConfigMap");
    const [[web, one], [, two]] = [stored("one"), stored("two")] as any;
    const [elsewhere] = stored("one", { ...OWNER, metadata: { ...OWNER.metadata, name: "other" } });
    expect(one.metadata.annotations).toEqual(two.metadata.annotations);
    expect(web.spec.template.metadata.annotations).not.toEqual(elsewhere.spec.template.metadata.annotations);
  });
});

describe("the owner's records", () => {
  const ownerWith = (annotations: any) => ({
    ...OWNER,
    metadata: { ...OWNER.metadata, resourceVersion: "11", annotations },
  });

  it.each([
    ["other-manager", { "applyset.kubernetes.io/tooling": "kubectl/v1.34.3" }],
    ["unreadable-record", { "applyset.kubernetes.io/tooling": "kubeplan/v2" }],
    ["unreadable-record", { "kubeplan/targets": "{" }],
    ["unreadable-record", { "applyset.kubernetes.io/additional-namespaces": "../x" }],
    ["inventory-too-large", { padding: "x".repeat(262_100) }],
  ])("stop everything with %s", (code, annotations) => {
    const stopped = planOf({ owner: ownerWith(annotations), objects: [configMap("a")] });
    expect([idsOf(stopped), codesOf(stopped)]).toEqual([[], [`${code} owner`]]);
  });

  it("hold no status on a kind without one", () => {
    expect(codesOf(planOf({ status: { phase: "x" } }))).toEqual(["no-status-subresource owner"]);
  });

  it("take a large clean-up in batches that fit", () => {
    const certificates = Array.from({ length: 900 }, (_, index) => certificate(`host-${index}`));
    const issued = certificates.map(({ metadata: { name } }) =>
      secret(`cert-${name}`, undefined, {
        namespace: "shop",
        uid: name,
        resourceVersion: "5",
        annotations: { "cert-manager.io/certificate-name": name },
      }),
    );
    let state = installed([configMap("a"), ...certificates], clusterOf(CERTIFICATE_CRD, ...issued));
    const codes: string[] = [];
    for (let next = planOf([configMap("a")], state); next.steps.length > 0; next = planOf([configMap("a")], state)) {
      codes.push(codesOf(next).join());
      state = applyPlan(state, next);
    }
    expect(codes).toEqual(["deferred owner", "deferred owner", ""]);
    expect(names(state)).toEqual(["a", "owner", CERTIFICATE_CRD.metadata.name]);
  });
});
