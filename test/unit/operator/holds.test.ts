// `controllerPermissions` covers what lies behind a hold, or says that it cannot.
import { call, hold, refuse } from "kubeplan";
import { controllerPermissions } from "kubeplan/controller";
import { expect, it } from "vitest";
import { configMap, deployment, job, ref, role, service, statefulSet } from "../../support/manifests.js";
import { leftOf, OWNER, rightOf } from "../../support/planning.js";
import { claimTemplate } from "../../support/pods.js";

const DB = statefulSet("db", { spec: claimTemplate("1Gi") });
const WEB = ref(deployment("web"));
const PODS = { apiVersion: "v1", kind: "Pod", matchLabels: { app: "web" } };
const specOf = (derive: any, objects: any[] = [configMap("a")]): any => ({
  manager: "m",
  owner: { ...OWNER, spec: { version: "17.2" } },
  objects,
  derive,
});
const creatable = (...specs: any[]): string[] =>
  rightOf(controllerPermissions(specs)).flatMap(({ rules }) =>
    rules.flatMap(({ verbs, resources = [] }) => (verbs.includes("patch") ? resources : [])),
  );
const behind = (isOpen: (live: any) => unknown) =>
  Object.assign((live: any) => (isOpen(live) ? [DB, job("migrate")] : [hold(ref(DB), "not yet")]), {
    toString: () => String(isOpen),
  });

it.each<[string, (live: any) => unknown]>([
  ["readiness", (live) => live.readiness(WEB).state === "current"],
  ["a phase", (live) => live.get(WEB)?.status.phase === "Running"],
  ["a literal of its own", (live) => live.get(WEB)?.metadata.annotations.stage === "migrated"],
  ["a count", (live) => live.get(WEB)?.status.readyReplicas === 5],
  ["the owner's spec", (live) => live.get(WEB)?.status.version === live.owner.spec.version],
  [
    "a condition",
    (live) => live.get(WEB)?.status.conditions.find((each: any) => each.type === "Up")?.status === "True",
  ],
  ["two fields alike", (live) => live.get(WEB) && live.get(WEB).status.now === live.get(WEB).status.wanted],
  [
    "three things",
    (live) => ((web) => web?.a === "x" && web.b === 2 && !web.metadata.deletionTimestamp)(live.get(WEB)),
  ],
  ["one object and the absence of another", (live) => live.get(WEB) && !live.get(ref(service("old")))],
  ["a number of pods", (live) => live.list(PODS).filter((pod: any) => pod.status.phase === "Running").length === 3],
  ["the result of a call", (live) => live.result(call("check"))?.value.state === "healthy"],
])("gets past a hold that waits for %s", (_, isOpen) => {
  expect(creatable(specOf(behind(isOpen)))).toEqual(expect.arrayContaining(["jobs", "persistentvolumeclaims"]));
});

it.each([hold(ref(role("r")), "paused"), refuse(ref(role("r")), "No", "no")])(
  "covers the rules of a Role among the objects that some answer holds",
  (holding) => {
    const given = {
      ...role("r", ["patch"]),
      rules: [{ apiGroups: [""], resources: ["limitranges"], verbs: ["patch"] }],
    };
    const derive = (live: any) => (live.get(WEB)?.status.phase === "Running" ? [] : [holding]);
    expect(creatable(specOf(derive, [given]))).toContain("limitranges");
  },
);

it("reports a hold that nothing gets past, unless another spec has what follows it", () => {
  const never = specOf(behind(() => false));
  expect(leftOf(controllerPermissions([never]))).toMatchObject([{ at: ["specs[0]"], object: "StatefulSet db" }]);
  expect(creatable(never, specOf(undefined, [DB]))).toContain("persistentvolumeclaims");
});
