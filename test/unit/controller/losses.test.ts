// What a controller remembers across a restart, and what it says about work that is lost.
import { call } from "kubeplan";
import { expect, it } from "vitest";
import { configMap, inNamespace, job, namespace, ref } from "../../support/manifests.js";
import { app, setUp } from "./support.js";

it("keeps a paused owner's members when a new process cannot render it, and tears them down once it can", async () => {
  const { cluster, clock, start } = setUp();
  const far = inNamespace("kube-system", configMap("far"));
  // Without conditions, the owner's status does not show the pause.
  const render = (owner: any) => ({ manager: "m", owner, objects: [far], paused: owner.spec.paused });
  cluster.apply(app("a", {}));
  const first = await start({ render });
  cluster.apply(app("a", { paused: true }));
  await clock.advance(1000);
  await first.stop();
  cluster.delete(app("a"));
  const second = await start({
    render: () => {
      throw new Error("a bad release");
    },
  });
  await clock.advance(60_000);
  expect(cluster.get(far)).toBeDefined();
  await second.stop();
  await start({ render: (owner: any) => ({ ...render(owner), paused: false }) });
  await clock.advance(60_000);
  expect([cluster.get(far), cluster.get(app("a"))]).toEqual([undefined, undefined]);
});

it("logs that the objects of finalize could not be made in a terminating namespace", async () => {
  const { cluster, clock, start } = setUp();
  cluster.apply(namespace("doomed"));
  cluster.apply(inNamespace("doomed", app("a")));
  const finalize = { objects: [job("dump")] };
  const { log } = await start({
    render: (owner: any) => ({ manager: "m", owner, objects: [configMap("c")], finalize }),
  });
  cluster.delete(namespace("doomed"));
  await clock.advance(60_000);
  expect(cluster.get(namespace("doomed"))).toBeUndefined();
  expect(log).toContainEqual(expect.stringContaining("the objects of `finalize` could not be made"));
});

it("records a Warning Event when it gives up an undo", async () => {
  const { cluster, clock, start } = setUp();
  cluster.apply(configMap("server"));
  cluster.apply(app("a"));
  const derive = () => [call("make", { after: [ref(configMap("server"))], undo: "drop" })];
  await start({
    render: (owner: any) => ({ manager: "m", owner, objects: [configMap("c")], derive }),
    calls: { make: () => Promise.resolve(null), drop: () => Promise.reject(new Error("no server")) },
  });
  await clock.advance(5000);
  cluster.delete(configMap("server"));
  cluster.delete(app("a"));
  await clock.advance(60_000);
  expect(cluster.get(app("a"))).toBeUndefined();
  expect(cluster.list({ apiVersion: "v1", kind: "Event" })).toContainEqual(
    expect.objectContaining({ type: "Warning", reason: "FinalizeSkipped" }),
  );
});
