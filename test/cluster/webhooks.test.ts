// Real admission webhooks, served on 127.0.0.1.
import { afterAll, expect, onTestFinished } from "vitest";
import { APP_CRD, configMap, deployment, inNamespace, job, ref, secret } from "../support/manifests.js";
import { kindsOf, notesOf, verdict, type World } from "../support/world.js";
import { containerOf, scenariosOn } from "../scenarios/scenario.js";
import { realBackend } from "./support/backend.js";
import { startControlPlane } from "./support/control-plane.js";
import { sendWithLeastPrivilege } from "./support/least-privilege.js";
import { startWebhook, type Admit } from "./support/webhook.js";

// Autoscalers are served in v1 alone, which our table lists after v2.
const plane = await startControlPlane({
  webhooks: true,
  apiServerFlags: ["--runtime-config=autoscaling/v2=false"],
  controllers: false,
});
afterAll(plane.stop);
const scenario = scenariosOn(() => realBackend(plane));
const recreate = { recreate: true };

async function admitting(world: World, resource: string, admit?: Admit) {
  const webhook = await startWebhook(world, [resource], admit);
  onTestFinished(webhook.stop);
  return webhook;
}

const only =
  (operations: string, admit: Admit): Admit =>
  (object, request) =>
    operations.includes(request.operation) ? admit(object, request) : undefined;

scenario("a Deployment that is renamed while a webhook is down stays", async (world) => {
  const webhook = await admitting(world, "deployments");
  await world.converge([deployment("old")]);
  webhook.isDown = true;
  expect(verdict(await world.reconcile([deployment("new")]))).toEqual(["retry", "unanswered new"]);
  expect(await world.get(deployment("old"))).toBeDefined();
});

scenario("a renamed Ingress takes its host from the old one, if a webhook lets only one have it", async (world) => {
  const ingress = (name: string) => ({
    apiVersion: "networking.k8s.io/v1",
    kind: "Ingress",
    metadata: { name },
    spec: { rules: [{ host: "shop.example.test" }] },
  });
  await admitting(world, "ingresses", async ({ metadata }) => {
    const others = (await world.list(ingress(""))).filter((each) => each.metadata.name !== metadata.name);
    return others.length === 0 ? undefined : 'host "shop.example.test" is already defined';
  });
  await world.converge([ingress("first")]);
  await world.converge([ingress("second")]);
  await world.expectGone(ingress("first"));
});

scenario("ConfigMaps behind a dead webhook do not keep a Secret from being created", async (world) => {
  (await admitting(world, "configmaps")).isDown = true;
  const maps = Array.from({ length: 12 }, (_, index) => configMap(`map-${index}`));
  expect((await world.reconcile([...maps, secret("x")], { concurrency: 1 })).state).toBe("retry");
  expect(await world.get(secret("x"))).toBeDefined();
});

for (const operations of ["CREATE UPDATE", "CREATE"]) {
  scenario(`a label changes on a Job whose image is rewritten on ${operations}`, async (world) => {
    await admitting(
      world,
      "jobs",
      only(operations, ({ spec }) => {
        spec.template.spec.containers[0].image = spec.template.spec.containers[0].image.replace("registry", "mirror");
        return { spec };
      }),
    );
    await world.converge([job("x")]);
    const { uid } = (await world.get(job("x"))).metadata;
    await world.converge({ objects: [job("x", { metadata: { labels: { round: "2" } } })], policy: recreate });
    expect((await world.get(job("x"))).metadata).toMatchObject({ uid, labels: { round: "2" } });
    await world.converge({ objects: [job("x", { container: { image: "registry.invalid/app:2" } })], policy: recreate });
    expect(containerOf(await world.get(job("x"))).image).toBe("mirror.invalid/app:2");
  });

  for (const immutable of [false, true]) {
    scenario(`a Secret whose value is rewritten on ${operations} is quiet, immutable: ${immutable}`, async (world) => {
      await admitting(
        world,
        "secrets",
        only(operations, ({ data }) => ({ data: { password: btoa(atob(data.password).toUpperCase()) } })),
      );
      const spec = (password: string) => ({ objects: [{ ...secret("x", { password }), immutable }], policy: recreate });
      expect(notesOf(await world.reconcile(spec("first")))).toEqual(["value-rewritten x"]);
      expect(world.writes.filter(({ path }) => path.includes("secrets"))).toHaveLength(1);
      const { metadata } = await world.get(secret("x"));
      await world.converge(spec("first"));
      await world.reconcile(spec("second"));
      await world.converge(spec("second"));
      const changed = await world.get(secret("x"));
      expect([atob(changed.data.password).toUpperCase(), changed.metadata.annotations]).toEqual([
        "SECOND",
        metadata.annotations,
      ]);
    });
  }
}

