// Two quick answers that stand in front of thorough ones. Each must say no to whatever the thorough one would act on.
import { snapshot } from "kubeplan";
import { describe, expect, it } from "vitest";
import { account, configMap, ref } from "../../support/manifests.js";
import { clusterOf, codesOf, edited, idsOf, installed, leftOf, planOf, rightOf } from "../../support/planning.js";

describe("a contribution target that follows a settled one", () => {
  const accountIn = (name: string) => account(name, { namespace: "shop", uid: name, resourceVersion: "5" });
  const pulls = (name: string, ...secrets: string[]) => ({
    target: ref(account(name)),
    path: ["imagePullSecrets"],
    entries: secrets.map((secret) => ({ name: secret })),
  });
  const both = { contributions: [pulls("a", "pull"), pulls("b", "pull")] };
  const state = installed(both, clusterOf(accountIn("a"), accountIn("b")));
  const withSecond = (edit: (object: any) => unknown) =>
    edited(state, (object) => {
      if (object.metadata.name === "b") edit(object);
      return object;
    });
  const PATCH = "contribute:ServiceAccount/shop/b";

  it("needs no write if it is alike", () => {
    expect(idsOf(planOf(both, state))).toEqual([]);
  });

  it.each<[string, (object: any) => unknown]>([
    ["its entry", (object) => (object.imagePullSecrets = [{ name: "other" }])],
    ["its ledger", (object) => delete object.metadata.annotations],
  ])("is repaired when it has lost %s", (_, edit) => {
    expect(idsOf(planOf(both, withSecond(edit)))).toContain(PATCH);
  });

  it("is written when other entries are wanted in it", () => {
    expect(idsOf(planOf({ contributions: [pulls("a", "pull"), pulls("b", "new")] }, state))).toContain(PATCH);
  });

  it("is written when a further list is wanted in it", () => {
    const contributions = [...both.contributions, { ...pulls("b", "token"), path: ["secrets"] }];
    expect(idsOf(planOf({ contributions }, state))).toContain(PATCH);
  });

  it("is blocked by a further ledger that cannot be read", () => {
    const damaged = withSecond((object) => (object.metadata.annotations["kubeplan/ledger.other"] = "{"));
    expect(codesOf(planOf(both, damaged))).toEqual(["unreadable-record b"]);
  });
});

describe("a live object that looks like a server's", () => {
  const reference = { apiVersion: "v1", kind: "ConfigMap", name: "owner", uid: "u", controller: true };
  const live = (metadata: object) =>
    configMap("a", {}, { creationTimestamp: "2030-01-01T00:00:00Z", managedFields: [], ...metadata });

  it("is accepted", () => {
    expect(() => rightOf(snapshot([live({ ownerReferences: [reference], generation: 1 })]))).not.toThrow();
  });

  it.each<[string, object]>([
    ["uid", { uid: 1 }],
    ["namespace", { namespace: "A/B" }],
    ["generation", { generation: "1" }],
    ["labels.a", { labels: { a: 1 } }],
    ["finalizers", { finalizers: "a" }],
    ["managedFields[0]", { managedFields: [{ manager: 1 }] }],
    ["ownerReferences[0].apiVersion", { ownerReferences: [{ ...reference, apiVersion: 1 }] }],
    ["ownerReferences[0].kind", { ownerReferences: [{ ...reference, kind: 1 }] }],
    ["ownerReferences[0].name", { ownerReferences: [{ ...reference, name: 1 }] }],
    ["ownerReferences[0].uid", { ownerReferences: [{ ...reference, uid: 1 }] }],
    ["ownerReferences[0].controller", { ownerReferences: [{ ...reference, controller: "yes" }] }],
  ])("is refused for a wrong %s", (field, metadata) => {
    expect(leftOf(snapshot([live(metadata)]))).toMatchObject([{ field: `metadata.${field}` }]);
  });
});
