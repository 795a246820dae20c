// Objects that an apply alone would never bring to what is wanted.
import { expect } from "vitest";
import { annotated, configMap, crd, deployment, secret } from "../support/manifests.js";
import { MANAGER, managersOf } from "../support/world.js";
import { containerOf, type Scenario } from "./scenario.js";

const size = { spec: { type: "object", properties: { size: { type: "string" } } } };

export function deadEnds(scenario: Scenario): void {
  scenario("a key that is added to a create-only object gets a note", async (world) => {
    const once = (data: any) => annotated(secret("x", data), { "kubeplan/create-only": "true" });
    await world.converge([once({ a: "1" })]);
    expect((await world.converge([once({ a: "2" })])).notes).toEqual([]);
    expect((await world.converge([once({ a: "2", b: "3" })])).notes).toMatchObject([
      { code: "not-applied", cause: expect.stringContaining("data.b") },
    ]);
  });

  scenario("null stays in a map whose values are nullable", async (world) => {
    const spec = { type: "object", additionalProperties: { type: "string", nullable: true } };
    await world.define(crd(`${world.ns}.test`, "Kite", { spec }));
    const kite = {
      apiVersion: `${world.ns}.test/v1`,
      kind: "Kite",
      metadata: { name: "red" },
      spec: { a: "1", b: null },
    };
    await world.converge([kite]);
    expect((await world.get(kite)).spec).toEqual(kite.spec);
  });

  scenario("the last of two variables with one name is deployed", async (world) => {
    const env = [
      { name: "A", value: "1" },
      { name: "B", value: "2" },
      { name: "A", value: "3" },
    ];
    await world.converge([deployment("web", { container: { env } })]);
    expect(containerOf(await world.get(deployment("web"))).env).toEqual(env.slice(1));
  });

  scenario(
    "a dropped item or probe goes with the field that another manager has in it, and a valid struct stays",
    async (world) => {
      const full = deployment("web", {
        container: { livenessProbe: { tcpSocket: { port: 80 } } },
        pod: { securityContext: { runAsUser: 1 } },
      });
      full.spec.template.spec.containers.push({ name: "side", image: "registry.invalid/side:1" });
      await world.converge([full]);
      const pod = "/spec/template/spec";
      await world.patch(full, [
        { op: "add", path: `${pod}/containers/0/livenessProbe/timeoutSeconds`, value: 9 },
        { op: "add", path: `${pod}/containers/1/workingDir`, value: "/" },
        { op: "add", path: `${pod}/securityContext/fsGroup`, value: 2 },
      ]);
      await world.converge([deployment("web")]);
      const { spec } = (await world.get(full)).spec.template;
      expect([spec.containers.length, spec.containers[0].livenessProbe, spec.securityContext]).toEqual([
        1,
        undefined,
        { fsGroup: 2 },
      ]);
    },
  );

  scenario(
    "a dropped struct whose remains only the server knows to be invalid goes in the same pass",
    async (world, { skip }) => {
      if (!world.backend.isReal) skip();
      const text = { type: "string" };
      const backup = {
        type: "object",
        properties: { url: text, key: text },
        "x-kubernetes-validations": [{ rule: "has(self.url)" }],
      };
      await world.define(
        crd(`${world.ns}.test`, "Kite", { spec: { type: "object", properties: { size: text, backup } } }),
      );
      const kite = (spec: any) => ({
        apiVersion: `${world.ns}.test/v1`,
        kind: "Kite",
        metadata: { name: "red" },
        spec: { size: "s", ...spec },
      });
      await world.converge([kite({ backup: { url: "u" } })]);
      await world.patch(kite({}), { spec: { backup: { key: "k" } } });
      await world.converge([kite({})]);
      expect((await world.get(kite({}))).spec).toEqual({ size: "s" });
    },
  );

  scenario(
    "our entries on the owner move to its new version, and others' once theirs is gone",
    async (world, { skip }) => {
      if (!world.backend.isReal) skip();
      const group = `${world.ns}.test`;
      const define = (...versions: string[]) => world.define(crd(group, "Shop", size, { versions }));
      const shop = (version: string, spec = { size: "s" }) => ({
        apiVersion: `${group}/${version}`,
        kind: "Shop",
        metadata: { name: "a" },
        spec,
      });
      const versions = async () =>
        Object.fromEntries(
          (await world.get(shop("v2"))).metadata.managedFields.map((each: any) => [
            each.manager,
            each.apiVersion.split("/")[1],
          ]),
        );
      await define("v2", "v1");
      await world.apply(shop("v1"), "author");
      await world.converge({ owner: shop("v1"), objects: [configMap("x")] });
      await world.converge({ owner: shop("v2"), objects: [configMap("x")] });
      expect(await versions()).toEqual({ author: "v2", [MANAGER]: "v2" });
      await world.apply(shop("v1"), "author");
      await define("v2");
      await world.eventually(async () => expect((await world.call("GET", `/apis/${group}/v1`)).status).toBe(404));
      await world.converge({ owner: shop("v2"), objects: [configMap("x")] });
      expect(await versions()).toEqual({ author: "v2", [MANAGER]: "v2" });
      expect((await world.apply(shop("v2", { size: "m" }), "author")).spec.size).toBe("m");
    },
  );

  scenario("a member is mended when a newer version's default breaks every apply", async (world, { skip }) => {
    if (!world.backend.isReal) skip();
    const definition = crd(`${world.ns}.test`, "Kite", size, { versions: ["v2", "v1"] });
    const newer = {
      spec: { type: "object", properties: { ...size.spec.properties, tail: { type: "string", default: "long" } } },
    };
    definition.spec.versions[0].schema = { openAPIV3Schema: { type: "object", properties: newer } };
    await world.define(definition);
    const kite = (version: string, value: string) => ({
      apiVersion: `${world.ns}.test/${version}`,
      kind: "Kite",
      metadata: { name: "red" },
      spec: { size: value },
    });
    await world.converge([kite("v1", "s")]);
    await world.patch(kite("v1", ""), { metadata: { labels: { seen: "yes" } } }, "witness");
    await world.converge([kite("v2", "m")]);
    const live = await world.get(kite("v2", ""));
    expect([live.spec.size, live.metadata.labels.seen, managersOf(live)]).toEqual([
      "m",
      "yes",
      [`${MANAGER} Apply`, "witness Update"],
    ]);
  });
}
