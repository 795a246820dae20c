// Replacements under admission that the in-memory cluster can play.
import type { Send } from "kubeplan";
import { expect, it } from "vitest";
import { configMap, service } from "../../support/manifests.js";
import { memoryBackend } from "../../support/memory.js";
import { verdict, World } from "../../support/world.js";

const policy = { recreate: true };

it.each([
  ["takes more of any quota", { type: "LoadBalancer" }, "services=1", "blocked"],
  ["is over its quota even alone", {}, "services=0", "blocked"],
  ["has only the old object in its way", {}, "services=1", "converged"],
])("a replacement that %s", async (_, spec, limited, state) => {
  const world = await World.start(memoryBackend());
  await world.converge([service("x", { clusterIP: "None" })]);
  const message = `services "x" is forbidden: exceeded quota: q, requested: services=1, used: services=1, limited: ${limited}`;
  const send: Send = async (request) =>
    request.method === "POST"
      ? { status: 403, body: JSON.stringify({ kind: "Status", message }) }
      : world.backend.send(request);
  expect((await world.reconcile({ objects: [service("x", spec)], policy }, {}, send)).state).toBe(state);
});

it("a pass does not replace what it has just created", async () => {
  let seals = 0;
  const dropsDigest = (object: any) =>
    object.immutable
      ? { ...object, data: { key: `${++seals}` }, metadata: { ...object.metadata, annotations: {} } }
      : undefined;
  const world = await World.start(memoryBackend({ admission: [dropsDigest] }));
  const outcome = await world.reconcile({ objects: [{ ...configMap("x"), immutable: true }], policy });
  expect(verdict(outcome)).toEqual(["waiting", "deferred x"]);
  expect(world.writes.filter(({ method }) => method === "DELETE")).toEqual([]);
});