scenario("a Secret that is sealed anew each time is replaced at most once in a pass", async (world) => {
  let seals = 0;
  await admitting(world, "secrets", () => ({ data: { password: btoa(`sealed-${++seals}`) } }));
  for (let pass = 0; pass < 2; pass++) {
    await world.reconcile({ objects: [{ ...secret("x"), immutable: true }], policy: recreate });
    expect(world.writes.filter(({ method }) => method === "DELETE")).toHaveLength(pass);
  }
});

scenario("variables that a webhook sorts are left so, with a note", async (world) => {
  await admitting(world, "deployments", ({ spec }) => {
    spec.template.spec.containers[0].env.sort((a: any, b: any) => a.name.localeCompare(b.name));
    return { spec };
  });
  const spec = [deployment("web", { container: { env: ["B", "A"].map((name) => ({ name, value: "1" })) } })];
  await world.converge(spec);
  expect([notesOf(await world.converge(spec)), world.writes]).toEqual([["value-rewritten web"], []]);
});

scenario("a dropped field and a warning each get a note", async (world) => {
  const webhook = await admitting(world, "deployments", ({ spec }) => {
    delete spec.template.spec.hostNetwork;
    delete spec.template.spec.tolerations?.[0].value;
    return { spec };
  });
  webhook.warnings = ['use "limits", please', "and probes"];
  const objects = [
    deployment("a", { pod: { hostNetwork: true } }),
    deployment("b", { pod: { tolerations: [{ key: "k", value: "v" }] } }),
  ];
  const causes = (await world.converge(objects)).notes.map(({ target, cause }) => `${target.name}: ${cause}`);
  for (const part of [
    /^a: .*hostNetwork/,
    /^b: .*tolerations\[0\].value/,
    /^a: .*use "limits", please$/,
    /^b: .*and probes$/,
  ])
    expect(causes).toContainEqual(expect.stringMatching(part));
});

for (const [how, edit] of Object.entries({ defaults: { tolerationSeconds: 30 }, rewrites: { value: "admitted" } })) {
  scenario(`a contributed toleration that a webhook ${how} is there once, and then not at all`, async (world) => {
    const theirs = { key: "theirs", operator: "Exists" };
    await world.create(deployment("web", { pod: { tolerations: [theirs] } }));
    await admitting(world, "deployments", ({ spec }) => {
      for (const each of spec.template.spec.tolerations) if (each.key === "ours") Object.assign(each, edit);
      return { spec };
    });
    const entry = { key: "ours", value: "v", effect: "NoExecute" };
    const contributions = [
      { target: ref(deployment("web")), path: ["spec", "template", "spec", "tolerations"], entries: [entry] },
    ];
    const tolerations = async () => (await world.get(deployment("web"))).spec.template.spec.tolerations;
    await world.converge({ contributions });
    expect(await tolerations()).toEqual([theirs, { ...entry, ...edit }]);
    await world.converge({ contributions: [] });
    expect(await tolerations()).toEqual([theirs]);
  });
}

scenario("a built-in kind is pruned in whichever version the server has", async (world) => {
  const scaler = {
    apiVersion: "autoscaling/v1",
    kind: "HorizontalPodAutoscaler",
    metadata: { name: "web" },
    spec: { maxReplicas: 2, scaleTargetRef: ref(deployment("web")) },
  };
  expect((await world.call("GET", "/apis/autoscaling/v2")).status).toBe(404);
  await world.converge([scaler, configMap("stay")]);
  await world.converge([configMap("stay")]);
  expect([await world.get(scaler), kindsOf(await world.get(world.owner))]).toEqual([undefined, "ConfigMap"]);
});

scenario("a misspelt namespace under namespaced rights is not remembered", async (world) => {
  const send = await sendWithLeastPrivilege(plane, world, [await world.desired([configMap("x")])], [APP_CRD]);
  const misspelt = [configMap("x"), inNamespace("misspelt", configMap("y"))];
  for (let pass = 0; pass < 2; pass++)
    expect(verdict(await world.reconcile(misspelt, {}, send))).toEqual(["blocked", "forbidden y"]);
  expect(world.writes).toEqual([]);
  expect(verdict(await world.reconcile([configMap("x"), configMap("y")], {}, send))).toEqual(["converged"]);
  await world.delete(world.owner);
  await world.expectGone(world.owner);
});
