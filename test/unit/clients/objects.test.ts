// No cast and no `any` touches a client's object here, so compiling this file tests the types.
import * as k8s from "@kubernetes/client-node";
import { ApiObject, Testing } from "cdk8s";
import { objectsOf, plan, snapshot, withEvent, withList, type Desired, type KubeObject, type Plan } from "kubeplan";
import { NetworkPolicy } from "kubernetes-models/networking.k8s.io/v1/NetworkPolicy";
import { ConfigMap } from "kubernetes-models/v1/ConfigMap";
import { describe, expect, it } from "vitest";
import { APP_CRD, crd, deployment } from "../../support/manifests.js";
import { memoryBackend } from "../../support/memory.js";
import { World } from "../../support/world.js";
import { app, blank, errorsOf, valid } from "../informers/support.js";

const TYPE = { apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy" };
const from = [{ podSelector: { matchLabels: { app: "web" } } }];
const metadata = { name: "closed", labels: { team: "a" } };
const spec = { podSelector: {}, ingress: [{ from }] };
const POLICY = { ...TYPE, metadata, spec };

const modelled = <T>(wire: object): T => k8s.loadYaml<T>(JSON.stringify(wire));

function planOf(parts: Partial<Desired>, objects: unknown = []): Plan {
  const desired = { manager: "m", owner: app(), objects: [], ...parts };
  return valid(plan(valid(snapshot([APP_CRD, objects])), desired, { now: 0 }));
}

describe("among the objects", () => {
  const literal: k8s.V1NetworkPolicy = { ...TYPE, metadata, spec: { podSelector: {}, ingress: [{ _from: from }] } };
  const construct = new ApiObject(Testing.chart(), "policy", POLICY);

  it.for<[string, readonly KubeObject[]]>([
    ["a client-node literal", [literal]],
    ["a client-node instance", [modelled<k8s.V1NetworkPolicy>(POLICY)]],
    ["an instance without a kind", [Object.assign(new k8s.V1NetworkPolicy(), { metadata, spec: literal.spec })]],
    ["a spread instance", [{ ...modelled<k8s.KubernetesObject>(POLICY) }]],
    ["a client-node list", [Object.assign(new k8s.V1NetworkPolicyList(), { items: [literal] })]],
    ["a cdk8s construct", [construct]],
    ["a cdk8s chart's output", construct.chart.toJson()],
    ["a kubernetes-models instance", [new NetworkPolicy({ metadata, spec })]],
  ])("%s plans as its JSON does", ([, objects]) => {
    expect(planOf({ objects })).toStrictEqual(planOf({ objects: [POLICY] }));
  });

  it("a CRD keeps every renamed keyword", () => {
    const names = { type: "array", items: { type: "string" }, "x-kubernetes-list-type": "set" };
    const size = { default: 1, enum: [1, "a"], "x-kubernetes-int-or-string": true, $ref: "#/a", $schema: "b" };
    // These are names of the resource's own fields, and no keywords.
    const wire = crd("a.test", "Thing", { names, size, _from: names, _default: names, ref: names });
    const objects = [modelled<k8s.V1CustomResourceDefinition>(wire)];
    expect(planOf({ objects })).toStrictEqual(planOf({ objects: [wire] }));
    expect(objectsOf(valid(snapshot(objects)))).toStrictEqual([wire]);
  });

  it("an instance keeps its renamed fields where there is no schema to tell", () => {
    const rule = Object.assign(new k8s.V1NetworkPolicyIngressRule(), { _from: from });
    const holding = (value: object): KubeObject[] => [{ ...app("other"), spec: { rule: value, _from: "mine" } }];
    expect(planOf({ objects: holding(rule) })).toStrictEqual(planOf({ objects: holding({ from }) }));
  });

  it("a conversion that throws is an error that quotes nothing", () => {
    const broken = new ApiObject(Testing.chart(), "broken", { ...POLICY, spec: { at: new URL("a:hunter2") } });
    const errors = errorsOf(plan(blank(), { manager: "m", owner: app(), objects: [broken] }));
    expect(errors).toMatchObject([{ code: "invalid", at: ["objects[0]"] }]);
    expect(JSON.stringify(errors)).not.toContain("hunter2");
  });
});

describe("as live objects", async () => {
  const world = await World.start(memoryBackend());
  await world.converge([POLICY]);
  const wire = await world.get(POLICY);
  const instance = modelled<k8s.V1NetworkPolicy>(wire);
  const item = Object.assign(modelled<k8s.V1NetworkPolicy>(wire), { apiVersion: undefined, kind: undefined });

  it.for<[string, KubeObject]>([
    ["an instance", instance],
    ["a list item without a kind", item],
    ["a structured clone", structuredClone(instance)],
    ["a kubernetes-models instance", new NetworkPolicy(wire)],
  ])("%s is read as the server sent it", ([, object]) => {
    expect(objectsOf(valid(snapshot([object])))).toEqual([wire]);
    expect(objectsOf(valid(withEvent(valid(snapshot([])), { type: "ADDED", object })))).toEqual([wire]);
    expect(objectsOf(valid(withList(blank(), TYPE, [object])))).toContainEqual(wire);
  });

  it("an instance that went through JSON.stringify gets its field names back", () => {
    expect(objectsOf(valid(snapshot(JSON.parse(JSON.stringify(instance)))))[0]?.spec).toEqual(wire.spec);
  });

  it("the same object as an instance and as JSON is no conflict", () => {
    expect(objectsOf(valid(snapshot([item, wire])))).toEqual([wire]);
  });

  it("the two kinds called Event are told apart", () => {
    const events = [new k8s.CoreV1Event(), new k8s.EventsV1Event()].map((event) => Object.assign(event, { metadata }));
    expect(objectsOf(valid(snapshot(events))).map(({ apiVersion }) => apiVersion)).toEqual(["events.k8s.io/v1", "v1"]);
  });

  it("an owner gives the plan of its JSON", async () => {
    const [web, settings] = [await world.create(deployment("web")), await world.create(new ConfigMap({ metadata }))];
    const objects = [POLICY];
    expect(planOf({ owner: modelled<k8s.V1Deployment>(web), objects })).toEqual(planOf({ owner: web, objects }));
    expect(planOf({ owner: new ConfigMap(settings), objects })).toEqual(planOf({ owner: settings, objects }));
  });
});

describe("elsewhere", () => {
  it("a status may hold instances and dates", () => {
    const ready = { type: "Ready", status: "True", reason: "Done", message: "" };
    const condition = Object.assign(new k8s.V1Condition(), ready, { lastTransitionTime: new Date(1e12) });
    const expected = planOf({ status: { conditions: [{ ...ready, lastTransitionTime: "2001-09-09T01:46:40Z" }] } });
    expect(planOf({ status: { conditions: [condition] } })).toStrictEqual(expected);
    expect(planOf({ status: () => ({ conditions: [condition] }) })).toStrictEqual(expected);
  });

  it("a status may be a client's own type", () => {
    const owner = { ...deployment("web"), metadata: app("web").metadata };
    const status: k8s.V1DeploymentStatus = Object.assign(new k8s.V1DeploymentStatus(), { replicas: 2 });
    expect(planOf({ owner, status })).toStrictEqual(planOf({ owner, status: { replicas: 2 } }));
  });

  it("a contribution writes back the rules that it found, and its own, under their real names", () => {
    const target = modelled<k8s.V1NetworkPolicy>({ ...POLICY, metadata: app("closed").metadata });
    const entry: k8s.V1NetworkPolicyIngressRule = { _from: [{ namespaceSelector: {} }] };
    const contributions = [{ target: { ...TYPE, name: "closed" }, path: ["spec", "ingress"], entries: [entry] }];
    expect(planOf({ contributions }, target).steps.at(-1)).toMatchObject({
      body: { spec: { ingress: [{ from }, { from: entry._from }] } },
    });
  });
});
