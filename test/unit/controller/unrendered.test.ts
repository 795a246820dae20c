// An owner that cannot be rendered, and whose teardown needs a render.
import { call } from "kubeplan";
import { describe, expect, it } from "vitest";
import { app, plain, setUp } from "./support.js";

const annotated = (spec: any, annotations: any) => ({ ...app("a", spec), metadata: { name: "a", annotations } });

describe.each([
  ["is paused", true, { finalize: { calls: ["make"] } }],
  ["has a call with an undo", false, { derive: () => [call("make", { undo: "drop" })] }],
  ["is paused and has a call with an undo", true, { derive: () => [call("make", { undo: "drop" })] }],
])("an owner that %s, and then cannot be rendered", (_, paused, more) => {
  async function broken() {
    const world = setUp();
    const { cluster, clock, start } = world;
    const made: string[] = [];
    cluster.apply(app("a"));
    await start({
      render: (owner: any) =>
        owner.spec.bad ? JSON.parse("{") : { ...plain(owner), ...more, paused: owner.spec.paused },
      calls: { make: () => void made.push("make"), drop: () => void made.push("drop") },
    });
    for (const spec of [{ paused }, { bad: true }]) {
      await clock.advance(2000);
      cluster.apply(app("a", { value: "1", ...spec }));
    }
    await clock.advance(2000);
    made.length = 0;
    const stalled = () => (cluster.get(app("a")) as any).status.conditions.find(({ type }: any) => type === "Stalled");
    return { ...world, made, stalled };
  }

  it("is stalled at its present generation", async () => {
    const { stalled } = await broken();
    expect(stalled()).toMatchObject({ status: "True", reason: "InvalidSpec", observedGeneration: 3 });
    expect(stalled().message).not.toContain("deletion");
  });

  it("says that its deletion waits, and goes with its last work once it is mended", async () => {
    const { cluster, clock, stalled, valueOf, made } = await broken();
    cluster.delete(app("a"));
    await clock.advance(60_000);
    expect(stalled().message).toMatch(/deletion waits.*mended.*kubeplan\/skip-finalize/);
    expect([valueOf("a"), made]).toEqual(["1", []]);
    cluster.apply(app("a"));
    await clock.advance(60_000);
    expect([cluster.get(app("a")), made]).toEqual([undefined, ["finalize" in more ? "make" : "drop"]]);
  });

  it("goes with skip-finalize", async () => {
    const { cluster, clock, valueOf, made } = await broken();
    cluster.delete(app("a"));
    await clock.advance(2000);
    cluster.apply(annotated({ value: "1", bad: true }, { "kubeplan/skip-finalize": "true" }));
    await clock.advance(60_000);
    expect([cluster.get(app("a")), valueOf("a"), made]).toEqual([undefined, undefined, []]);
  });
});

it("keeps the members of a paused owner that is deleted while its render is empty", async () => {
  const { cluster, clock, start, valueOf } = setUp();
  const render = (owner: any) =>
    owner.spec.bad
      ? { manager: "m", owner, objects: [] }
      : { ...plain(owner), derive: () => [call("make", { undo: "drop" })], paused: owner.spec.paused };
  cluster.apply(app("a"));
  await start({ render, calls: { make: () => {}, drop: () => {} } });
  for (const spec of [{ paused: true }, { bad: true }]) {
    await clock.advance(2000);
    cluster.apply(app("a", { value: "1", ...spec }));
  }
  await clock.advance(2000);
  cluster.delete(app("a"));
  await clock.advance(120_000);
  expect(valueOf("a")).toBe("1");
});
