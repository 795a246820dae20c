import { afterAll, expect, it } from "vitest";
import { containerOf } from "../scenarios/scenario.js";
import { deployment } from "../support/manifests.js";
import { World } from "../support/world.js";
import { realBackend } from "./support/backend.js";
import { startControlPlane } from "./support/control-plane.js";

const plane = await startControlPlane({
  apiServerFlags: [
    "--feature-gates=MutatingAdmissionPolicy=true",
    "--runtime-config=admissionregistration.k8s.io/v1beta1=true",
  ],
});
afterAll(plane.stop);

const apiVersion = "admissionregistration.k8s.io/v1beta1";
const toMirror = `[JSONPatch{op: "replace", path: "/spec/template/spec/containers/0/image",
  value: object.spec.template.spec.containers[0].image.replace("registry.invalid", "mirror.invalid")}]`;
const mirror = [
  {
    apiVersion,
    kind: "MutatingAdmissionPolicy",
    metadata: { name: "mirror" },
    spec: {
      reinvocationPolicy: "Never",
      matchConstraints: {
        resourceRules: [
          { apiGroups: ["apps"], apiVersions: ["v1"], resources: ["deployments"], operations: ["CREATE", "UPDATE"] },
        ],
      },
      mutations: [{ patchType: "JSONPatch", jsonPatch: { expression: toMirror } }],
    },
  },
  { apiVersion, kind: "MutatingAdmissionPolicyBinding", metadata: { name: "mirror" }, spec: { policyName: "mirror" } },
];

it("sends no second write under admission that rewrites images, and says why the value differs", async () => {
  const world = await World.start(realBackend(plane));
  await world.converge({ owner: await world.addOwner("policies"), objects: mirror });
  await world.eventually(async () => {
    const { json } = await world.call(
      "POST",
      `${await world.collection(deployment(""))}?dryRun=All`,
      deployment("probe"),
    );
    expect(containerOf(json).image).toBe("mirror.invalid/app:1");
  });
  for (const tag of [1, 2]) {
    const { notes } = await world.converge([
      deployment("web", { container: { image: `registry.invalid/app:${tag}` } }),
    ]);
    expect(containerOf(await world.get(deployment("web"))).image).toBe(`mirror.invalid/app:${tag}`);
    expect(notes).toMatchObject([
      { code: "value-rewritten", cause: expect.stringContaining("spec.template.spec.containers[name=main].image") },
    ]);
  }
});
